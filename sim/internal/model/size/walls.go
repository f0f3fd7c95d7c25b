package size

import (
	"cmp"
	"slices"

	"wealdsim/results"
)

// limit is something that runs out, and the most devices that stay within it. A wall is a limit that no machine moves.
type limit struct {
	Name    results.Bottleneck `json:"name"`
	Devices int                `json:"devices"`
	Says    string             `json:"says"`
}

// proxyPorts is how many connections Linux lets one address make to one port, as a proxy does to its relay.
const proxyPorts = 28_232

// wall is a limit that no machine moves. past reports whether a fleet is beyond it.
type wall struct {
	name results.Bottleneck
	says string
	past func(*form) bool
}

var knownWalls = []wall{
	{"workspace-size", "the access set, which holds 4,096 keys", func(f *form) bool {
		return f.largest > float64(f.scenario.FullWorkspace())
	}},
	{"proxy-ports", "the source ports from which the proxy connects to the relay", func(f *form) bool {
		return f.costs.Proxy != (results.ProcessCosts{}) && float64(f.devices()) > proxyPorts*(1-float64(f.Headroom))
	}},
	{results.ByFanOutLock, "the one lock under which the relay makes every delivery", func(f *form) bool {
		return f.restart.atLock() > f.recovery || slices.ContainsFunc(f.rates, func(r rate) bool { return r.lock > 1-float64(f.Headroom) })
	}},
	{results.ByWorkspaceRow, "the one database row that a workspace's writes queue on", func(f *form) bool {
		return f.restart.atRow() > f.recovery || slices.ContainsFunc(f.rates, func(r rate) bool { return r.row > 1-float64(f.Headroom) })
	}},
	{"database-trips", "the round trips to the database, for each of which the relay holds one of its connections", func(f *form) bool {
		return f.restart.atPool() > f.recovery || slices.ContainsFunc(f.rates, func(r rate) bool { return r.pool > 1-float64(f.Headroom) })
	}},
	{results.ByLongHistory, "the time that a device is allowed for its history, which it fetches one request at a time", func(f *form) bool {
		return slices.ContainsFunc(append([]backlog{f.restart}, f.backlogs...), func(b backlog) bool { return b.within > 0 && b.alone+b.waits > b.within })
	}},
}

// wall returns a wall that the fleet is past, without its Devices, or nil if some machine holds the fleet.
func (f *form) wall() *limit {
	for _, w := range knownWalls {
		if w.past(f) {
			return &limit{Name: w.name, Says: w.says}
		}
	}
	if what := f.tooMuch(mostCores); what != "" {
		return &limit{Name: "service-level", Says: "the service level, which no number of cores meets for " + what}
	}
	return nil
}

// walls lists, nearest first, those that the company meets as it grows to so many devices.
// Those behind a full access set or the proxy's ports are left out, since no fleet gets there.
func (f *form) walls(upTo int) []limit {
	first := f.holds(f.scenario, offer{})
	if first == nil || first.Devices >= upTo {
		return []limit{}
	}
	all := []limit{*first}
	for i, w := range knownWalls {
		devices := largest(upTo, func(devices int) bool { return !w.past(f.of(f.scenario.WithDevices(devices))) })
		if devices < upTo && w.name != first.Name {
			all = append(all, limit{w.name, devices, w.says})
		}
		if i < 2 {
			upTo = max(devices, 2)
		}
	}
	slices.SortStableFunc(all, func(a, b limit) int { return cmp.Compare(a.Devices, b.Devices) })
	return all
}
