package plan

import (
	"fmt"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/protocol/wire"
)

// This file says who joins the first workspace during the run, and who leaves it. Those who leave are the last of its people,
// and those who join come after them, on top of the population.

// Change is the devices of one join or leave event: those from From up to To, exclusive.
type Change struct {
	Event    int
	Joins    bool
	From, To int
}

// Joiners lists the devices that are not let in until an event says so.
func (w Workspace) Joiners() (devices []int) {
	for device := w.Founding(); device < w.Size; device++ {
		devices = append(devices, device)
	}
	return devices
}

// Founding is how many of the workspace's devices, from the first, are in it when the run begins.
func (w Workspace) Founding() int { return w.Size - w.joiners }

// Stays reports whether a device is in the workspace from the start of the run to its end.
func (w Workspace) Stays(device int) bool {
	if w.Probe != nil {
		return device != Subject || w.Probe.Event.Do != scenarios.ProbeRemoval
	}
	return device < w.Founding()-w.leavers
}

// Changes lists a workspace's joins and leaves, in the order of the scenario's events. Only the first workspace has any.
func (p *Plan) Changes(w Workspace) []Change {
	if w.Index > 0 {
		return nil
	}
	return p.changes
}

// HasRemovals reports whether any device is removed, by a leave event or by a probe.
func (p *Plan) HasRemovals() bool { return p.Has(scenarios.Leave) || p.Has(scenarios.ProbeRemoval) }

func (p *Plan) layOutChanges() {
	w, each := &p.Workspaces[0], max(int(p.Scenario.Population.DevicesPerPerson), 1)
	staying := w.Size
	for n, e := range p.Scenario.Events {
		switch e.Do {
		case scenarios.Join:
			c := Change{Event: n, Joins: true, From: w.Size, To: w.Size + int(e.Count)*each}
			p.changes, w.Size, w.joiners = append(p.changes, c), c.To, w.joiners+c.To-c.From
		case scenarios.Leave:
			c := Change{Event: n, From: max((staying+each-1)/each-int(e.Count), 0) * each, To: staying}
			p.changes, staying, w.leavers = append(p.changes, c), c.From, w.leavers+c.To-c.From
		}
	}
}

func (p *Plan) checkChanges() error {
	switch w := p.Workspaces[0]; {
	case w.Size > wire.MaxDevices:
		return fmt.Errorf("those who join would take the workspace to %d devices, past the relay's own limit of %d", w.Size, wire.MaxDevices)
	case w.Size == wire.MaxDevices && p.Compacts(w):
		return fmt.Errorf("compact needs a second authorizer, and %d devices leave no room for one in the access set", w.Size)
	case w.leavers > 0 && w.Founding()-w.leavers < 2:
		return fmt.Errorf("so many people leave that fewer than two of their workspace's %d devices would stay", w.Founding())
	}
	return nil
}
