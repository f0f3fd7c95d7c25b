// Package calibration holds the capacity search that is built in, and fills in the costs that another search did not measure.
package calibration

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"

	"wealdsim/results"
	"wealdsim/sim/internal/model/cost"
)

// Name is that of the search that is built in.
const Name = "wealdrelay-0.1.27"

//go:embed wealdrelay-0.1.27.json
var stored []byte

// Apart is the ratio in speed between two processors that were measured, both sold as AMD EPYC. The search that is built in is from the slower.
const Apart = 2.3

// Open reads the search in a folder, or else the one that is built in, with the costs of a processor midway between the two.
func Open(nameOrDir string) (*results.Capacity, error) {
	if nameOrDir != Name {
		return results.OpenCapacity(nameOrDir)
	}
	c := results.Capacity{BuiltIn: true}
	if err := json.Unmarshal(stored, &c); err != nil {
		return nil, err
	}
	c.Costs = &cost.Model{Costs: *c.Costs}.Times(1/math.Sqrt(Apart), 1/math.Sqrt(Apart)).Costs
	return &c, nil
}

// BuiltIn returns the costs of the search that is built in.
var BuiltIn = sync.OnceValue(func() cost.Model {
	c, err := Open(Name)
	if err != nil {
		panic(err) // it is our own file
	}
	return cost.Model{Costs: *c.Costs}
})

// Costs checks a search's costs and fills in those that it did not measure. lacks says, for each of them, what was assumed.
func Costs(from *results.Capacity) (c *cost.Model, lacks []string, err error) {
	if from.Costs == nil {
		return nil, nil, errors.New("that search fitted no costs: it must have finished on real sockets, " +
			"without --skip-costs, with the relay started by wealdsim or watched")
	}
	if err := check(from.Costs); err != nil {
		return nil, nil, err
	}
	c = &cost.Model{Costs: *from.Costs}
	all, known := c.Processes(), new(BuiltIn()).Processes()
	type field = func(*results.ProcessCosts) *float64
	fill := func(of field, guess func(process int) float64, says string) {
		if slices.ContainsFunc(all, func(p *results.ProcessCosts) bool { return *of(p) > 0 }) {
			return
		}
		lacks = append(lacks, says)
		for i, p := range all {
			if *p != (results.ProcessCosts{}) {
				*of(p) = guess(i)
			}
		}
	}
	// Only the real relay has a database, and what is built in says nothing of the hub.
	borrow := func(of field, says string) {
		if c.Database.BaseMemory == 0 {
			fill(of, func(int) float64 { return 0 }, says+", which is left out")
		} else {
			fill(of, func(i int) float64 { return *of(known[i]) }, says+", taken from "+Name)
		}
	}
	if c.Proxy == (results.ProcessCosts{}) {
		lacks = append(lacks, "a proxy, which is left out although it can take more memory than the relay and as much CPU")
	}
	if c.Storage == (results.ProcessCosts{}) {
		lacks = append(lacks, "a store for files, such as MinIO, which is left out")
	}
	fill(func(p *results.ProcessCosts) *float64 { return &p.Subscription }, func(i int) float64 {
		all[i].Handshake /= 2 // it was measured with one subscription
		return all[i].Handshake
	}, "subscriptions, each taken as half of connecting")
	for _, part := range results.Parts() {
		if part.Apart && c.Database.BaseMemory > 0 {
			*part.Cost(&c.Relay), *part.Cost(&c.Database) = *part.Cost(known[0]), *part.Cost(known[1])
		} else if part.Like != nil {
			fill(part.Cost, func(i int) float64 { return *part.Like.Cost(all[i]) }, part.Guess)
		} else if part.Guess != "" {
			borrow(part.Cost, part.Guess)
		}
	}
	for _, h := range results.Holdings() {
		if h.Guess != "" && !slices.ContainsFunc(from.CostRuns, func(t results.Trial) bool { return *h.Amount(&t.Footprint) > 0 }) {
			borrow(h.Cost, h.Guess)
		}
	}
	if c.WorkspaceWrites == 0 {
		lacks = append(lacks, "the limit on one workspace's writes, which is left out")
	}
	c.Usable = min(cmp.Or(c.Usable, usualUsable), 1)
	return c, lacks, nil
}

// usualUsable is the share of its cores that a relay is taken to be able to fill, if its search did not end at full cores.
const usualUsable = 0.8

// check refuses costs that no search can have fitted.
func check(c *results.Costs) error {
	figures := []float64{c.Spread, c.MemorySpread, c.Usable, c.DisconnectWalk, c.WorkspaceWrites, float64(c.PoolSize), float64(c.Cores)}
	for _, p := range c.Processes() {
		for _, part := range results.Parts() {
			figures = append(figures, *part.Cost(p))
		}
		for _, h := range results.Holdings() {
			figures = append(figures, *h.Cost(p)/(1<<10))
		}
		figures = append(figures, p.BaseMemory/(1<<20))
	}
	work := results.Work{Connections: 1, Beats: 1, Deliveries: 1, Envelopes: 1}
	switch {
	case slices.ContainsFunc(figures, func(v float64) bool { return !(v >= 0 && v < 1e7) }):
		return errors.New("that search's costs are damaged: one of them is negative, or far too large")
	case cost.Cores(&c.Relay, work) == 0 || cost.Memory(&c.Relay, results.Footprint{Connections: 1}) == 0:
		return errors.New("that search's costs are damaged: the relay's CPU or memory is missing from them")
	case !(c.Curve > 0 && c.Curve <= 1):
		return errors.New("that search's costs are damaged: their curve must be above 0, and 1 at most")
	}
	return nil
}
