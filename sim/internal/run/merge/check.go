package merge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wealdsim/results"
)

// Check says why those results are not shards of one run.
func Check(shards []*results.Result) error {
	if len(shards) == 0 {
		return errors.New("no shard is given")
	}
	first, given := shards[0], map[int]bool{}
	for _, r := range shards {
		shard := r.Summary.Shard
		switch {
		case shard == nil:
			return errors.New("one of the results is a whole run, not one made with --shard")
		case shard.Part < 1 || shard.Part > shard.Of:
			return fmt.Errorf("one of the results calls itself shard %d of %d", shard.Part, shard.Of)
		case shard.Of != first.Summary.Shard.Of || !bytes.Equal(r.Scenario, first.Scenario):
			return errors.New("the shards are of different runs: their scenarios, seeds or numbers of shards differ")
		case given[shard.Part]:
			return fmt.Errorf("shard %d is given twice", shard.Part)
		}
		given[shard.Part] = true
		if err := sameSetup(first.Summary, r.Summary); err != nil {
			return err
		}
	}
	return nil
}

// sameSetup names the first difference in what two shards were run with. Their machines may differ.
func sameSetup(a, b results.Summary) error {
	type fact struct{ what, a, b string }
	facts := []fact{
		{"engines", a.Engine, b.Engine},
		{"targets", a.Target, b.Target},
		{"releases of wealdsim", a.Version, b.Version},
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(a.Setup)), slices.Sorted(maps.Keys(b.Setup))) {
		entry := func(s results.Summary) string { return key + ": " + cmp.Or(s.Setup[key], "none") }
		facts = append(facts, fact{"targets or settings", entry(a), entry(b)})
	}
	for _, f := range facts {
		if f.a != f.b {
			return fmt.Errorf("the shards are of different %s: shard %d has %.200q, and shard %d has %.200q",
				f.what, a.Shard.Part, f.a, b.Shard.Part, f.b)
		}
	}
	return nil
}
