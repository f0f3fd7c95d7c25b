// Package attestations is the envelope in which a device states what it holds, so that its colleagues can tell if a relay
// withholds anything. To a relay it is an ordinary envelope, so package envelopes sends it and tells the ledger of it.
package attestations

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Model: model}

type module struct {
	traffic.Passive
	w *traffic.Workspace
}

func newModule(w *traffic.Workspace) traffic.Module {
	if w.Plan.Scenario.Attestations == nil || w.Layout.Probe != nil {
		return nil
	}
	m := &module{w: w}
	// The devices that connect before the load stand for those that have been there for a while, and so do not attest then.
	observe.On(w.Stream, func(o observe.Ready) {
		if w.Loading {
			m.attest(w.Devices[o.Device], w.Now())
		}
	})
	return m
}

// Schedule implements traffic.Module.
func (m *module) Schedule(start, end time.Duration) {
	w := m.w
	for _, d := range w.Local() {
		offset := traffic.Spread(w.Layout.First+d.Index, w.Plan.Shift()/5)
		load := clock.Load{Start: start, End: end, Rate: 1 / w.Plan.Scenario.Attestations.Every.D().Seconds(), Offset: offset}
		w.Clock.Pace(load, func(due time.Duration) bool {
			m.attest(d, due)
			return !w.Halted
		})
	}
}

// attest has a device write an attestation. A device that is away skips it, since it attests when it is back.
func (m *module) attest(d *device.Device, due time.Duration) {
	if m.w.AtWork(d) && !m.w.Halted {
		m.w.Tally.Count(results.AttestationsWritten, 1)
		envelopes.Of(m.w).Queue(d, 0, int(m.w.Plan.Scenario.Attestations.Size), due)
	}
}
