package calls

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
)

// kept is how long a frame that everyone has had stays known, in case it comes to someone else.
const kept = 2 * time.Second

// remembered is how long a call stays known after its last frame: longer than a fault or a pause can hold one up.
func (r *record) remembered() time.Duration {
	longest := 10 * time.Minute
	for _, e := range r.Plan.Scenario.Events {
		longest = max(longest, e.For.D()+10*time.Minute)
	}
	return longest
}

// loss describes a frame's absence at a listener.
func (r *record) loss(f *Frame, listener int) excuse.Shed {
	loss := excuse.Shed{Sender: f.From.Device, Reader: listener, From: f.SentAt, To: min(r.Now(), f.SentAt+traffic.Patience)}
	if f.From.rationedAt > 0 && (f.From.rationedAt-f.SentAt).Abs() < 2*time.Second {
		loss.From -= time.Second // frames that a fault held up may have spent this second's budget
	}
	return loss
}

// held reports whether a fault may still be keeping a frame from its listeners.
func (r *record) held(f *Frame) bool {
	since := r.Now() - traffic.Patience
	stalled := func(l *Leg) bool { return r.Devices[l.Device].Online() && r.Excuses.Drained(l.Device) > since }
	return r.Now()-f.SentAt < 5*time.Minute && (slices.ContainsFunc(f.awaiting, stalled) || (!f.Delivered() && stalled(f.From)))
}

func (r *record) sweep() {
	for _, c := range r.order {
		for _, leg := range c.legs {
			leg.frames = slices.DeleteFunc(leg.frames, func(f *Frame) bool {
				age := r.Now() - f.SentAt
				over := (len(f.awaiting) == 0 && f.Delivered() && age > kept) || (age > traffic.Patience && !r.held(f))
				if over {
					r.settle(f)
				}
				return over
			})
		}
	}
	for len(r.order) > 0 && r.Now()-r.order[0].usedAt > r.remembered() {
		delete(r.calls, r.order[0].ID)
		r.order = r.order[1:]
	}
	r.forgetSignals()
}

func (r *record) settle(f *Frame) {
	for _, leg := range f.awaiting {
		if f.Reckless {
			continue
		}
		if r.Layout.Probe == nil {
			r.Tally.CountAt(results.MediaLost, f.SentAt)
		}
		observe.Emit(r.Stream, Missed{f, leg.Device, r.Excuses.Shed(r.loss(f, leg.Device))})
	}
	f.awaiting = nil
}

// unsettled yields the frames that some listener lacks.
func (r *record) unsettled(yield func(*Frame) bool) {
	for _, c := range r.order {
		for _, leg := range c.legs {
			for _, f := range leg.frames {
				if len(f.awaiting) > 0 && !f.Reckless && !yield(f) {
					return
				}
			}
		}
	}
}

// awaited reports whether a frame may still be on its way, and its loss would stand.
func (r *record) awaited(f *Frame) bool {
	stands := func(l *Leg) bool { return r.Excuses.Covers(r.loss(f, l.Device)) == excuse.None }
	return r.Now()-f.SentAt < traffic.Patience && slices.ContainsFunc(f.awaiting, stands)
}

// Missing implements traffic.Module.
func (r *record) Missing() (some, awaited bool) {
	for f := range r.unsettled {
		if r.awaited(f) {
			return true, true
		}
		some = true
	}
	return some, false
}

// ending settles all that is in flight. What may only be late is neither counted nor held against the relay.
func (r *record) ending(o observe.Ending) {
	for f := range r.unsettled {
		if o.Flushed && !r.awaited(f) {
			r.settle(f)
		} else if r.awaited(f) {
			observe.Emit(r.Stream, Undecided{})
		}
	}
}

// Undecided says that the run has ended while a frame, whose loss nothing would excuse, may still have been on its way.
type Undecided struct{}
