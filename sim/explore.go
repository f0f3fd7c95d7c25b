package sim

import (
	"context"
	"errors"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/run/conduct"
	"wealdsim/sim/internal/run/explore"
)

// Exploration is what Explore found.
type Exploration = explore.Outcome

// Explore runs that many seeds from first on in virtual time, each with a fleet and a timeline of faults
// invented from it, and shrinks the first failure of each kind. It tries no more seeds once ctx is done.
func Explore(ctx context.Context, first uint64, seeds int, opts Options, allowFail ...results.CheckName) (Exploration, error) {
	report := conduct.Reporter(opts.Progress)
	opts.Virtual, opts.Out, opts.Progress, opts.totalsOnly = true, "", nil, true
	s, _ := scenarios.Load("smoke")
	if seeds < 1 {
		return Exploration{}, usageError{errors.New("--seeds must be 1 or more")}
	}
	if err := Check(s, opts); err != nil {
		return Exploration{}, err
	}
	return explore.Explore(ctx, first, seeds, func(s scenarios.Scenario) *results.Result {
		s.AllowFail = allowFail
		r, _ := Run(context.Background(), s, opts) // shrinking tries scenarios that cannot be run
		return r
	}, func(done int) { report.Stage(Exploring, done, seeds) }), nil
}
