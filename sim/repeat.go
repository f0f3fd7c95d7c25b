package sim

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

const maxRepeats = 1000

// Repeat runs a scenario n times for each side, into subfolders of that side's Out, and returns the worst verdict.
// The sides take turns, and swap places each round, so that a machine which drifts favours none.
// each is told of every run as it ends. The verdict is empty if no run was made.
func Repeat(
	ctx context.Context, s scenarios.Scenario, n int, each func(dir string, r *results.Result) error, sides ...Options,
) (worst results.Verdict, err error) {
	if n < 1 || n > maxRepeats {
		return "", usageError{fmt.Errorf("--repeat must be from 1 to %d", maxRepeats)}
	}
	for _, opts := range sides {
		if opts.ExportAcks != "" {
			return "", usageError{errors.New("--export-acks is for one run, not for --repeat")}
		}
		p, _, err := prepare(s, opts)
		if err == nil {
			err = opts.reserve(false, slices.Repeat([]*plan.Plan{p}, n)...)
		}
		if err != nil {
			return "", err
		}
		if err := results.Claim(opts.Out); err != nil {
			return "", usageError{err}
		}
	}
	name := func(turn int) (side int, folder, part string) {
		round, side := turn/len(sides), turn%len(sides)
		if round%2 == 1 {
			side = len(sides) - 1 - side
		}
		if folder = results.RepeatName(round + 1); len(sides) == 1 {
			return side, folder, folder
		}
		return side, folder, filepath.Join(filepath.Base(sides[side].Out), folder)
	}
	for turn := range n * len(sides) {
		side, _, part := name(turn)
		sides[side].Dashboard.Expect(part)
	}
	for turn := 0; turn < n*len(sides) && err == nil; turn++ {
		side, folder, part := name(turn)
		opts := sides[side]
		opts.Out, opts.Part, opts.reserved = filepath.Join(opts.Out, folder), part, true
		var r *results.Result
		r, err = Run(ctx, s, opts)
		if r != nil {
			if v := r.Summary.Verdict; worst == "" || v == results.Fail || worst == results.Pass {
				worst = v
			}
			err = errors.Join(err, each(opts.Out, r))
		}
		if err == nil && ctx.Err() != nil {
			err = errors.New("interrupted before every repeat had run")
		}
	}
	if err != nil && worst == results.Pass {
		worst = results.Inconclusive
	}
	return worst, err
}
