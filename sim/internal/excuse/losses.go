package excuse

import (
	"cmp"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

// BudgetSpan is how long a beat may count against its sender's budget: a minute, and some time to get to the relay.
const BudgetSpan = 65 * time.Second

// Shed is a frame that a relay may shed, such as a beat, which did not reach one of its readers.
type Shed struct {
	Sender, Reader int
	// From is when it was sent, and To the last moment at which it can have been on its way.
	From, To time.Duration
	// Refusal is how the relay answered the sender, if it did. By itself it excuses nothing.
	Refusal wire.Error
	// Presence marks a frame that does not travel when presence is off.
	Presence bool
	// OverBudget says that the sender had sent more than a relay must allow in a minute.
	// Many says that it had sent that many on its connection, so that a fault could have bunched them into one minute.
	OverBudget, Many bool
}

// Covers says what would excuse the loss. It counts nothing.
func (w *Workspace) Covers(s Shed) results.Excuse {
	rationed := s.Refusal.Class == wire.ClassQuota
	senderFrom := s.From
	switch {
	case s.Presence && w.PresenceOff:
		return results.PresenceOff
	case rationed && s.OverBudget:
		return results.OverBudget
	case rationed && s.Many:
		senderFrom -= BudgetSpan
	}
	reason := cmp.Or(w.Hindered(s.Reader, s.From, s.To), w.Hindered(s.Sender, senderFrom, s.To), w.outages.during(s.From, s.To))
	// Load explains a full queue or a busy database, and never a refusal of another class.
	if reason == None && w.Loads(s.From) && (s.Refusal.Class == "" || s.Refusal.Class == wire.ClassRetry || rationed) {
		return results.InjectedLoad
	}
	return reason
}

// Shed decides on the loss of such a frame.
func (w *Workspace) Shed(s Shed) results.Excuse { return w.grant(w.Covers(s)) }

// Downgrade decides on a notice that a device has just had, for an envelope that was sent at from. Load does not excuse it.
func (w *Workspace) Downgrade(device int, from time.Duration) results.Excuse {
	return w.grant(w.Hindered(device, from, w.clock.Now))
}

// HangUp decides on a connection that the relay has just ended. Load does not excuse it, and nor does a slow link.
func (w *Workspace) HangUp(device int) results.Excuse { return w.grant(w.CoversHangUp(device)) }

// CoversHangUp says what would excuse that. It counts nothing.
func (w *Workspace) CoversHangUp(device int) results.Excuse {
	d, now := &w.devices[device], w.clock.Now
	if reason := w.outages.during(now, now); reason != None {
		return reason
	}
	if d.onlyDelayed || (d.faults > 0 && d.severe == 0 && now > d.severeUntil) {
		return w.delays.during(now, now)
	}
	return w.Hindered(device, now, now)
}

// Finding decides on what a probe has found since from. The probe's own stall is the test, and so excuses nothing.
// relayFault says that the run broke the relay meanwhile, and shed that the finding is only that frames were shed.
func (w *Workspace) Finding(from time.Duration, relayFault, shed bool) results.Excuse {
	reason := w.delays.during(from, w.clock.Now)
	switch {
	case relayFault:
		reason = results.InjectedFault
	case reason == None && shed && w.Loads(from):
		reason = results.InjectedLoad
	}
	return w.grant(reason)
}

func (w *Workspace) grant(reason results.Excuse) results.Excuse {
	if reason != None {
		w.Tally.Excuse(reason)
	}
	return reason
}
