// Package search finds the greatest load that a relay holds. It runs a scenario at one load after another, through package sim,
// and then makes the runs from which package fit works out what each kind of work costs.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/stack/child"
)

// Options are how a search is made.
type Options struct {
	// Run is how each trial is run. Its Out is the search's folder: the same search, if it was stopped there, is resumed.
	Run sim.Options
	// Vary is "devices", the default, "group-size" or "write-rate", which is in envelopes a minute from each writer.
	Vary string
	// Least and Most bound the load. Zero is the default.
	Least, Most float64
	// SkipCosts leaves out the runs that sizing and calibration need.
	SkipCosts bool
	// Report, if set, is told of each run as it ends.
	Report func(name string, t results.Trial)
}

// search is one call of Find.
type search struct {
	Options
	scenario scenarios.Scenario
	vary     dimension
	found    *results.Capacity
	// simulate is sim.Run, except in tests.
	simulate func(context.Context, scenarios.Scenario, sim.Options) (*results.Result, error)
	// watchSlowness is forecast.WatchSlowness, except in tests and in virtual time.
	watchSlowness func() (stop func() float64)
	// lock keeps other searches out of the folder.
	lock *flock.Flock
	// runs counts the runs that this call has completed, as against those that it found in the folder.
	runs int
	// slowed says that the scenario asked to be slowed, which the search ignores.
	slowed bool
	// sampleYield is the share of the forecast latency samples that trials have really given. Later trials are lengthened to make up for it.
	sampleYield float64
}

// Find makes a search, or resumes the one in its folder. capacity.Search says what it returns.
func Find(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Capacity, error) {
	return newSearch(s, opts).find(ctx)
}

func newSearch(s scenarios.Scenario, opts Options) *search {
	x := &search{Options: opts, scenario: withCriteria(s), simulate: sim.Run, watchSlowness: forecast.WatchSlowness, sampleYield: 1}
	// A trial that was slowed would show what the relay holds of a load that nobody has.
	x.scenario.Slow, x.slowed = 0, s.Slow > 1
	if opts.Run.Virtual {
		x.watchSlowness = steadySlowness(0)
	}
	x.lock = flock.New(opts.Run.Out, flock.SetFlag(os.O_RDONLY))
	return x
}

func (x *search) find(ctx context.Context) (*results.Capacity, error) {
	defer x.lock.Close()
	if err := x.prepare(); err != nil {
		return nil, fmt.Errorf("%w: %w", sim.ErrUsage, err)
	}
	if x.found.Finished && !x.lacksCostRuns() {
		return x.storedAnswer()
	}
	x.Run.Dashboard.Explain("searching", fmt.Sprintf("This is a search over %s, in which some trials are meant to fail.", x.vary.name))
	for _, earlier := range x.found.Parts() {
		x.Run.Dashboard.Amend(earlier.Name, func(p *results.CommandPart) { *p = earlier })
	}
	if err := x.recheck(ctx); err != nil {
		return nil, err
	}
	x.found.Finished = false
	err := x.tryLoads(ctx)
	if err == nil && x.wantsCosts() {
		err = x.findCosts(ctx)
	}
	if err != nil && x.runs == 0 {
		return nil, err
	}
	x.found.Finished = err == nil
	return x.found, errors.Join(err, x.save())
}

// prepare fills in the range, checks that both of its ends can be run, and opens the folder.
func (x *search) prepare() (err error) {
	x.vary, err = dimensionNamed(x.Vary)
	if err != nil {
		return err
	}
	most := x.vary.most
	switch {
	case x.vary.name == "group-size":
		most = min(most, float64(x.scenario.Population.Devices))
	case x.vary.isDevices() && x.Run.Virtual:
		most = 100_000
	case x.vary.isDevices():
		most = min(devicesInOneProcess(), 25_000)
	}
	if x.growsOneWorkspace() {
		most = min(most, float64(x.scenario.FullWorkspace()))
	}
	if x.vary.isDevices() && x.Run.Target.KeyFile != "" {
		most = min(most, x.roomWithKey())
	}
	x.Most = x.vary.round(cmp.Or(x.Most, max(most, x.Least)))
	x.Least = x.vary.round(cmp.Or(x.Least, min(x.vary.least, x.Most)))
	if x.Least <= 0 || x.Least > x.Most {
		return fmt.Errorf("the least load, %g, must be above zero and no more than the greatest, %g", x.Least, x.Most)
	}
	for _, load := range []float64{x.Least, x.Most} {
		s, err := x.scenarioAt(load)
		if err == nil {
			err = sim.Check(s, x.Run)
		}
		if err != nil {
			return fmt.Errorf("at %s: %w", x.vary.describe(load), err)
		}
	}
	return x.open()
}

func (x *search) growsOneWorkspace() bool {
	return x.vary.isDevices() && bool(x.scenario.Population.OneWorkspace)
}

// roomWithKey is how many devices fit beside the scenario's probes, when the founder's key puts them all in one workspace.
func (x *search) roomWithKey() float64 {
	p, err := plan.New(x.scenario)
	if err != nil {
		return wire.MaxDevices // the scenario is refused when it is checked
	}
	return float64(wire.MaxDevices - plan.Connections(p.Workspaces) + int(x.scenario.Population.Devices))
}

// devicesInOneProcess is how many sockets a process may open, less some for its other files.
func devicesInOneProcess() float64 { return float64(child.Descriptors() - 500) }

func (x *search) file() string { return filepath.Join(x.Run.Out, results.CapacityFile) }

