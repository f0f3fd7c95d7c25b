package fleet

import (
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/wire"
)

type workspace struct {
	*traffic.Workspace
	fleet  *Fleet
	links  []chaos.Link // by device
	probe  *probe.Probe // nil for the population
	closed bool
	// These are for a shard.
	lobby     lobby
	tellDelay func(delay)
}

func (f *Fleet) build(layout plan.Workspace) *workspace {
	population, pasts := layout.Probe == nil, f.Plan.Pasts(layout)
	keys := f.Secret.Keyring(f.Signer, layout.Index, layout.Size, layout.Groups)
	heads := make([]uint64, layout.Groups)
	for g, past := range pasts {
		heads[g] = past.Last
	}
	if f.Placement.OneWorkspace() {
		var ids []wire.ID
		ids, heads, pasts = f.Placement.Groups(layout.Index)
		keys.UseGroups(ids)
	}
	w := &workspace{fleet: f, links: make([]chaos.Link, layout.Size)}
	w.Workspace = traffic.NewWorkspace(f.Plan, layout, keys, f.Plan.Members(layout), heads, &f.excuses)
	w.Pasts, w.StartedWithoutPresence, w.Reused = pasts, f.PresenceOff, f.Placement.OneWorkspace()
	w.Room, w.Congested = &f.room, func(device int) bool { return w.links[device].Transport.Congested() }
	w.Transfer = func(device int, r device.TransferRequest, report func(device.TransferProgress)) func() {
		return w.links[device].Transfer(r, report)
	}
	w.ChangeAccess = f.ChangeAccess
	w.Add(kinds.All()...)
	w.countConnections()
	w.timeArrivals()
	check.Watch(w.Workspace)

	old := f.Plan.Choose(plan.Version1Stream, f.Plan.Scenario.Population.Version1)
	w.Devices = make([]*device.Device, layout.Size)
	if w.lobby.workspace = w; !layout.Whole() {
		w.share()
	}
	for i, end := layout.Held(); i < end; i++ {
		version := uint16(wire.MaxVersion)
		if _, chosen := old.Place(layout.First + i); chosen && population {
			version = 1
		}
		d, link := device.New(&w.Home, i, version), &w.links[i]
		if layout.Whole() {
			*link = chaos.NewLink(d, f.Clock, d.Rand)
			d.Attach(link)
		} else {
			between := &door{Link: link, device: d, lobby: &w.lobby}
			*link = chaos.NewLink(between, f.Clock, d.Rand)
			d.Attach(between)
		}
		link.Transport, w.Devices[i] = f.Transport(link, layout.Index, !population && i == plan.Subject), d
		if population {
			link.MoveAway(f.Plan.Scenario.Population.RTT.D())
		}
	}
	if !population {
		cfg := probe.Config{Links: w.links, Table: w.tableConfig(), Routes: max(f.Relays, 1) * max(f.Sources, 1)}
		if f.Rows != nil {
			cfg.Rows = func(done func(string)) { f.Rows(layout.Index, done) }
		}
		w.probe = probe.New(w.Workspace, cfg)
	}
	return w
}

// tableConfig is what the table of refusals needs, if it is run in this workspace.
func (w *workspace) tableConfig() refusal.Config {
	f := w.fleet
	cfg := refusal.Config{
		Transport: func(peer device.Peer) chaos.Transport { return f.Transport(peer, w.Layout.Index, false) },
		Guarded:   f.Rows != nil || w.Reused,
	}
	if next := f.Plan.Workspaces[min(w.Layout.Index+1, len(f.Plan.Workspaces)-1)]; next.Probe.Neighbour && !w.Reused {
		cfg.Neighbour = f.Secret.Keyring(f.Signer, next.Index, next.Size, next.Groups)
	}
	return cfg
}

// foreignGroup is a group of some other workspace. If the run has no other, it is a group that does not exist.
// Nor does it exist if the whole run shares one of the relay's workspaces, since the groups then have other ids.
func (w *workspace) foreignGroup() wire.ID {
	// One of this fleet's own is sure to be on the relay, which another shard's is not.
	for _, other := range w.fleet.Workspaces {
		if other.Index != w.Layout.Index {
			return w.fleet.Secret.Group(other.Index, 0)
		}
	}
	return w.fleet.Secret.Group(w.Layout.Index^1, 0)
}

// begin schedules the workspace's traffic, and the events that hit it.
func (w *workspace) begin(start, end time.Duration) {
	if !w.Layout.Whole() {
		w.startFeed()
	}
	if w.probe != nil {
		w.probe.Begin(start, end)
	} else {
		w.Clock.At(start, func() { w.Loading = true })
		for _, m := range w.Modules {
			m.Schedule(start, end)
		}
	}
	w.announceBackups(start)
	for n, e := range w.Plan.Scenario.Events {
		everyone := e.Do.Family() == scenarios.RelayFault
		if !chaos.Schedules(e.Do) || (w.probe != nil && !everyone) {
			continue
		}
		hit := chaos.Hit{Event: e, Home: w.Workspace, Start: start + e.At.D(), Foreign: w.foreignGroup()}
		for _, d := range w.Standing() {
			if place, group, chosen := w.aim(n, d.Index); chosen || everyone {
				hit.Device, hit.Link, hit.Place, hit.Group = d, &w.links[d.Index], place, group
				hit.Schedule()
			}
		}
	}
}
