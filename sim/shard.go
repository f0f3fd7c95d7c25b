package sim

import (
	"bytes"
	"errors"
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/plan"
)

// shardOf returns the workspaces that a run has, and marks its record if they are not all.
func shardOf(rec *record, shard *results.Shard) []plan.Workspace {
	if shard == nil {
		return rec.plan.Workspaces
	}
	mine, s := plan.Part(rec.plan.Workspaces, shard.Part-1, shard.Of), &rec.result.Summary
	s.Shard, s.Devices = shard, 0
	for _, w := range mine {
		if w.Rig == nil {
			s.Devices += w.Size
		}
	}
	rec.note(fmt.Sprintf("This is shard %d of %d. It can fail by itself, but only `wealdsim merge` says whether the whole run passed.", shard.Part, shard.Of))
	return mine
}

// Merge adds up the shards of one run, judges the whole and writes it to out. With a shard missing, it is partial.
func Merge(shards []*results.Result, out string) (*results.Result, error) {
	if err := checkShards(shards); err != nil {
		return nil, usageError{err}
	}
	first := shards[0]
	s, err := scenarios.Parse("a shard's scenario.yaml", first.Scenario)
	if err != nil {
		return nil, usageError{err}
	}
	rec, err := open(s, Options{Virtual: true, Out: out}) // nothing is run, so no target has to fit
	if err != nil {
		return nil, err
	}
	rec.begin(0)
	whole := &rec.result.Summary
	whole.Started, whole.Target, whole.Machine = first.Summary.Started, first.Summary.Target, first.Summary.Machine
	var sum results.Measurements
	cutShort := ""
	for _, r := range shards {
		sum.Add(r.Measurements)
		for _, point := range r.Series.Points {
			rec.emit(point)
		}
		whole.Generator.Add(r.Summary.Generator)
		whole.Relay, whole.Database = addUsage(whole.Relay, r.Summary.Relay), addUsage(whole.Database, r.Summary.Database)
		if r.Summary.Partial {
			cutShort = fmt.Sprintf("Shard %d did not reach its end.", r.Summary.Shard.Part)
		}
		if apart := r.Summary.Started.Sub(first.Summary.Started).Abs(); apart > s.Duration.D()/4 {
			rec.note("The shards started at different times, so a relay that they shared did not have the whole load at once.")
		}
	}
	if of := first.Summary.Shard.Of; len(shards) < of {
		cutShort = fmt.Sprintf("Only %d of the %d shards were given.", len(shards), of)
	}
	rec.save(sum, cutShort)
	return rec.close(nil)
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

func checkShards(shards []*results.Result) error {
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
