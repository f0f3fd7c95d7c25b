// Package cursors is the claims that a device sends while its user moves a pointer.
// They travel in the same frame as beats, and on the same budget, so package beats sends them and tells the ledger of them.
package cursors

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Model: model}

type module struct {
	traffic.Passive
	w        *traffic.Workspace
	pointing plan.Choice
}

func newModule(w *traffic.Workspace) traffic.Module {
	c := w.Plan.Scenario.Cursors
	if c == nil || c.Share == 0 || w.Layout.Probe != nil {
		return nil
	}
	m := &module{w: w, pointing: w.Plan.Choose(plan.CursorStream, c.Share)}
	// expected holds the remark for each budget that a refusal has stated, if the pointers are too quick for it.
	expected := map[int]string{}
	w.Expects = func(o observe.Refused) string {
		budget := o.Error.Limit()
		_, points := m.pointing.Place(w.Layout.First + o.Device)
		if !points || !o.Error.Is(wire.RateLimited) || budget < wire.PublishedBeatBudget || float64(budget) > 60*float64(c.Rate) {
			return ""
		}
		if expected[budget] == "" {
			expected[budget] = fmt.Sprintf("Cursors and beats that were refused, as expected of cursors at %s on a budget of %d a minute", c.Rate, budget)
		}
		return expected[budget]
	}
	return m
}

// Schedule implements traffic.Module. A pointer moves in one of its device's channels, or in the root group if it has none.
func (m *module) Schedule(start, end time.Duration) {
	w, sender := m.w, beats.Of(m.w)
	for _, d := range w.Local() {
		place, points := m.pointing.Place(w.Layout.First + d.Index)
		if !points {
			continue
		}
		style := beats.Style{Cursor: true, Group: w.AnyChannel(d)}
		load := clock.Load{Start: start, End: end, Rate: float64(w.Plan.Scenario.Cursors.Rate), Offset: place}
		w.Clock.Pace(load, func(due time.Duration) bool {
			if w.Absent[d.Index] == 0 {
				sender.Send(d, style, due)
			}
			return !w.Halted
		})
	}
}
