// Package explore runs invented scenarios, and shrinks those that fail.
package explore

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// Runner runs a scenario in virtual time, to its end. It returns nil for one that cannot be run.
type Runner func(scenarios.Scenario) *results.Result

// Finding is one way in which a check fails.
type Finding struct {
	Check results.CheckName
	// Seed is the first that found it, and Scenario what that seed's shrank to.
	Seed     uint64
	Scenario scenarios.Scenario
	Witness  results.Witness
}

// Outcome is what an exploration found.
type Outcome struct {
	Seeds, Failed int
	// Inconclusive lists the seeds whose runs decided nothing.
	Inconclusive []uint64
	Findings     []Finding
}

var particulars = regexp.MustCompile(`\S*\d\S*`)

// ways names each of a result's failures by its check and by its words without their figures.
func ways(r *results.Result) map[string]Finding {
	found := map[string]Finding{}
	if r == nil {
		return found
	}
	for _, c := range r.Summary.Checks {
		for i := len(c.Witnesses) - 1; i >= 0 && c.Verdict == results.Fail && !c.Allowed; i-- {
			w := c.Witnesses[i]
			found[string(c.Name)+particulars.ReplaceAllString(w.What, "")] = Finding{Check: c.Name, Witness: w}
		}
	}
	return found
}

// Explore tries seeds from first on, on all cores, until it has tried that many or ctx is done.
// Findings are shrunk whatever ctx says, which takes a few seconds.
func Explore(ctx context.Context, first uint64, seeds int, run Runner, progress func(done int)) (o Outcome) {
	var mu sync.Mutex
	var workers sync.WaitGroup
	found, next := map[string]Finding{}, 0
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for next < seeds && ctx.Err() == nil {
				seed := first + uint64(next)
				next++
				mu.Unlock()
				r := run(invent(seed))
				mu.Lock()
				o.count(seed, r, found)
				progress(o.Seeds)
			}
		})
	}
	workers.Wait()
	slices.Sort(o.Inconclusive)

	keys := slices.Sorted(maps.Keys(found))
	o.Findings = make([]Finding, len(keys))
	for i, key := range keys {
		workers.Go(func() { o.Findings[i] = minimise(found[key], key, run) })
	}
	workers.Wait()
	slices.SortStableFunc(o.Findings, func(a, b Finding) int { return cmp.Compare(a.Seed, b.Seed) })
	return o
}

func (o *Outcome) count(seed uint64, r *results.Result, found map[string]Finding) {
	if o.Seeds++; r == nil || r.Summary.Verdict == results.Inconclusive {
		o.Inconclusive = append(o.Inconclusive, seed)
	} else if r.Summary.Verdict == results.Fail {
		o.Failed++
	}
	for key, f := range ways(r) {
		if earlier, known := found[key]; !known || seed < earlier.Seed {
			f.Seed = seed
			found[key] = f
		}
	}
}

func minimise(f Finding, key string, run Runner) Finding {
	f.Scenario = shrink(invent(f.Seed), func(s scenarios.Scenario) bool {
		again, fails := ways(run(s))[key]
		if fails {
			f.Witness = again.Witness
		}
		return fails
	})
	return f
}
