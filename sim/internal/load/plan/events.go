package plan

import (
	"slices"
	"time"

	"wealdsim/scenarios"
)

// Has reports whether the scenario has an event of that kind.
func (p *Plan) Has(kind scenarios.Kind) bool {
	return Has(p.Scenario, kind)
}

// Has reports whether a scenario has an event of that kind.
func Has(s scenarios.Scenario, kind scenarios.Kind) bool {
	return slices.ContainsFunc(s.Events, func(e scenarios.Event) bool { return e.Do == kind })
}

// Stalls reports whether match is true of any stall, whether that is a stall-probe or a cell of the table of probes.
func (p *Plan) Stalls(match func(scenarios.Event) bool) bool {
	return slices.ContainsFunc(p.Scenario.Events, func(e scenarios.Event) bool {
		return slices.ContainsFunc(e.Stalls(p.Scenario.Relay), match)
	})
}

// HasCommits reports whether a workspace may meet commits.
func (p *Plan) HasCommits(w Workspace) bool {
	if w.Probe != nil {
		return w.Probe.Event.UsesCommits()
	}
	return p.Scenario.Commits != nil || p.Has(scenarios.CommitBurst) || len(p.Changes(w)) > 0
}

// HasCalls reports whether a workspace makes calls.
func (p *Plan) HasCalls(w Workspace) bool {
	if w.Probe != nil {
		return w.Probe.Event.UsesCalls()
	}
	return p.Scenario.CallsAtOnce() > 0 || (p.Has(scenarios.CallBurst) && !p.Scenario.Relay.CallsOff())
}

// Faulty reports whether the scenario breaks a link, a device or the relay.
func (p *Plan) Faulty() bool {
	return slices.ContainsFunc(p.Scenario.Events, func(e scenarios.Event) bool {
		family := e.Do.Family()
		return family == scenarios.LinkFault || family == scenarios.RelayFault || e.Do == scenarios.Sleep
	})
}

// LastRestart is when the relay or its database is last restarted, from the start of the load. An outage counts from its beginning.
func (p *Plan) LastRestart() (at time.Duration, some bool) {
	for _, e := range p.Scenario.Events {
		if e.Do.EndsConnections() || e.Do == scenarios.RestartDatabase {
			at, some = max(at, e.At.D()), true
		}
	}
	return at, some
}

// Compacts reports whether a compact event falls on a workspace. It falls only on the first.
func (p *Plan) Compacts(w Workspace) bool { return w.Index == 0 && p.Has(scenarios.Compact) }
