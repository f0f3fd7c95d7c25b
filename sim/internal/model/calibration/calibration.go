// Package calibration holds the capacity search that is built in, and makes the costs of any search whole.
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
)

// Name is that of the search that is built in.
const Name = "wealdrelay-0.1.27"

//go:embed wealdrelay-0.1.27.json
var stored []byte

// Apart is how many times as much two processors carried that were both sold as AMD EPYC. The search that is built in is from the slower.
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
	c.Costs = c.Costs.Times(1/math.Sqrt(Apart), 1/math.Sqrt(Apart))
	return &c, nil
}

// BuiltIn returns the costs of the search that is built in.
var BuiltIn = sync.OnceValue(func() results.Costs {
	c, err := Open(Name)
	if err != nil {
		panic(err) // it is our own file
	}
	return *c.Costs
})

// Costs checks a search's costs, fills in what it did not measure, and says what that is.
func Costs(from *results.Capacity) (c *results.Costs, lacks []string, err error) {
	if from.Costs == nil {
		return nil, nil, errors.New("that search fitted no costs: it must have finished on real sockets, " +
			"without --skip-costs, with the relay started by wealdsim or watched")
	}
	if err := from.Costs.Check(); err != nil {
		return nil, nil, err
	}
	c = new(*from.Costs)
	all, known := c.Processes(), new(BuiltIn()).Processes()
	type cost = func(*results.ProcessCosts) *float64
	fill := func(of cost, guess func(process int) float64, says string) {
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
	borrow := func(of cost, says string) {
		fill(of, func(i int) float64 { return *of(known[i]) * float64(min(int(c.Database.BaseMemory), 1)) },
			says+map[bool]string{true: ", which is left out", false: ", taken from " + Name}[c.Database.BaseMemory == 0])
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
		if part.Like != nil {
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
