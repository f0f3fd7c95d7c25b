// Package capacity finds the greatest load that a relay holds, and says what machine to rent for a fleet.
package capacity

import (
	"context"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/model/size"
	"wealdsim/sim/internal/run/search"
)

type (
	// Options are how a search is made.
	Options = search.Options
	// Fleet is what a relay is to be sized for, where there is no scenario.
	Fleet = size.Fleet
	// Question is what is asked of a size, beside the fleet.
	Question = size.Question
	// Answer is a size. It can Write itself for a terminal, and Save itself into a folder.
	Answer = size.Answer
)

// Search finds the greatest load at which a scenario's checks and thresholds hold, and fits what the relay's work costs.
// If it is stopped, it returns what it has found so far, which is also in the folder.
// If it fails before it has completed a run, it returns only the error, whatever the folder holds.
func Search(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Capacity, error) {
	return search.Find(ctx, s, opts)
}

// SizeScenario works out what to rent for a scenario's population, from the costs that a search fitted. Its probes are left out.
func SizeScenario(from *results.Capacity, s scenarios.Scenario, q Question) (*Answer, error) {
	return size.Of(from, s, q)
}

// Prove runs the answer's fleet against the real relay that the options name, and returns the answer as that run corrects it.
// The verdict says whether the run could be used. If no run could be made, the answer is the one that was given.
func Prove(ctx context.Context, a *Answer, opts sim.Options) (*Answer, results.Verdict, error) {
	trial := a.Trial(size.ThisHost())
	opts.Target.CPUs, opts.Target.Settings = trial.CPUs, trial.Settings
	if err := sim.Check(trial.Scenario, opts); err != nil {
		return a, results.Inconclusive, err
	}
	if opts.Warn != nil {
		opts.Warn(trial.Plan())
	}
	r, err := sim.Run(ctx, trial.Scenario, opts)
	if r == nil {
		return a, results.Inconclusive, err
	}
	proved, verdict := a.Corrected(trial, r)
	return proved, verdict, err
}
