// Package plan turns a scenario into workspaces, roles and phases. It is a pure
// function of the scenario, so every worker of a run arrives at the same plan.
package plan

import (
	"fmt"
	"math"
	"math/rand/v2"

	"wealdsim/scenarios"
)

// Plan is a scenario laid out.
type Plan struct {
	Scenario scenarios.Scenario
	// Workspaces holds the population first, then the probes.
	Workspaces []Workspace
	// Backdrop says that the load is there only for probes to be made beside it, so that it does not matter whether it kept to its schedule.
	Backdrop bool

	spans   []span
	choices []Choice // by event
	changes []Change
}

// Workspace is a set of devices that share groups. Nothing passes between workspaces.
type Workspace struct {
	Index  int
	Size   int
	Groups int
	// First is the place of its first device in the whole population.
	First int
	// Probe is set if the devices carry out a probe, and so are no part of the population.
	Probe *Probe

	// joiners and leavers count the devices that events let in and remove. Size includes both.
	joiners, leavers int
	// from and to are the range of devices that a shard holds, or both 0 for a whole workspace.
	from, to int
}

// Name is how reports call the workspace.
func (w Workspace) Name() string {
	if w.Probe != nil {
		return w.Probe.Name
	}
	return fmt.Sprintf("w%d", w.Index)
}

// Standing is how many of its devices, from the first, connect when the run begins. The rest are a probe's spares, which only its script connects.
func (w Workspace) Standing() int {
	if w.Probe != nil {
		return w.Size - w.Probe.Spares
	}
	return w.Size
}

// New lays out a valid scenario.
func New(s scenarios.Scenario) (*Plan, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	p := &Plan{Scenario: s.Slowed()}
	p.layOutPopulation()
	if err := p.checkAge(); err != nil {
		return nil, err
	}
	p.layOutChanges()
	p.layOutPhases()
	if err := p.checkChanges(); err != nil {
		return nil, err
	}
	if err := p.chooseForEvents(); err != nil {
		return nil, err
	}
	if err := p.layOutProbes(); err != nil {
		return nil, err
	}
	return p, nil
}

// Population lays out a scenario's population alone, for tests that need no events or probes. The scenario need not be one that can be run.
func Population(s scenarios.Scenario) *Plan {
	p := &Plan{Scenario: s}
	p.layOutPopulation()
	return p
}

func (p *Plan) layOutPopulation() {
	pop := p.Scenario.Population
	mix := pop.Workspaces
	if pop.OneWorkspace {
		mix = []scenarios.Workspaces{{Size: pop.Devices, Share: 1}}
	} else if len(mix) == 0 {
		mix = []scenarios.Workspaces{{Size: pop.WorkspaceSize, Share: 1}}
	}
	placed, share, groups := 0, 0.0, p.groups()
	for i, kind := range mix {
		share += float64(kind.Share)
		if i == len(mix)-1 {
			share = 1 // the shares may add up to a hair less
		}
		for upTo := min(int(math.Round(share*float64(pop.Devices))), int(pop.Devices)); placed < upTo; {
			size := min(int(kind.Size), upTo-placed)
			p.Workspaces = append(p.Workspaces, Workspace{Index: len(p.Workspaces), Size: size, Groups: groups, First: placed})
			placed += size
		}
	}
}

// Rand returns one of the seed's independent random streams. Streams below zero are for the whole run, and the others for the workspace of that index.
func (p *Plan) Rand(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(p.Scenario.Seed, uint64(stream)*0x9e3779b97f4a7c15+1))
}

// The streams of the seed that pick devices' traits lie past those of any event.
const (
	Version1Stream = 1000 + iota
	DelegatedStream
	shiftStream
	CursorStream
	// These two have a stream for each workspace.
	membersStream    = 1 << 24
	popularityStream = 2 << 24
	// This has one for each group of each workspace.
	turnsStream = 1 << 30
)

// Shift, from 0 to 1, is how far the seed moves every device's schedule.
func (p *Plan) Shift() float64 { return p.Rand(-shiftStream).Float64() }
