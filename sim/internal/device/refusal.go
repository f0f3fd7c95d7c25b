package device

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

// refused acts on an ERROR. It names no request, and an accepted beat has no
// answer, so the device must work out what it concerns and be safe if it is wrong.
func (d *Device) refused(e wire.Error) {
	oldest, asking := d.oldestInFlight(), d.asking()
	ofBeat := d.concernsBeat(e, oldest == nil && !asking)
	d.Record.Refused(e, ofBeat)
	wait := min(time.Duration(e.RetryAfter)*time.Second, time.Hour)
	passing := e.Class == wire.ClassRetry || e.Class == wire.ClassQuota

	switch {
	case e.Is(wire.Unsupported):
		d.presenceOff = true
		d.Roster.SetAvailable(false)
	case asking && (e.Class == wire.ClassRetry || (!ofBeat && oldest == nil) || (e.Class == wire.ClassQuota && !ofBeat && d.requests > e.Limit())):
		// Answers are matched to requests by order, which one lost request would upset.
		d.drop(Hangup)
		d.retry(wait)
	case oldest == nil:
	case passing:
		// A refused beat must not hold up envelopes, or our own wait would be blamed on the relay.
		if !ofBeat && e.Class == wire.ClassQuota {
			d.heldUntil = d.home.Clock.Now + wait
			d.home.Tally.Count(results.EnvelopesRefused, 1)
		}
		d.resendAfter(wait, ofBeat)
	case !ofBeat:
		d.reject(oldest)
	}
}

func (d *Device) concernsBeat(e wire.Error, nothingElse bool) bool {
	switch {
	case d.Record.RecentBeats() == 0:
		return false
	case e.Class == wire.ClassDenied && d.strays > 0:
		d.strays--
		return true
	case e.Is(wire.Unsupported), e.Is(wire.TooLarge) && e.Limit() <= wire.MaxBeat:
		return true
	case e.Class == wire.ClassQuota && d.Record.RecentBeats() > e.Limit():
		return true
	}
	return nothingElse
}
