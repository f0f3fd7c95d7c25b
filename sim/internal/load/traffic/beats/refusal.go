package beats

import (
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, e wire.Error) device.Fit {
	c := &m.clients[d.Index]
	switch {
	case !c.recent.Over(0):
		return device.Unrelated
	case e.Is(wire.RateLimited) && e.RetryAfter == 5 && e.Limit() == 0 && !c.recent.Over(wire.PublishedBeatBudget):
		return device.Unrelated // This is how a relay says that a connection has been silent for too long.
	case e.Class == wire.ClassDenied && c.strays > 0, e.Class == wire.ClassQuota && c.recent.Over(e.Limit()):
		return device.Recognised
	case e.Is(wire.Unsupported), e.Is(wire.TooLarge) && e.Limit() <= wire.MaxBeat:
		return device.Recognised
	}
	return device.Possible
}

// Refused implements device.Traffic.
func (m *Module) Refused(d *device.Device, r device.Refusal) {
	if !r.Mine {
		return
	}
	c := &m.clients[d.Index]
	statesBudget := r.Class == wire.ClassQuota && r.Limit() >= wire.PublishedBeatBudget && m.Fits(d, r.Error) == device.Recognised
	switch {
	case r.Is(wire.Unsupported):
		d.Roster.SetAvailable(false)
	case r.Class == wire.ClassDenied && c.strays > 0:
		c.strays--
	}
	observe.Emit(m.Stream, Refused{Sender: d.Index, Error: r.Error, Sure: r.Is(wire.Unsupported) || (statesBudget && r.Alone)})
}
