package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

func exploreCommand() *cobra.Command {
	var opts sim.Options
	var allowFail []string
	var out string
	var first uint64
	seeds, limit := scenarios.Count(1000), scenarios.Duration(time.Minute)
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Try many seeds with random faults in virtual time, and shrink what fails",
		Long: `Run many seeds in virtual time, on all cores, each with a small fleet and a timeline of faults invented from it.
The first failure of each kind is shrunk to a small scenario file that fails in the same way.`,
		Example: "  wealdsim explore\n  wealdsim explore --hub-profile wealdrelay --seeds 200",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			allowed, err := parseAllowances(allowFail)
			if err != nil {
				return err
			}
			named := out != ""
			out = outDir(out, "explore")
			if err := results.Claim(out); err != nil {
				return usage(err)
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), limit.D())
			defer cancel()
			var bar terminal.Progress
			opts.Progress = showProgress(&bar)
			found, err := sim.Explore(ctx, first, int(seeds), opts, allowed...)
			bar.Clear()
			if err != nil {
				return outcome(results.Inconclusive, err)
			}
			a, err := exploration(found, first, out, opts.Target.HubProfile)
			if cmd.Context().Err() != nil && a.Verdict == results.Pass {
				a.Verdict, a.Reasons = results.Inconclusive, []string{"It was interrupted."}
			}
			if !named && len(a.Blocks) == 0 {
				return outcome(a.Verdict, announce(a, "", err)) // nothing is worth a folder
			}
			return outcome(a.Verdict, announce(a, out, errors.Join(err, plots.Answer(out, a))))
		},
	}
	flags := cmd.Flags()
	flags.Var(unit(&seeds), "seeds", "try `N` seeds at most")
	flags.Uint64Var(&first, "seed", 1, "the first seed, as `N`")
	flags.Var(unit(&limit), "time-limit", "start no more seeds after this `time`")
	flags.StringVar(&opts.Target.HubProfile, "hub-profile", "reference", "the hub's rules, by `NAME`: reference or wealdrelay")
	addAllowFail(cmd, &allowFail)
	addOut(cmd, &out)
	return cmd
}

// exploration describes what was found, and saves the scenario of each finding into dir.
func exploration(found sim.Exploration, first uint64, dir, profile string) (a display.Answer, err error) {
	a = display.Answer{
		Name: "explore", Verdict: results.Pass, Modelled: true, Leads: true,
		Headline: fmt.Sprintf("%s seeds from %d, in virtual time: %s failed, and %s were inconclusive.",
			words.Count(found.Seeds), first, words.Count(found.Failed), words.Count(len(found.Inconclusive))),
	}
	if found.Failed > 0 {
		a.Verdict = results.Fail
	} else if len(found.Inconclusive)+found.Idle == found.Seeds {
		a.Verdict = results.Inconclusive
	}
	if found.Idle > 0 {
		a.About = []string{fmt.Sprintf("Seeds whose own faults left a check with nothing to judge: %s.", words.Count(found.Idle))}
	}
	save := func(name string, s scenarios.Scenario) (run string) {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(path, s.YAML(), 0o644))
		return "wealdsim run " + words.ShellWord(path)
	}
	for i, f := range found.Findings {
		run, b := save(fmt.Sprintf("%d-%s.yaml", i+1, f.Check), f.Scenario), display.Block{Title: string(f.Check), Prose: true}
		b.Add("what was seen", f.Witness.What)
		b.Add("found by", fmt.Sprintf("seed %d, shrunk to %d devices, %s and events: %d", f.Seed, f.Scenario.Population.Devices, f.Scenario.Duration, len(f.Scenario.Events)))
		b.Add("in virtual time", run+" --hub-profile "+profile+" --virtual")
		b.Add("on sockets", run+" --hub-profile "+profile)
		b.Add("on a real relay", run+" --relay-bin PATH")
		a.Blocks = append(a.Blocks, b)
	}
	for _, d := range found.Doubts {
		run := save(fmt.Sprintf("inconclusive-%d.yaml", d.Seed), d.Scenario)
		a.Blocks = append(a.Blocks, display.Block{
			Title: fmt.Sprintf("Seed %d was inconclusive", d.Seed), Lines: []string{d.Reason, run + " --hub-profile " + profile + " --virtual"},
		})
	}
	return a, err
}
