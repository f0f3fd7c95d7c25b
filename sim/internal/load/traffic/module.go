package traffic

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/device"
)

// Kind is one kind of traffic.
type Kind struct {
	// Module sets it up in a workspace. It returns nil if the workspace has none of it.
	Module func(*Workspace) Module
	// Rule is nil for a kind that travels in the frames of another.
	Rule relay.Kind
	// Model is what forecasts, sizing, virtual time and explore know of it.
	Model Model
	// Sealed finds the ciphertext of a frame of this kind that may pass between shards. It is nil if none does.
	Sealed func(frame []byte) (ct []byte, ok bool)
}

// Module is one kind of traffic in one workspace.
type Module interface {
	device.Traffic
	// Schedule sets the timers of the population's ordinary sends.
	Schedule(start, end time.Duration)
	// Survey adds the levels of the moment to a sample, and returns the bytes that wait to be sent.
	Survey(*results.Sample) (held int)

	// The rest bring a run to its end, in this order.

	// Idle reports whether the device waits for no answer.
	Idle(*device.Device) bool
	// Prompt sends whatever would make the relay show what became of the frames that are missing.
	Prompt()
	// Audit asks the relay about what it has stored. It is called again and again until it reports that it is done.
	Audit(deadline time.Duration) (done bool)
}

// Add sets up those kinds of traffic. It comes before the devices are made.
func (w *Workspace) Add(kinds ...Kind) {
	for _, kind := range kinds {
		if m := kind.Module(w); m != nil {
			w.Modules, w.Traffic = append(w.Modules, m), append(w.Traffic, m)
			if kind.Sealed != nil {
				w.sealed = append(w.sealed, kind.Sealed)
			}
		}
	}
}

// Find returns the workspace's module of that type, or nil.
func Find[M Module](w *Workspace) (none M) {
	for _, m := range w.Modules {
		if found, ok := m.(M); ok {
			return found
		}
	}
	return none
}

// Idle reports whether a device is connected, has nothing to fetch and waits for no answer.
func (w *Workspace) Idle(d *device.Device) bool {
	for _, m := range w.Modules {
		if !m.Idle(d) {
			return false
		}
	}
	return d.CaughtUp()
}
