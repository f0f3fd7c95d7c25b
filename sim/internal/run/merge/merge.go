// Package merge adds up the shards of one run.
package merge

import (
	"fmt"
	"maps"

	"wealdsim/results"
	"wealdsim/sim/internal/run/record"
)

// Into adds shards that have passed Check to an empty record, and judges the whole.
func Into(rec *record.Record, shards []*results.Result) {
	first, whole := shards[0].Summary, rec.Summary()
	whole.Started, whole.Engine, whole.Machine = first.Started, first.Engine, first.Machine
	whole.Target, whole.Setup = first.Target, first.Setup
	rec.Begin(0)
	leftOut := addUp(rec, shards)

	var sum results.Measurements
	var cutShort *results.Reason
	for i, r := range shards {
		sum.Add(r.Measurements)
		for _, point := range r.Series.Points {
			point.Gauges = maps.Clone(point.Gauges)
			for _, g := range leftOut[i] {
				delete(point.Gauges, g)
			}
			rec.Emit(point)
		}
		for _, note := range r.Summary.Notes {
			if note != record.ShardNote(*r.Summary.Shard) {
				rec.Note(note)
			}
		}
		if r.Summary.Partial {
			cutShort = &results.Reason{Kind: results.Untested, Text: fmt.Sprintf("Shard %d did not reach its end.", r.Summary.Shard.Part)}
		}
	}
	sum.BusyHost = busyHost(shards, rec.Plan.Scenario.Duration.D())
	if _, furthest := startsApart(shards); furthest > rec.Plan.Scenario.Duration.D()/4 {
		rec.Note("The shards started at different times, so a relay that they shared did not have the whole load at once.")
	}
	if len(shards) < first.Shard.Of {
		cutShort = &results.Reason{Kind: results.Untested, Text: fmt.Sprintf("Only %d of the %d shards were given.", len(shards), first.Shard.Of)}
	}
	rec.Save(sum, cutShort)
}
