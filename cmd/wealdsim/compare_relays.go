package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wealdsim/internal/compare"
	"wealdsim/internal/terminal"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

const leastPairs, mostPairs = 6, 1000

var errPairsInterrupted = errors.New("interrupted before every pair had run")

var sideNames = [2]string{"base", "new"}

// promisesOf and pairOf name the parts of one side.
func promisesOf(side int) string { return "promises of " + sideNames[side] }
func pairOf(side, n int) string  { return fmt.Sprintf("pair %d: %s", n, sideNames[side]) }

// contest is the runs of two relays that are being compared.
type contest struct {
	gateFlags
	scenario scenarios.Scenario
	options  [2]sim.Options
	runs     [2]compare.Side
	bar      terminal.Progress
	// repeat is how many runs each side makes. If it is 0, they go on until the question is answered or the time limit is reached.
	repeat    int
	timeLimit scenarios.Duration
}

func (c *contest) keep(side int, dir string, r *results.Result) {
	c.bar.Clear()
	terminal.Repeat(os.Stderr, dir, r.Summary)
	c.runs[side] = append(c.runs[side], r)
}

func (c *contest) inTurns(ctx context.Context) (err error) {
	oneByOne := func(ctx context.Context, s scenarios.Scenario, sides [2]sim.Options) (both [2]*results.Result, err error) {
		for i := 0; i < len(sides) && ctx.Err() == nil; i++ {
			r, failure := sim.Attempt(ctx, s, sides[i])
			both[i], err = r, errors.Join(err, failure)
		}
		return both, err
	}
	for n := 1; n <= cmp.Or(c.repeat, leastPairs) && err == nil; n++ {
		err = c.playPair(ctx, n, oneByOne)
	}
	return err
}

func (c *contest) together(ctx context.Context) error {
	began := time.Now()
	for pairs := 1; ; pairs++ {
		if err := c.playPair(ctx, pairs, sim.Duet); err != nil {
			return err
		}
		ifOneMore := time.Since(began) * time.Duration(pairs+1) / time.Duration(pairs)
		timeIsUp := c.repeat == 0 && compare.Enough(pairs) && ifOneMore > c.timeLimit.D()
		if pairs == cmp.Or(c.repeat, mostPairs) || timeIsUp {
			return nil
		}
		if risk, due := compare.Look(pairs); due && c.repeat == 0 {
			early := c.Options
			early.Risk = risk
			soFar, err := compare.Compare(c.runs[0], c.runs[1], early)
			if err != nil || compare.Answered(soFar) {
				c.Options = early
				return err
			}
		}
	}
}

// player makes one run on each of two sides.
type player func(context.Context, scenarios.Scenario, [2]sim.Options) ([2]*results.Result, error)

// list names the parts that are sure to come.
func (c *contest) list(d *sim.Dashboard, promises bool) {
	d.Explain("comparing", "This is a comparison, so a failure that both builds share may not count.")
	if promises {
		d.Expect(promisesOf(0), promisesOf(1))
	}
	for n := 1; n <= cmp.Or(c.repeat, leastPairs); n++ {
		d.Expect(pairOf(0, n), pairOf(1, n))
	}
}

// playPair runs both relays once. They swap places each time, so that whatever starting first does to a relay, it does to both.
func (c *contest) playPair(ctx context.Context, n int, play player) error {
	if ctx.Err() != nil {
		return errPairsInterrupted
	}
	c.options[0].Dashboard.Expect(pairOf(0, n), pairOf(1, n))
	var options [2]sim.Options
	for place := range options {
		options[place] = c.options[(place+n)%2]
		options[place].Out, options[place].Part = filepath.Join(options[place].Out, results.RepeatName(n)), pairOf((place+n)%2, n)
	}
	both, err := play(ctx, c.scenario, options)
	switch {
	case ctx.Err() != nil:
		err = errPairsInterrupted
	case err == nil && n == 1 && both[0].Summary.NotMade && both[1].Summary.NotMade:
		err = fmt.Errorf("neither relay could be run: %s", strings.Join(slices.Compact(slices.Concat(both[1].Summary.Reasons, both[0].Summary.Reasons)), " "))
	}
	for side := 0; side < 2 && err == nil; side++ {
		c.keep(side, options[(side+n)%2].Out, both[(side+n)%2])
	}
	return err
}

