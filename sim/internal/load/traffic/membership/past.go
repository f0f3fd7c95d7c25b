package membership

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

// noLevel is what a new device is allowed for a milestone on which the scenario sets no threshold. No run lasts that long.
const noLevel = 365 * 24 * time.Hour

// past records in the ledger that the relay owes each new device its groups' history.
type past struct {
	w          *traffic.Workspace
	milestones []results.Milestone
	account    *ledger.Account
	joiners    map[int]joiner // by device
}

type joiner struct {
	event int
	debts []*ledger.Entry // by milestone
}

func newPast(w *traffic.Workspace) *past {
	p := &past{w: w, milestones: results.Milestones(), joiners: map[int]joiner{}}
	p.account = w.Ledger.Account(ledger.Terms{Debt: results.OwedPast})
	observe.On(w.Stream, func(o envelopes.Reached) {
		j := p.joiners[o.Device]
		p.account.Receive(j.debts[o.Milestone], o.Device, 0)
		w.Tally.TimeEvent(j.event, p.milestones[o.Milestone].Measure, o.Took)
	})
	return p
}

// fetch has a device that has just been let in fetch its groups' history from nothing, and opens a debt for each milestone.
func (p *past) fetch(d *device.Device, event int) {
	envelopes.Of(p.w).Join(d)
	j := joiner{event: event}
	for _, m := range p.milestones {
		debt := p.account.Occasion(d.Index, 0, m.What+" for a new device", "is let in")
		debt.Allowed, j.debts = cmp.Or(p.w.Plan.Scenario.Bound(m.Measure), noLevel), append(j.debts, debt)
	}
	if p.joiners[d.Index] = j; !p.w.Loading {
		p.release(d) // it was let in too late to fetch anything
	}
}

// stop is called when the load ends, and new devices stop fetching.
func (p *past) stop() {
	for _, d := range p.w.Local() {
		p.release(d)
	}
}

// release ends the debts for the milestones that still had time.
func (p *past) release(d *device.Device) {
	debts := p.joiners[d.Index].debts
	p.account.Release(d.Index, results.LoadEnded, func(e *ledger.Entry) bool {
		inTime := p.w.Now() <= p.w.Excuses.Deadline(d.Index, d.Index, e.Due, e.Allowed)
		switch {
		case inTime && slices.Index(debts, e) == int(envelopes.Screen):
			p.w.Tally.Doubt(results.Untested, "A new device had no usable screen yet when the load ended; move its event earlier.")
		case inTime && e.Allowed != noLevel:
			p.w.Tally.Doubt(results.Untested, "A new device had neither met nor missed a threshold when the load ended; move its event earlier, or raise duration.")
		}
		return inTime
	})
}