func (x *search) save() error { return results.WriteJSON(x.file(), x.found) }

func (x *search) tryLoads(ctx context.Context) error {
	c := x.found
	for {
		x.conclude()
		load := next(c.Trials, x.Least, x.Most, x.vary)
		if load == 0 {
			return nil
		}
		// Saving comes first, so that a search which is killed in its first trial leaves a folder that can be resumed.
		if err := x.save(); err != nil {
			return err
		}
		t, err := x.trial(ctx, load)
		if err != nil {
			if len(c.Trials)+len(c.SetAside) == 0 {
				_ = os.Remove(x.file()) // there is nothing to resume
			}
			return err
		}
		// A load that twice could not be judged counts as one that did not hold, but only if a bottleneck explains it. Otherwise the search ends.
		_, retry := settle(c.Trials)
		if retry == load && t.Verdict == results.Inconclusive && t.Bottleneck == results.ByUnknown {
			return fmt.Errorf("at %s two trials were inconclusive, and load does not explain it: %s", x.vary.describe(load), t.Reason)
		}
		c.Trials = append(c.Trials, t)
	}
}

// conclude draws the answer from the trials so far.
func (x *search) conclude() {
	c, b := x.found, bracket(x.found.Trials)
	c.MaxLoad, c.MaxDevices, c.Confirmed, c.Notes = b.held, 0, b.times > 1, x.notes(b)
	if b.held > 0 {
		c.MaxDevices = int(x.vary.at(x.scenario, b.held).Population.Devices)
	}
	moved := drift(c.Trials)
	c.Low, c.High = x.vary.round(b.held/moved), 0
	switch {
	case b.broke != nil && b.broke.Bottleneck == results.ByConnectionCap:
		c.Low = b.held // a setting does not move with the machine
	case b.broke != nil && b.broke.Verdict == results.Fail:
		c.High = x.vary.round(b.broke.Load * moved)
	}
	switch {
	case b.broke != nil:
		// Only a trial that failed shows where the relay's limit is.
		c.AtLeast, c.Bottleneck = b.broke.Verdict != results.Fail, b.broke.Bottleneck
		c.Evidence = fmt.Sprintf("at %s, %s", x.vary.describe(b.broke.Load), b.broke.Evidence)
	case x.growsOneWorkspace() && b.held == float64(x.scenario.FullWorkspace()):
		c.AtLeast, c.Bottleneck = true, results.ByNothing
		c.Evidence = "a full workspace held, and " + x.scenario.WorkspaceLimit() + " are the relay's own limit for one"
	case x.vary.isDevices() && x.Run.Target.KeyFile != "" && b.held == x.roomWithKey():
		c.AtLeast, c.Bottleneck = true, results.ByNothing
		c.Evidence = "with --key all devices and probes are in one workspace; a full one held, " +
			"and 4,094 devices are the relay's own limit for it"
	case x.vary.isDevices() && !x.Run.Virtual && b.held >= devicesInOneProcess():
		c.AtLeast, c.Bottleneck = true, results.ByGenerator
		c.Evidence = fmt.Sprintf("a process may have %d file descriptors, and every load below that held", child.Descriptors())
	default:
		c.AtLeast, c.Bottleneck, c.Evidence = true, results.ByNothing, "no load that was tried broke anything"
	}
}

// notes say what was odd about the trials.
func (x *search) notes(b bounds) (notes []string) {
	c := x.found
	if x.slowed {
		notes = append(notes, "The scenario has `slow`, which the search left out: a relay's capacity is for the load at full speed.")
	}
	if b.held > 0 && b.broke != nil && b.broke.Load > precision*b.held && b.broke.Bottleneck != results.ByConnectionCap {
		notes = append(notes, fmt.Sprintf("The edge is narrowed to %.0f%%, not to 5%%.", 100*(b.broke.Load/b.held-1)))
	}
	if x.vary.isDevices() && !x.growsOneWorkspace() {
		notes = append(notes, "The search adds workspaces rather than growing one, and presence costs far more in one large workspace. "+
			"To grow one, add --set population.one_workspace=yes.")
	}
	if moved := drift(c.Trials); moved > notableDrift {
		notes = append(notes, fmt.Sprintf("Warning: this machine's speed moved by %.0f%% during the search, so its trials are not alike. "+
			"Search again, and plan on the lower answer.", 100*(moved-1)))
	}
	settled, _ := settle(c.Trials)
	if n := len(c.Trials) - len(settled); n > 0 {
		notes = append(notes, fmt.Sprintf("Inconclusive trials that decided nothing, since such a load is tried again: %d.", n))
	}
	overturned := 0
	for _, r := range records(c.Trials) {
		if r.failures > 0 && r.passes > r.failures {
			overturned++
		}
	}
	if overturned > 0 {
		notes = append(notes, fmt.Sprintf("Loads that failed once and held twice, and so count as holding: %d.", overturned))
	}
	longest := 0.0
	for _, t := range c.Trials {
		longest = max(longest, t.Seconds)
	}
	if longest > x.scenario.Duration.D().Seconds() {
		notes = append(notes, fmt.Sprintf(
			"Trials of light loads ran for up to %.0f s, to have enough samples for their percentiles.", longest))
	}
	if len(c.SetAside) > 0 {
		notes = append(notes, fmt.Sprintf(
			"The search was resumed, after testing whether the relay still behaved as before. Trials set aside: %d.", len(c.SetAside)))
	}
	return notes
}