func compareRelaysCommand() *cobra.Command {
	var scenario scenarioFlags
	var target targetFlags
	var out string
	var inTurns bool
	var conform promiseFlags
	c := contest{timeLimit: scenarios.Duration(160 * time.Second)}
	cmd := &cobra.Command{
		Use:   "compare-relays BASE_BIN NEW_BIN [SCENARIO|FILE]",
		Short: "Run two relay binaries side by side, and compare them",
		Long: `Run a scenario (life, unless one is named) against two wealdrelay binaries at the same time, so that a noisy machine
cancels out, and compare what each kind of work costs them.
It makes six pairs of runs, and more until every gated figure is decided or time is up.`,
		Example: "  wealdsim compare-relays ./wealdrelay-main ./wealdrelay-branch --out comparison",
		Args:    cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("repeat") && (c.repeat < 1 || c.repeat > mostPairs) {
				return usage(fmt.Errorf("--repeat must be from 1 to %d", mostPairs))
			}
			if c.scenario, err = scenario.load(args[2:], "life"); err != nil {
				return err
			}
			out = outDir(out, "compare-"+c.scenario.Name)
			shown := sim.Options{Out: out}
			done, err := showRuns(cmd, &shown, &c.bar)
			if err != nil {
				return err
			}
			defer func() { done(err) }()
			c.list(shown.Dashboard, conform.on)
			for i, name := range sideNames {
				target.RelayBin = args[i]
				c.options[i] = sim.Options{Out: filepath.Join(out, name), Progress: shown.Progress, Dashboard: shown.Dashboard}
				if c.options[i].Target, err = target.target(); err != nil {
					return err
				}
			}
			if strings.EqualFold(c.options[0].Target.Setting(c.scenario, "WEALD_RELAY_CALLS"), "off") && c.scenario.CallsAtOnce() == 0 && c.scenario.Calls != nil {
				c.scenario.Relay.Calls = new(scenarios.Switch(false)) // so that life leaves its calls out
			}
			if err := cmp.Or(compare.CheckGates(c.Gates), sim.Check(c.scenario, c.options[0]), sim.Check(c.scenario, c.options[1])); err != nil {
				return usage(err)
			}
			if err := results.Claim(out); err != nil {
				return usage(err)
			}
			if conform.on {
				conform.run(cmd, c.options, out)
			}
			play := c.together
			if inTurns || c.options[0].Target.DatabaseURL != "" { // two relays at once would share that database
				play = c.inTurns
			}
			var compared *results.Comparison
			if err = play(cmd.Context()); err == nil {
				if compared, err = compare.Compare(c.runs[0], c.runs[1], c.Options); err != nil {
					compared, err = nil, fmt.Errorf("%w: %w", sim.ErrUsage, err)
				}
			}
			conform.parts = shown.Dashboard.Parts()
			switch c.bar.Clear(); {
			case conform.on:
				return conform.report(compared, c.runs, out, err)
			case err != nil:
				return outcome(results.Inconclusive, err)
			}
			return presentComparison(compared, c.runs[0], c.runs[1], out, conform.parts...)
		},
	}
	scenario.add(cmd)
	target.addStarted(cmd)
	c.add(cmd)
	conform.add(cmd)
	addOut(cmd, &out)
	addDashboard(cmd)
	cmd.Flags().IntVar(&c.repeat, "repeat", 0, "run each binary exactly `N` times (default: until the question is answered; 6 in turns)")
	cmd.Flags().Var(unit(&c.timeLimit), "time-limit", "after six pairs, start none that would end later than this `time`")
	cmd.Flags().BoolVar(&inTurns, "in-turns", false, "run the binaries one after the other, for a load that does not fit twice")
	return cmd
}
