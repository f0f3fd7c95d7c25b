// Package explore runs invented scenarios, and shrinks those that fail.
package explore

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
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

// Doubt is one reason for which runs were inconclusive, with the first seed that gave it.
type Doubt struct {
	Reason   string
	Seed     uint64
	Scenario scenarios.Scenario
}

// Outcome is what an exploration found.
type Outcome struct {
	Seeds, Failed int
	// Idle counts the seeds whose own faults left one check with nothing to judge, and in which every other passed.
	Idle int
	// Inconclusive lists the seeds whose runs decided nothing.
	Inconclusive []uint64
	Doubts       []Doubt
	Findings     []Finding
}

var particulars = regexp.MustCompile(`\S*\d\S*`)

// gist removes every word that holds a digit, so that sentences which differ only in devices, times and counts are reported as one.
func gist(sentence string) string { return particulars.ReplaceAllString(sentence, "") }

// ways returns a result's distinct failures, keyed by their check and the gist of their witness.
func ways(r *results.Result) map[string]Finding {
	found := map[string]Finding{}
	if r == nil {
		return found
	}
	for _, c := range r.Summary.Checks {
		for i := len(c.Witnesses) - 1; i >= 0 && c.Verdict == results.Fail && !c.Allowed; i-- {
			w := c.Witnesses[i]
			found[string(c.Name)+gist(w.What)] = Finding{Check: c.Name, Witness: w}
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
	slices.SortFunc(o.Doubts, func(a, b Doubt) int { return cmp.Compare(a.Seed, b.Seed) })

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
	o.Seeds++
	switch {
	case r == nil:
		o.doubt(seed, "The scenario could not be run.")
	case r.Summary.Verdict == results.Inconclusive && !slices.ContainsFunc(r.Summary.Why, inDoubt):
		o.Idle++
	case r.Summary.Verdict == results.Inconclusive:
		o.doubt(seed, strings.Join(r.Summary.Reasons, " "))
	case r.Summary.Verdict == results.Fail:
		o.Failed++
	}
	for key, f := range ways(r) {
		if earlier, known := found[key]; !known || seed < earlier.Seed {
			f.Seed = seed
			found[key] = f
		}
	}
}

// inDoubt reports whether a reason says more than that the run gave a required check no occasion.
func inDoubt(r results.Reason) bool {
	return r.Check == "" || (r.Kind != results.CheckNotExercised && r.Kind != results.TooFewSamples)
}

func (o *Outcome) doubt(seed uint64, reason string) {
	o.Inconclusive = append(o.Inconclusive, seed)
	i := slices.IndexFunc(o.Doubts, func(d Doubt) bool { return gist(d.Reason) == gist(reason) })
	switch {
	case i < 0:
		o.Doubts = append(o.Doubts, Doubt{reason, seed, invent(seed)})
	case seed < o.Doubts[i].Seed:
		o.Doubts[i] = Doubt{reason, seed, invent(seed)}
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
