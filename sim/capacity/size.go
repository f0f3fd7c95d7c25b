package capacity

import (
	"context"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/model/size"
)

type (
	// Fleet is what a relay is to be sized for, where there is no scenario.
	Fleet = size.Fleet
	// Question is what is asked of a size, beside the fleet.
	Question = size.Question
	// Answer is a size. It can Write itself for a terminal, and Save itself into a folder.
	Answer = size.Answer
)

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
