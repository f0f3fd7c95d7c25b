package excuse

import (
	"cmp"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
)

// Deadline is when a frame between two devices must have come, if it was due at that time and is allowed so long. If a fault held it up
// before it was late, the deadline moves to WayBack after that fault was undone. A slow link only adds its own delay.
func (w *Workspace) Deadline(sender, reader int, due, allowed time.Duration) time.Duration {
	lists := [...]spans{w.devices[sender].spans, w.devices[reader].spans, w.rations[sender], w.delays}
	for deadline := due + allowed; ; {
		held, added := due+allowed, time.Duration(0)
		for _, list := range lists {
			for _, s := range list {
				switch {
				case s.from > deadline || s.to < due:
				case s.onlyDelays:
					added += s.adds
				default:
					held = max(held, s.undoneAt+w.WayBack)
				}
			}
		}
		if held+added == deadline {
			return deadline
		}
		deadline = held + added
	}
}

// RationedUntil is when a device that went over a published budget may send again, or 0 if it never did.
func (w *Workspace) RationedUntil(device int) time.Duration {
	if r := w.rations[device]; len(r) > 0 {
		return r[len(r)-1].to
	}
	return 0
}

// RelayBroken says whether the run had broken the relay for a device, or the user had declared it out, for some part of a stretch of the clock.
func (w *Workspace) RelayBroken(device int, from, to time.Duration) results.Excuse {
	return cmp.Or(w.devices[device].breaks.during(from, to), w.outages.during(from, to))
}

// Covers says what excuses the end of a connection, without counting the excuse in the tally. A fault excuses only a connection
// that it touched, so that the next one is held to every rule from its first frame. Load and slow links excuse nothing. A backlog
// that the device asked for all at once is an excuse, but the device must still get back in time.
func (w *Workspace) Covers(o observe.Closed) results.Excuse {
	switch reason := w.faultCovers(o); {
	case reason != None:
		return reason
	case o.By == observe.ByDevice:
		return results.GaveUp
	case o.Swamped:
		return results.FullQueue
	}
	return None
}

func (w *Workspace) faultCovers(o observe.Closed) results.Excuse {
	d, now := &w.devices[o.Device], w.clock.Now
	if o.By == observe.ByRun || (d.touched && now < d.healthyFrom && (d.severe > 0 || now <= d.severeUntil)) {
		return results.InjectedFault
	}
	return cmp.Or(w.outages.during(now, now), w.restarts.during(now, now), w.delays.during(now, now))
}

// HangUp says what excuses the relay for ending a connection just now, and counts the excuse in the tally.
func (w *Workspace) HangUp(o observe.Closed) results.Excuse { return w.grant(w.Covers(o)) }

// Finding says what excuses a failure that a probe has found since from, and counts the excuse in the tally. The probe's own
// stall is the test, and so excuses nothing. relayFault says that the run broke the relay meanwhile.
func (w *Workspace) Finding(from time.Duration, relayFault bool) results.Excuse {
	if relayFault {
		return w.grant(results.InjectedFault)
	}
	return w.grant(w.delays.during(from, w.clock.Now))
}

func (w *Workspace) grant(reason results.Excuse) results.Excuse {
	if reason != None {
		w.Tally.Excuse(reason)
	}
	return reason
}
