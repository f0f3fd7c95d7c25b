package demand

import (
	"math"
	"slices"
	"strings"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// Workspaces stands for several workspaces of one size: Copies of them, each with that many Devices.
type Workspaces struct{ Devices, Copies float64 }

// Population lists the sizes of a scenario's workspaces. It takes no longer for a large fleet than for a small one.
func Population(s scenarios.Scenario) (all []Workspaces) {
	pop := s.Population
	mix := pop.Workspaces
	if pop.OneWorkspace {
		return []Workspaces{{float64(pop.Devices), 1}}
	} else if len(mix) == 0 {
		mix = []scenarios.Workspaces{{Size: pop.WorkspaceSize, Share: 1}}
	}
	for _, kind := range mix {
		devices, size := float64(kind.Share)*float64(pop.Devices), float64(kind.Size)
		full := math.Floor(devices/size + 1e-9)
		all = append(all, Workspaces{size, full}, Workspaces{devices - full*size, 1})
	}
	return slices.DeleteFunc(all, func(w Workspaces) bool { return w.Devices < 1 || w.Copies == 0 })
}

// Among lists the sizes of those workspaces of a plan. Probes are left out.
func Among(workspaces []plan.Workspace) (all []Workspaces) {
	for _, w := range workspaces {
		if w.Probe != nil {
			continue
		}
		if n := len(all); n == 0 || all[n-1].Devices != float64(w.Founding()) {
			all = append(all, Workspaces{Devices: float64(w.Founding())})
		}
		all[len(all)-1].Copies++
	}
	return all
}

// Class is a set of a workspace's groups that are alike: the root group, the other groups that hold everyone, or one entry of population.channels.
type Class struct {
	Name string
	// Groups is how many there are in all of the shape's workspaces, and Members the devices in each.
	Groups, Members float64
	// Rate is the envelopes a second that are written to each group, by writers or at the channel's own rate. Holding is each group's history.
	Rate float64
	plan.Holding
	// ofWrites is the share of the writers' envelopes that goes to these groups, and ofPicks the share of the devices' files and cursors.
	ofWrites, ofPicks float64
}

// Seats counts the pairs of a device and one of these groups.
func (c Class) Seats() float64 { return c.Groups * c.Members }

// Window is how many rows the relay reads for one RECON.
func (c Class) Window() float64 { return min(c.Log(), wire.ReconWindow) }

// Shape describes all the workspaces of one size, averaged over all seeds. Its figures are totals for all of those workspaces.
type Shape struct {
	Scenario                         *scenarios.Scenario
	Copies, Devices, Writers, Groups float64
	// Classes has the root first.
	Classes []Class
	// Subscriptions counts every pair of a device and one of its groups, and Pairs every pair of a sender and a reader in a group.
	Subscriptions, Pairs float64
	// WriteFanOut is the mean number of readers of a writer's envelope, and ChannelFanOut that of a file or a cursor.
	WriteFanOut, ChannelFanOut float64
}

// NewShape works out the shape from the scenario alone, and lays nothing out.
func NewShape(s *scenarios.Scenario, w Workspaces) Shape {
	shape := Shape{Scenario: s, Copies: w.Copies, Devices: w.Copies * w.Devices, Classes: classes(s.Population, w)}
	if s.Writers.Share > 0 {
		shape.Writers = w.Copies * max(1, math.Round(float64(s.Writers.Share)*w.Devices))
	}
	shape.divide()
	// The past was written at full speed, even if the run is slowed.
	stated, files := s.Stated(), 0.0
	if stated.Files != nil {
		files = shape.Devices * float64(stated.Files.Rate)
	}
	for i := range shape.Classes {
		c := &shape.Classes[i]
		c.Rate += c.ofWrites * shape.Writers * float64(s.Writers.Rate) / c.Groups
		pace := plan.Pace{Envelopes: c.Rate*s.Slowdown() + c.ofPicks*files/c.Groups}
		if i == 0 {
			pace.Attestations = w.Devices * plan.Attesting(stated)
		}
		c.Holding = pace.Holding(stated)
		shape.Groups, shape.Subscriptions, shape.Pairs = shape.Groups+c.Groups, shape.Subscriptions+c.Seats(), shape.Pairs+c.Seats()*(c.Members-1)
		shape.WriteFanOut, shape.ChannelFanOut = shape.WriteFanOut+c.ofWrites*(c.Members-1), shape.ChannelFanOut+c.ofPicks*(c.Members-1)
	}
	return shape
}

func classes(pop scenarios.Population, w Workspaces) []Class {
	all := []Class{{Groups: w.Copies, Members: w.Devices}}
	if pop.Groups > 1 {
		all = append(all, Class{Groups: w.Copies * float64(pop.Groups-1), Members: w.Devices})
	}
	each := float64(max(pop.DevicesPerPerson, 1))
	people := math.Ceil(w.Devices / each)
	for _, c := range pop.Channels {
		holds := people
		if !c.Open {
			holds = min(float64(c.Size), people)
		}
		groups := c.Seats(scenarios.Count(people)) / holds
		all = append(all, Class{Name: c.Name, Groups: w.Copies * groups, Members: min(holds*each, w.Devices), Rate: float64(c.Rate)})
	}
	return all
}

// divide sets each class's ofWrites and ofPicks. With no channels, a writer takes all its groups in turn. Otherwise it picks among
// the groups, other than the root, that have no rate of their own. Files and cursors go to any channel.
func (w *Shape) divide() {
	channels := len(w.Scenario.Population.Channels)
	writable := w.spread(func(i int) bool { return channels == 0 || (i > 0 && w.Classes[i].Rate == 0) })
	for i, share := range w.spread(func(i int) bool { return i >= len(w.Classes)-channels }) {
		w.Classes[i].ofWrites, w.Classes[i].ofPicks = writable[i], share
	}
}

// spread is the share that each class gets, if every device picks one of its groups from the eligible classes, or else the root.
func (w Shape) spread(eligible func(class int) bool) []float64 {
	shares, seats, inNone := make([]float64, len(w.Classes)), 0.0, 1.0
	for i, c := range w.Classes {
		if !eligible(i) {
			continue
		}
		shares[i], seats, inNone = c.Seats(), seats+c.Seats(), inNone*math.Exp(-c.Seats()/w.Devices)
		if c.Members == w.Classes[0].Members {
			inNone = 0
		}
	}
	for i := 0; i < len(shares) && seats > 0; i++ {
		shares[i] *= (1 - inNone) / seats
	}
	shares[0] += inNone
	return shares
}

// Colleagues is how many other devices are in a device's root group.
func (w Shape) Colleagues() float64 { return w.Classes[0].Members - 1 }

// Target is the class of the channel that an event names, or else the root.
func (w Shape) Target(e scenarios.Event) Class {
	return w.Classes[max(0, slices.IndexFunc(w.Classes, func(c Class) bool { return strings.EqualFold(c.Name, e.Channel) }))]
}

// Aim returns how many devices an event hits, and how many readers there are for each frame that it makes them send.
func (w Shape) Aim(e scenarios.Event) (hit, fanOut float64) {
	able, fanOut := w.Devices, w.Colleagues()
	if c := w.Target(e); e.Channel != "" {
		able, fanOut = min(c.Seats(), w.Devices), c.Members-1
	}
	if e.Do == scenarios.EnvelopeBurst {
		able *= float64(w.Scenario.Writers.Share)
	}
	if e.Count > 0 {
		return min(able, float64(e.Count)*w.Devices/float64(w.Scenario.Population.Devices)), fanOut
	}
	return able * float64(e.Devices), fanOut
}
