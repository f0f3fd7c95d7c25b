// Package merge adds up the shards of one run.
package merge

import (
	"bytes"
	"errors"
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/record"
)

// Into adds shards that have passed Check to an empty record, and judges the whole.
func Into(rec *record.Record, shards []*results.Result) {
	first, s := shards[0], rec.Plan.Scenario
	rec.Begin(0)
	whole := rec.Summary()
	whole.Started, whole.Target, whole.Machine = first.Summary.Started, first.Summary.Target, first.Summary.Machine
	var sum results.Measurements
	cutShort := ""
	for _, r := range shards {
		sum.Add(r.Measurements)
		for _, point := range r.Series.Points {
			rec.Emit(point)
		}
		whole.Generator.Add(r.Summary.Generator)
		whole.Relay, whole.Database = addUsage(whole.Relay, r.Summary.Relay), addUsage(whole.Database, r.Summary.Database)
		if r.Summary.Partial {
			cutShort = fmt.Sprintf("Shard %d did not reach its end.", r.Summary.Shard.Part)
		}
		if apart := r.Summary.Started.Sub(first.Summary.Started).Abs(); apart > s.Duration.D()/4 {
			rec.Note("The shards started at different times, so a relay that they shared did not have the whole load at once.")
		}
	}
	if of := first.Summary.Shard.Of; len(shards) < of {
		cutShort = fmt.Sprintf("Only %d of the %d shards were given.", len(shards), of)
	}
	rec.Save(sum, cutShort)
}

func addUsage(sum, u *results.Usage) *results.Usage {
	if u == nil {
		return sum
	}
	if sum == nil {
		sum = &results.Usage{}
	}
	sum.Add(*u)
	return sum
}

func Check(shards []*results.Result) error {
	if len(shards) == 0 {
		return errors.New("no shard is given")
	}
	given := map[int]bool{}
	for _, r := range shards {
		switch shard := r.Summary.Shard; {
		case shard == nil:
			return errors.New("one of the results is a whole run, not one made with --shard")
		case shard.Of != shards[0].Summary.Shard.Of || !bytes.Equal(r.Scenario, shards[0].Scenario):
			return errors.New("the shards are of different runs: their scenarios, seeds or numbers of shards differ")
		case given[shard.Part]:
			return fmt.Errorf("shard %d is given twice", shard.Part)
		default:
			given[shard.Part] = true
		}
	}
	return nil
}
