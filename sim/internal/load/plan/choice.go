package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/members"
)

// Choice is some of the population, picked by the seed.
type Choice struct {
	stride, shift, devices, chosen uint64
	// among, if set, holds the rank of each chosen device. It is for a choice from only part of the population, which the stride cannot make.
	among map[int]uint64
}

// Choose picks exactly that share of the devices, rounded up. Different streams of the seed pick different devices.
func (p *Plan) Choose(stream int, share scenarios.Share) Choice {
	rng, n := p.Rand(-1-stream), uint64(p.Scenario.Population.Devices)
	c := Choice{shift: rng.Uint64N(n), devices: n, chosen: uint64(math.Ceil(float64(share)*float64(n) - 1e-9))}
	// A stride with no factor in common with n shuffles the population. One near
	// its golden section also scatters neighbours, so that a choice spans workspaces.
	c.stride = uint64(float64(n) * (0.55 + 0.15*rng.Float64()))
	for gcd(c.stride, n) != 1 {
		c.stride++
	}
	return c
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (c Choice) rank(device int) uint64 { return (uint64(device)*c.stride + c.shift) % c.devices }

// Place returns a device's position among the chosen, from 0 to 1, if it is one of them.
func (c Choice) Place(device int) (place float64, chosen bool) {
	rank := c.rank(device)
	if chosen = rank < c.chosen; c.among != nil {
		rank, chosen = c.among[device]
	}
	return (float64(rank) + 0.5) / float64(max(c.chosen, 1)), chosen
}

// Chosen is the devices that the nth event picks. If the event has a share and names a channel, it hits only those of them that are in the channel.
func (p *Plan) Chosen(n int) Choice { return p.choices[n] }

func (p *Plan) chooseForEvents() error {
	for n, e := range p.Scenario.Events {
		c := p.Choose(n, e.Devices)
		if e.Count > 0 && e.Do.Takes("devices") {
			c.chosen = uint64(e.Count)
			if err := p.narrow(&c, e); err != nil {
				return fmt.Errorf("events.%d.count: %w", n, err)
			}
		}
		p.choices = append(p.choices, c)
	}
	return nil
}

// narrow restricts a choice by count to the devices that the event can hit, so that it hits exactly that many.
func (p *Plan) narrow(c *Choice, e scenarios.Event) error {
	if e.Channel == "" && e.Do != scenarios.EnvelopeBurst {
		return nil
	}
	var able []int
	for _, w := range p.Workspaces {
		for device := range p.within(e, w).All {
			if device < w.Founding() {
				able = append(able, w.First+device)
			}
		}
	}
	if len(able) < int(e.Count) {
		return fmt.Errorf("%s is more than the %s %s", words.Count(int(e.Count)), words.Count(len(able)), Reach(e))
	}
	slices.SortFunc(able, func(a, b int) int { return cmp.Compare(c.rank(a), c.rank(b)) })
	c.among = map[int]uint64{}
	for rank, device := range able[:e.Count] {
		c.among[device] = uint64(rank)
	}
	return nil
}

// within is the devices of a workspace that an event can hit.
func (p *Plan) within(e scenarios.Event, w Workspace) *members.Set {
	able := members.First(w.Size)
	if e.Channel != "" {
		able = members.Set{}
		groups := p.Members(w)
		for g, end := p.Channel(e.Channel); g < end; g++ {
			for device := range groups.Readers(g).All {
				able.Add(device)
			}
		}
	}
	if e.Do != scenarios.EnvelopeBurst {
		return &able
	}
	var writers members.Set
	for _, device := range p.WhoWrites(w) {
		if able.Has(device) {
			writers.Add(device)
		}
	}
	return &writers
}

// Reach names the devices that an event can hit.
func Reach(e scenarios.Event) string {
	who := "devices"
	if e.Do == scenarios.EnvelopeBurst {
		who = "writers"
	}
	if e.Channel != "" {
		who += " in " + e.Channel
	}
	return who
}
