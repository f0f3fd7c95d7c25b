package device

import "wealdsim/sim/internal/judge/observe"

// Surrender takes the device out of the run for good, and hands its link to heir, which gets all that arrives from then on.
// An authenticated connection stays open without a word to the relay, and open reports that. One that was still being made is dropped.
func (d *Device) Surrender(heir Peer) (link Link, open bool) {
	d.absences++
	if open = d.state == online; open {
		d.down(observe.ByRun, nil)
	} else {
		d.drop(Reset, observe.ByRun)
	}
	d.heir = heir
	observe.Emit(d.home.Stream, observe.Departed{Device: d.Index})
	return d.link, open
}

// Departed reports whether the device has surrendered its link.
func (d *Device) Departed() bool { return d.heir != nil }
