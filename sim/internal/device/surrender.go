package device

import "wealdsim/sim/internal/observe"

// Surrender takes the device out of the run for good, and gives its link to an heir. The relay is told nothing, so a
// connection that was authenticated stays open, and that is what open reports. One that was still being made is dropped.
func (d *Device) Surrender(heir Peer) (link Link, open bool) {
	d.absences++
	if open = d.state == online; open {
		d.down(observe.ByRun)
	} else {
		d.drop(Reset, observe.ByRun)
	}
	d.heir = heir
	observe.Emit(d.home.Stream, observe.Departed{Device: d.Index})
	return d.link, open
}

// Departed reports whether the device has surrendered its link.
func (d *Device) Departed() bool { return d.heir != nil }
