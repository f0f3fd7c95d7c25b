package demand

import (
	"cmp"
	"slices"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/plan"
)

// Shape stands for all the workspaces of one size. Its figures are for all of them together.
type Shape struct {
	Scenario                 *scenarios.Scenario
	Devices, Writers, Groups float64
	// Subscriptions counts every pair of a device and one of its groups, and Pairs every pair of a sender and a reader in a group.
	Subscriptions, Pairs float64
	// WriteFanOut is how many read what a device sends to one of its groups by their popularity, and ChannelFanOut to any of them alike.
	WriteFanOut, ChannelFanOut float64

	plan    *plan.Plan
	members *members.Groups
	copies  float64
}

// Shapes are those of the population among these workspaces.
func Shapes(p *plan.Plan, workspaces []plan.Workspace) (all []Shape) {
	population := slices.DeleteFunc(slices.Clone(workspaces), func(w plan.Workspace) bool { return w.Probe != nil })
	slices.SortStableFunc(population, func(a, b plan.Workspace) int { return cmp.Compare(a.Size, b.Size) })
	first := 0
	for i, w := range population {
		if i == len(population)-1 || population[i+1].Size != w.Size {
			all, first = append(all, newShape(p, population[first], float64(i+1-first))), i+1
		}
	}
	return all
}

func newShape(p *plan.Plan, w plan.Workspace, copies float64) Shape {
	size, popularity := float64(w.Size), p.Popularity(w)
	s := Shape{
		Scenario: &p.Scenario, Devices: copies * size, Writers: copies * float64(p.Writers(w)), Groups: copies * float64(w.Groups),
		plan: p, members: p.Members(w), copies: copies,
	}
	fanOuts := make([]float64, w.Groups)
	for g := range fanOuts {
		fanOuts[g] = s.FanOut(g)
		s.Subscriptions, s.Pairs = s.Subscriptions+copies*(fanOuts[g]+1), s.Pairs+copies*(fanOuts[g]+1)*fanOuts[g]
	}
	for device := range w.Size {
		own := s.members.Of(device)
		written, pointed := size-1, size-1
		if popularity != nil && len(own) > 1 {
			var weight float64
			written, pointed = 0, 0
			for _, g := range own[1:] {
				weight, written, pointed = weight+popularity[g], written+popularity[g]*fanOuts[g], pointed+fanOuts[g]
			}
			written, pointed = written/weight, pointed/float64(len(own)-1)
		}
		s.WriteFanOut, s.ChannelFanOut = s.WriteFanOut+written/size, s.ChannelFanOut+pointed/size
	}
	return s
}

// FanOut is how many read what one member sends to a group.
func (w Shape) FanOut(g int) float64 { return float64(w.members.Readers(g).Len() - 1) }

// Aim returns how many devices an event hits, and how many read what one of them sends for it.
func (w Shape) Aim(e scenarios.Event) (hit, fanOut float64) {
	if e.Channel == "" {
		return w.Devices * float64(e.Devices), w.FanOut(0)
	}
	var seats float64
	for g, end := w.plan.Channel(e.Channel); g < end; g++ {
		seats, fanOut = seats+w.FanOut(g)+1, fanOut+(w.FanOut(g)+1)*w.FanOut(g)
	}
	return min(w.copies*seats, w.Devices) * float64(e.Devices), fanOut / max(seats, 1)
}

// Rate is an event's mean rate.
func Rate(e scenarios.Event) float64 {
	if e.RampTo > 0 {
		return float64(e.Rate+e.RampTo) / 2
	}
	return float64(e.Rate)
}
