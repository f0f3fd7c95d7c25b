package capacity

import (
	"cmp"
	"fmt"
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/machine"
)

// This file finds the walls: the limits that a larger machine does not move.

// wall is a limit, and the most devices that stay within it.
type wall struct {
	Name    results.Bottleneck `json:"name"`
	Devices int                `json:"devices"`
	Says    string             `json:"says"`
}

// No run can meet the first of these, since no scenario may go past it.
const (
	byWorkspaceSize results.Bottleneck = "workspace-size"
	byProxyPorts    results.Bottleneck = "proxy-ports"
)

// proxyPorts is how many connections Linux lets one address make to one port, as a proxy does to its relay.
const proxyPorts = 28_232

// ceilings are the walls that come at a fixed number of devices.
func (s *sheet) ceilings() (all []wall) {
	if sc := *s.scenario; sc.Population.OneWorkspace {
		all = append(all, wall{byWorkspaceSize, sc.FullWorkspace(), "the access set, which holds " + workspaceLimit(sc)})
	}
	if s.costs.Proxy != (results.ProcessCosts{}) {
		all = append(all, wall{byProxyPorts, int(proxyPorts * (1 - s.headroom)), "the source ports from which the proxy connects to the relay"})
	}
	return all
}

func (s *sheet) pastCeiling() bool {
	return slices.ContainsFunc(s.ceilings(), func(w wall) bool { return s.devices > w.Devices })
}

// walls lists, nearest first, those that the fleet meets as it grows. Each is found with ample cores and without the others.
// One that lies far past the access set of a single workspace is left out. None is put below a fleet that is held.
func (s *sheet) walls(held ...*sheet) []wall {
	all, upTo := s.ceilings(), mostSized
	if s.scenario.Population.OneWorkspace {
		upTo = 3 * s.scenario.FullWorkspace()
	}
	outlines := map[int]*sheet{}
	outline := func(devices int) *sheet {
		if outlines[devices] == nil {
			outlines[devices] = s.outline(withDevices(*s.scenario, devices))
		}
		return outlines[devices]
	}
	// One limit can shelter another, as a full pool spreads out the work for the lock, so together they may hold more than one does alone.
	together := mostDevices(upTo, func(devices int) bool { return outline(devices).holdsOn(s.machine(outline(devices).ample())) })
	for _, other := range held {
		if other != nil && other.Held {
			together = max(together, other.devices)
		}
	}
	for _, w := range []struct {
		name  results.Bottleneck
		says  string
		limit func(*machine.Spec, *rehearsal)
	}{
		{results.ByFanOutLock, "the one lock under which the relay makes every delivery", func(m *machine.Spec, _ *rehearsal) { m.NoLock = false }},
		{results.ByWorkspaceRow, "the one database row that a workspace's writes queue on", func(m *machine.Spec, _ *rehearsal) { m.NoRow = false }},
		{
			results.ByDatabasePool, fmt.Sprintf("the database pool, of %d connections at most, when devices reconnect", mostPool),
			func(m *machine.Spec, _ *rehearsal) { m.Pool = mostPool },
		},
		{
			results.ByLongHistory, "the vendor's target for a new device, which fetches a long history one request at a time",
			func(_ *machine.Spec, r *rehearsal) { r.anyJoin = false },
		},
	} {
		// holds is with that one limit, or with none, in which case whatever still fails is no wall of its making.
		holds := func(devices int, limit func(*machine.Spec, *rehearsal)) bool {
			at := outline(devices)
			spec, r := s.machine(at.ample()), rehearsal{described: at.fleet, level: levelOf(*at.scenario), anyJoin: true}
			spec.NoLock, spec.NoRow, spec.Pool = true, true, mostSized
			limit(&spec, &r)
			return r.holds(spec)
		}
		alone := mostDevices(upTo, func(devices int) bool { return holds(devices, w.limit) })
		if alone < upTo && holds(max(int(float64(alone)*precise)+1, 2), func(*machine.Spec, *rehearsal) {}) {
			all = append(all, wall{w.name, max(alone, together), w.says})
		}
	}
	slices.SortStableFunc(all, func(a, b wall) int { return cmp.Compare(a.Devices, b.Devices) })
	return all
}

// longestRetention is the most days of envelopes with which a scenario holds. It is 0 if not even one day does.
func longestRetention(s scenarios.Scenario, holds func(scenarios.Scenario) bool) scenarios.Duration {
	keeping := func(days float64) bool {
		s.Retention = scenarios.Duration(days) * scenarios.Day
		return holds(s)
	}
	most := float64(min(s.Aged(), cmp.Or(s.Retention, s.Aged())) / scenarios.Day)
	if most <= 1 || !keeping(1) {
		return 0
	}
	return scenarios.Duration(edge(1, most, keeping)) * scenarios.Day
}
