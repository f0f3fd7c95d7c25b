package demand

import (
	"cmp"
	"slices"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/wire"
)

// Shape stands for all the workspaces of one size. Its figures are for all of them together.
type Shape struct {
	Scenario                 *scenarios.Scenario
	Devices, Writers, Groups float64
	// Subscriptions counts every pair of a device and one of its groups, and Pairs every pair of a sender and a reader in a group.
	Subscriptions, Pairs float64
	// WriteFanOut is how many read what a writer sends to a group that it picks, and ChannelFanOut what is sent to any of a device's channels.
	WriteFanOut, ChannelFanOut float64
	// ChannelWrites are the envelopes a second that channels' own rates ask for, and ChannelDeliveries the copies of those.
	ChannelWrites, ChannelDeliveries float64
	// Pasts are what each group of one such workspace holds. ReconRows is what the relay reads when every device reconciles all of its groups.
	Pasts     []plan.Past
	ReconRows float64

	plan    *plan.Plan
	members *members.Groups
	copies  float64
}

// Shapes are those of the population among these workspaces. They do not depend on the scenario's seed.
func Shapes(p *plan.Plan, workspaces []plan.Workspace) (all []Shape) {
	p = new(*p)
	p.Scenario.Seed = 1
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
	size, rates := float64(w.Size), p.ChannelRates(w)
	s := Shape{
		Scenario: &p.Scenario, Devices: copies * size, Writers: copies * float64(p.Writers(w)), Groups: copies * float64(w.Groups),
		Pasts: p.Pasts(w), plan: p, members: p.Members(w), copies: copies,
	}
	fanOuts := make([]float64, w.Groups)
	for g := range fanOuts {
		fanOuts[g] = s.FanOut(g)
		s.Subscriptions, s.Pairs = s.Subscriptions+copies*(fanOuts[g]+1), s.Pairs+copies*(fanOuts[g]+1)*fanOuts[g]
		s.ReconRows += copies * (fanOuts[g] + 1) * s.Window(g)
		s.ChannelWrites, s.ChannelDeliveries = s.ChannelWrites+copies*rates[g], s.ChannelDeliveries+copies*rates[g]*fanOuts[g]
	}
	// A seed ranks the channels that a writer picks from. Over all seeds, each of them is as likely as any other.
	mean := func(groups []uint16, skipRated bool) float64 {
		var sum, n float64
		for _, g := range groups {
			if !skipRated || rates[g] == 0 {
				sum, n = sum+fanOuts[g], n+1
			}
		}
		if n == 0 {
			return fanOuts[0]
		}
		return sum / n
	}
	for device := range w.Size {
		channels := s.members.Of(device)[1:]
		s.WriteFanOut, s.ChannelFanOut = s.WriteFanOut+mean(channels, true)/size, s.ChannelFanOut+mean(channels, false)/size
	}
	return s
}

// FanOut is how many read what one member sends to a group.
func (w Shape) FanOut(g int) float64 { return float64(w.members.Readers(g).Len() - 1) }

// Window is how many rows the relay reads for a RECON of that group.
func (w Shape) Window(g int) float64 { return float64(min(w.Pasts[g].Envelopes(), wire.ReconWindow)) }

// Copies is how many workspaces the shape stands for.
func (w Shape) Copies() float64 { return w.copies }

// Aim returns how many devices an event hits, and how many read what one of them sends for it.
func (w Shape) Aim(e scenarios.Event) (hit, fanOut float64) {
	able, fanOut := w.Devices, w.FanOut(0)
	if e.Channel != "" {
		var seats, pairs float64
		for g, end := w.plan.Channel(e.Channel); g < end; g++ {
			seats, pairs = seats+w.FanOut(g)+1, pairs+(w.FanOut(g)+1)*w.FanOut(g)
		}
		able, fanOut = min(w.copies*seats, w.Devices), pairs/max(seats, 1)
	}
	if e.Do == scenarios.EnvelopeBurst {
		able *= w.Writers / w.Devices
	}
	if e.Count > 0 {
		return min(able, float64(e.Count)*w.Devices/float64(w.Scenario.Population.Devices)), fanOut
	}
	return able * float64(e.Devices), fanOut
}

// Rate is an event's mean rate.
func Rate(e scenarios.Event) float64 {
	if e.RampTo > 0 {
		return float64(e.Rate+e.RampTo) / 2
	}
	return float64(e.Rate)
}
