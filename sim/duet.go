package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/run/conduct"
)

// Attempt is Run for a caller to whom a relay that hangs, crashes or never starts is a finding. Such a run
// is returned as its result, with no error. One whose load never began is read back from Out, so it needs that folder.
func Attempt(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Result, error) {
	r, err := Run(ctx, s, opts)
	if err == nil || errors.Is(err, ErrUsage) {
		return r, err
	}
	if r == nil && opts.Out != "" {
		if stored, missing := results.Open(opts.Out); missing == nil && stored.Summary.NotMade {
			r = stored
		}
	}
	if r != nil && r.Summary.Verdict != results.Pass {
		return r, nil
	}
	return r, err
}

// Duet runs a scenario on two targets at the same time and on one schedule, so that whatever the machine does befalls both alike.
// The two results name the same Pair. Each is as Attempt gives it. The generator's own CPU and memory in each are those of both.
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
			both[i], errs[i] = Attempt(ctx, s, opts)
		})
	}
	running.Wait()
	if errs[0] != nil && errs[1] != nil && errs[0].Error() == errs[1].Error() {
		return both, errs[0]
	}
	return both, errors.Join(errs[:]...)
}
