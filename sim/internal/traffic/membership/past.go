package membership

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/ledger"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/traffic/envelopes"
)

// past records in the ledger that the relay owes each new device its groups' history, within the vendor's targets.
type past struct {
	w       *traffic.Workspace
	targets []results.JoinTarget // by milestone
	account *ledger.Account
	joiners map[int]joiner // by device
}

type joiner struct {
	event int
	debts []*ledger.Entry // by milestone
}

func newPast(w *traffic.Workspace) *past {
	p := &past{w: w, targets: results.JoinTargets(), joiners: map[int]joiner{}}
	p.account = w.Ledger.Account(ledger.Terms{Debt: results.OwedPast})
	observe.On(w.Stream, func(o envelopes.Reached) {
		j := p.joiners[o.Device]
		p.account.Receive(j.debts[o.Milestone], o.Device, 0)
		w.Tally.TimeEvent(j.event, p.targets[o.Milestone].Measure, o.Took)
	})
	return p
}

// fetch has a device that has just been let in fetch its groups' history from nothing, and opens a debt for each target.
func (p *past) fetch(d *device.Device, event int) {
	envelopes.Of(p.w).Join(d)
	j := joiner{event: event}
	for _, target := range p.targets {
		debt := p.account.Occasion(d.Index, 0, target.What+" for a new device", "is let in")
		debt.Allowed, j.debts = target.Within, append(j.debts, debt)
	}
	p.joiners[d.Index] = j
}

// stop is called when the load ends, and new devices stop fetching. It releases the targets that still had time.
func (p *past) stop() {
	for _, d := range p.w.Local() {
		debts := p.joiners[d.Index].debts
		p.account.Release(d.Index, results.LoadEnded, func(e *ledger.Entry) bool {
			inTime := p.w.Now() <= p.w.Excuses.Deadline(d.Index, d.Index, e.Due, e.Allowed)
			if inTime && slices.Index(debts, e) == int(envelopes.Screen) {
				p.w.Tally.Doubt("A new device had no usable screen yet when the load ended; move its event earlier.")
			} else if inTime {
				p.w.Tally.Odd("Targets for a new device that it had neither reached nor missed when the load ended")
			}
			return inTime
		})
	}
}
