package capacity

import (
	"errors"
	"slices"

	"wealdsim/results"
)

// usableCosts checks a search's costs, fills in what an older search did not measure, and says what that is.
func usableCosts(from *results.Capacity) (c *results.Costs, lacks []string, err error) {
	if from.Costs == nil {
		return nil, nil, errors.New("that search fitted no costs: it must have finished on real sockets, " +
			"without --skip-costs, with the relay started by wealdsim or watched")
	}
	if err := from.Costs.Check(); err != nil {
		return nil, nil, err
	}
	c = new(*from.Costs)
	all := []*results.ProcessCosts{&c.Relay, &c.Database, &c.Proxy}
	fill := func(cost func(*results.ProcessCosts) *float64, guess func(*results.ProcessCosts) float64, says string) {
		if slices.ContainsFunc(all, func(p *results.ProcessCosts) bool { return *cost(p) > 0 }) {
			return
		}
		lacks = append(lacks, says)
		for _, p := range all {
			*cost(p) = guess(p)
		}
	}
	if c.Proxy == (results.ProcessCosts{}) {
		lacks = append(lacks, "a proxy, which is left out although it can take more memory than the relay and as much CPU")
	}
	fill(func(p *results.ProcessCosts) *float64 { return &p.Subscription }, func(p *results.ProcessCosts) float64 {
		p.Handshake /= 2 // it was measured with one subscription
		return p.Handshake
	}, "subscriptions, each taken as half of connecting")
	for _, part := range results.Parts() {
		if part.Like != nil {
			fill(part.Cost, func(p *results.ProcessCosts) float64 { return *part.Like.Cost(p) }, part.Guess)
		}
	}
	if c.WorkspaceWrites == 0 {
		lacks = append(lacks, "the limit on one workspace's writes, which is left out")
	}
	return c, lacks, nil
}
