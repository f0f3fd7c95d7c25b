package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/conduct"
)

// Duet runs a scenario on two targets at the same time and on one schedule, so that whatever the machine does befalls both alike.
// The two results name the same Pair. Each may be nil, as with Run. The generator's own CPU and memory in each are those of both.
func Duet(ctx context.Context, s scenarios.Scenario, sides [2]Options) (both [2]*results.Result, err error) {
	partners := conduct.NewPartners(rand.Text())
	for i := range sides {
		if sides[i].Virtual || sides[i].spread() {
			return both, usageError{errors.New("two runs at the same time need real sockets, and no workers")}
		}
		sides[i].partner = partners[i]
	}
	var errs [2]error
	var running sync.WaitGroup
	for i, opts := range sides {
		running.Go(func() {
			defer opts.partner.Leave()
			both[i], errs[i] = Run(ctx, s, opts)
		})
	}
	running.Wait()
	if errs[0] != nil && errs[1] != nil && errs[0].Error() == errs[1].Error() {
		return both, errs[0]
	}
	return both, errors.Join(errs[:]...)
}
