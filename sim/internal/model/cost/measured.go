package cost

import (
	"cmp"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// Corrected returns the costs as a week of production showed them. A process that was not measured takes the factors of one that was,
// but only upwards, since a low factor may come from a wrong guess about work that only the measured process does.
func (m Model) Corrected(relay, database *scenarios.Measured) *Model {
	all := m
	for i, p := range all.Processes() {
		by := cmp.Or(relay, database, &scenarios.Measured{})
		if p == &all.Database && database != nil {
			by = database
		} else if p != &all.Relay || relay == nil {
			by = &scenarios.Measured{Steady: max(by.Steady, 1), Connecting: max(by.Connecting, 1)}
		}
		scaled := m.Times(float64(cmp.Or(by.Steady, 1)), float64(cmp.Or(by.Connecting, 1)))
		if *p = *scaled.Processes()[i]; p == &all.Relay {
			all.DisconnectWalk = scaled.DisconnectWalk
		}
	}
	return &all
}

// UsedBy is one process's part of CoresUsed: for the steady work, and for that of connecting. Processes count in the order of Costs.Processes.
func (m *Model) UsedBy(process int, w results.Work) (steady, connecting float64) {
	p, all := m.Processes()[process], m.Busy(Connecting(w))
	connecting = Cores(p, Connecting(w))
	if busy := m.Busy(w) - all; busy > 1e-12 {
		steady = (Cores(p, w) - connecting) * (m.CoresUsed(w) - all) / busy
	}
	return steady, connecting
}
