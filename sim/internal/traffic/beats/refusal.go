package beats

import (
	"time"

	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/wire"
)

// minuteCount is an upper bound on the beats that count against a connection's budget.
type minuteCount struct {
	since     time.Duration
	now, last int32
}

func (c *minuteCount) add(at time.Duration) {
	// The span is generous, because the relay's minute starts when a frame arrives and ours when it is sent.
	if at-c.since > 90*time.Second {
		*c = minuteCount{since: at, last: c.now}
	}
	c.now++
}

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, e wire.Error) device.Fit {
	c := &m.clients[d.Index]
	switch recent := int(c.recent.now + c.recent.last); {
	case recent == 0:
		return device.Unrelated
	case e.Class == wire.ClassDenied && c.strays > 0, e.Class == wire.ClassQuota && recent > e.Limit():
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
