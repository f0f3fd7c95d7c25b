package device

import (
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

// Fit is how well a refusal fits one kind of traffic. An ERROR frame names no request,
// so a device has to work out what it concerns, and must stay safe if it is wrong.
type Fit uint8

// The fits, from worst to best.
const (
	// Unrelated means that the device has sent nothing of this kind.
	Unrelated Fit = iota
	// Possible means that it has sent something which gets no answer when it is accepted.
	Possible
	// Awaited means that it is waiting for an answer to something of this kind.
	Awaited
	// Recognised means that the refusal's code or limit belongs to this kind.
	Recognised
)

// Refusal is an ERROR frame as one kind of traffic is told of it.
type Refusal struct {
	wire.Error
	// Mine says that this kind fits it best. Alone says that the device was waiting for no answer of any other kind.
	Mine, Alone bool
}

// Wait is how long the relay asks the device to hold back, within reason.
func (r Refusal) Wait() time.Duration { return retryAfter(r.Error) }

func retryAfter(e wire.Error) time.Duration {
	return min(time.Duration(e.RetryAfter)*time.Second, time.Hour)
}

// refused tells every kind of traffic of a refusal, and marks it as Mine for the one that it fits best.
// If two recognise it the later one wins, since beats come first and recognise many refusals.
func (d *Device) refused(e wire.Error) {
	observe.Emit(d.home.Stream, observe.Refused{Device: d.Index, Error: e})
	owner, best, awaiting := -1, Unrelated, 0
	for i, kind := range d.home.Traffic {
		fit := kind.Fits(d, e)
		if fit == Awaited {
			awaiting++
		}
		if fit > best || fit == Recognised {
			owner, best = i, fit
		}
	}
	if best == Awaited {
		awaiting--
	}
	asking := d.asking()
	if asking && best < Awaited {
		owner = -1
	}
	for i, kind := range d.home.Traffic {
		kind.Refused(d, Refusal{Error: e, Mine: i == owner, Alone: awaiting == 0 && !asking})
	}
	overAsked := e.Class == wire.ClassQuota && best < Recognised && int(d.requests) > e.Limit()
	if asking && (owner < 0 || overAsked || e.Class == wire.ClassRetry) {
		// Answers are matched to requests by their order, which one lost request would upset.
		d.drop(Hangup, observe.ByDevice)
		d.retry(retryAfter(e))
	}
}
