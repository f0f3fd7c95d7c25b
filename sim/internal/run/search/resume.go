package search

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim"
)

// open picks up the search that is in the folder, or starts one if the folder is empty. It refuses any other search.
func (x *search) open() error {
	id, err := x.identify()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(x.Run.Out, 0o755); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	if free, err := x.lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock the output folder: %w", err)
	} else if !free {
		return fmt.Errorf("another search is running in %s; wait for it, or name another folder with --out", x.Run.Out)
	}
	if _, err := os.Stat(x.file()); err != nil {
		x.found = &results.Capacity{
			Format: results.Format, Scenario: x.scenario.Name, Started: time.Now().UTC().Truncate(time.Second),
			Identity: id, Search: id.whole(), Vary: x.vary.name, Unit: x.vary.unit,
			RelayCores: x.Run.Target.Cores(), Trials: []results.Trial{},
		}
		if x.Run.Virtual {
			x.found.Engine = results.VirtualEngine
		}
		return results.Claim(x.Run.Out)
	}
	x.found, err = results.OpenCapacity(x.Run.Out)
	if err != nil {
		return err
	}
	if len(x.found.Identity) == 0 {
		return x.refusal("a search by an earlier release, which did not record what relay it measured, so it cannot be resumed")
	}
	if differences := id.differences(x.found.Identity); len(differences) > 0 {
		return x.refusal("another search, which differs in its " + words.Plain(strings.Join(differences, ", ")))
	}
	return nil
}

// refusal says what the folder holds that rules out searching in it, and what to do instead.
func (x *search) refusal(holds string) error {
	return fmt.Errorf("%s holds %s; name another folder with --out, or see that search with `wealdsim report %s`",
		x.Run.Out, holds, words.ShellWord(x.Run.Out))
}

// storedAnswer answers a search that has already finished. That is allowed only if the relay is
// known to be the one that was measured, and the answer then says that it is not new.
func (x *search) storedAnswer() (*results.Capacity, error) {
	if !x.identityCoversRelay() {
		err := x.refusal("a finished search, which says nothing about the relay that is there now")
		return nil, fmt.Errorf("%w: %w", sim.ErrUsage, err)
	}
	x.found.Notes = append(x.found.Notes, fmt.Sprintf(
		"Nothing was measured now: this is the stored answer of the same search, begun at %s. To measure again, name another folder.",
		x.found.Started.Format("2006-01-02 15:04 UTC")))
	return x.found, nil
}

// recheck comes before resuming on a relay that may have been replaced since the search was stopped.
// It tries again the two loads that bound the answer, and starts the search afresh unless both end as they did.
func (x *search) recheck(ctx context.Context) error {
	if x.identityCoversRelay() {
		return nil
	}
	c, b := x.found, bracket(x.found.Trials)
	var earlier []results.Trial
	if b.held > 0 {
		earlier = append(earlier, results.Trial{Load: b.held, Verdict: results.Pass})
	}
	if b.broke != nil {
		earlier = append(earlier, *b.broke)
	}
	for _, then := range earlier {
		now, err := x.retrial(ctx, then.Load)
		if err != nil {
			return err
		}
		if now.Verdict == results.Inconclusive && then.Verdict != results.Inconclusive {
			return fmt.Errorf("at %s two trials were inconclusive, so the search was not resumed: %s",
				x.vary.describe(then.Load), now.Reason)
		}
		otherCap := then.Bottleneck == results.ByConnectionCap && now.Work.Connections != then.Work.Connections
		if now.Verdict != then.Verdict || otherCap {
			// The trial that has just been made is of the relay as it is now, so it becomes the first of the new search.
			c.SetAside = slices.Concat(c.SetAside[:len(c.SetAside)-1], c.Trials)
			c.Trials, c.CostRuns, c.Costs = []results.Trial{now}, nil, nil
			return nil
		}
	}
	return nil
}

// retrial tries a load again, and once more if that is inconclusive. Its trials go into SetAside, so the answer does not rest on them.
func (x *search) retrial(ctx context.Context, load float64) (t results.Trial, err error) {
	for range 2 {
		t, err = x.trial(ctx, load)
		if err != nil {
			return t, err
		}
		x.found.SetAside = append(x.found.SetAside, t)
		if t.Verdict != results.Inconclusive {
			break
		}
	}
	return t, nil
}

// checkIdentity refuses to go on if something that identifies the search, such as the relay's executable, has changed under it.
func (x *search) checkIdentity() error {
	id, err := x.identify()
	if err != nil {
		return err
	}
	if differences := id.differences(x.found.Identity); len(differences) > 0 {
		return fmt.Errorf("the search's %s changed while it ran, so its last run does not count", strings.Join(differences, ", "))
	}
	return nil
}
