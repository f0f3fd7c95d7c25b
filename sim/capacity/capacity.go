// Package capacity finds the greatest load that a relay holds, fits what its work costs, and sizes a machine from that.
package capacity

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/child"
)

// Options are how a search is made.
type Options struct {
	// Run is how each trial is run. Its Out is the search's folder: a search that was stopped there is resumed.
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

type search struct {
	Options
	scenario scenarios.Scenario
	vary     dimension
	found    *results.Capacity
}

// Search finds the greatest load at which a scenario's checks and thresholds hold.
// If it is stopped, it returns what it has found so far, which is also in the folder.
func Search(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Capacity, error) {
	x := &search{Options: opts, scenario: withCriteria(s)}
	if err := x.prepare(); err != nil {
		return nil, fmt.Errorf("%w: %w", sim.ErrUsage, err)
	}
	err := x.tryLoads(ctx)
	if err == nil && !x.SkipCosts && !x.Run.Virtual && x.found.MaxLoad > 0 {
		err = x.findCosts(ctx)
	}
	if len(x.found.Trials) == 0 {
		return nil, err
	}
	x.found.Finished = err == nil
	return x.found, errors.Join(err, x.save())
}

func (x *search) prepare() (err error) {
	if x.vary, err = dimensionNamed(x.Vary); err != nil {
		return err
	}
	most := x.vary.most
	switch {
	case x.vary.name == "group-size":
		most = min(most, float64(x.scenario.Population.Devices))
	case x.vary.isDevices() && x.Run.Virtual:
		most = 100_000
	case x.vary.isDevices():
		most = float64(min(child.Descriptors()-500, 25_000))
	}
	x.Most = x.vary.round(cmp.Or(x.Most, max(most, x.Least)))
	x.Least = x.vary.round(cmp.Or(x.Least, min(x.vary.least, x.Most)))
	if x.Least <= 0 || x.Least > x.Most {
		return fmt.Errorf("the least load, %g, must be above zero and no more than the greatest, %g", x.Least, x.Most)
	}
	for _, load := range []float64{x.Least, x.Most} {
		if err := sim.Check(x.vary.at(x.scenario, load), x.Run); err != nil {
			return fmt.Errorf("at %s: %w", x.vary.describe(load), err)
		}
	}
	return x.resume()
}

// resume picks up the search that is in the folder, or starts one if it is empty.
func (x *search) resume() (err error) {
	t := x.Run.Target
	what := fmt.Sprint(string(x.scenario.YAML()), x.vary.name, x.Least, x.Most, x.Run.Virtual, x.Run.Calibration, x.Run.Cores,
		len(t.URLs), t.RelayBin, t.HubProfile, t.Hubs, t.CPUs, t.Limits(x.scenario))
	id := fmt.Sprintf("%.8x", sha256.Sum256([]byte(what)))
	if _, err := os.Stat(filepath.Join(x.Run.Out, results.CapacityFile)); err != nil {
		x.found = &results.Capacity{
			Format: results.Format, Scenario: x.scenario.Name, Started: time.Now().UTC().Truncate(time.Second),
			Search: id, Vary: x.vary.name, Unit: x.vary.unit, RelayCores: t.Cores(), Trials: []results.Trial{},
		}
		return results.Claim(x.Run.Out)
	}
	if x.found, err = results.OpenCapacity(x.Run.Out); err == nil && x.found.Search != id {
		return fmt.Errorf("%s holds another search, with a different scenario, range or target; name another folder with --out", x.Run.Out)
	}
	return err
}

func (x *search) save() error {
	return results.WriteJSON(filepath.Join(x.Run.Out, results.CapacityFile), x.found)
}

func (x *search) tryLoads(ctx context.Context) error {
	for {
		load := next(x.found.Trials, x.Least, x.Most, x.vary)
		if x.conclude(); load == 0 {
			return nil
		}
		if err := x.save(); err != nil {
			return err
		}
		t, _, err := x.run(ctx, fmt.Sprintf("trial-%02d", len(x.found.Trials)+1), x.vary.at(x.scenario, load), load)
		if err != nil {
			if len(x.found.Trials) == 0 {
				_ = os.Remove(filepath.Join(x.Run.Out, results.CapacityFile)) // there is nothing to resume
			}
			return err
		}
		x.found.Trials = append(x.found.Trials, t)
	}
}

func (x *search) conclude() {
	c, b := x.found, bracket(x.found.Trials)
	c.MaxLoad, c.MaxDevices, c.Confirmed, c.Notes = b.held, 0, b.times > 1, nil
	if b.held > 0 {
		c.MaxDevices = int(x.vary.at(x.scenario, b.held).Population.Devices)
	}
	if b.broke == nil {
		c.AtLeast, c.Bottleneck, c.Evidence = true, results.ByNothing, "no load that was tried broke anything"
		if x.vary.isDevices() && !x.Run.Virtual && b.held >= float64(child.Descriptors()-500) {
			c.Bottleneck, c.Evidence = results.ByGenerator, fmt.Sprintf("a process may have %d file descriptors, and every load below that held", child.Descriptors())
		}
		return
	}
	c.AtLeast, c.Bottleneck = b.broke.Bottleneck == results.ByGenerator, b.broke.Bottleneck
	c.Evidence = fmt.Sprintf("at %s, %s", x.vary.describe(b.broke.Load), b.broke.Evidence)
	if gap := b.broke.Load/b.held - 1; b.held > 0 && gap > precision-1 && c.Bottleneck != results.ByConnectionCap {
		c.Notes = append(c.Notes, fmt.Sprintf("The edge is narrowed to %.0f%%, not to 5%%.", 100*gap))
	}
}
