package sim

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/merge"
	"wealdsim/sim/internal/run/record"
)

// Merge adds up the shards of one run, judges the whole and writes it to out. With a shard missing, it is partial.
// Shards that differ in scenario, target, settings or release are refused with ErrUsage.
func Merge(shards []*results.Result, out string) (*results.Result, error) {
	if err := merge.Check(shards); err != nil {
		return nil, usageError{err}
	}
	s, err := scenarios.Parse("a shard's scenario.yaml", shards[0].Scenario)
	if err != nil {
		return nil, usageError{err}
	}
	p, err := plan.New(s)
	if err != nil {
		return nil, usageError{err}
	}
	rec, err := openRecord(p, record.Outputs{Folder: out})
	if err != nil {
		return nil, err
	}
	merge.Into(rec, shards)
	return rec.Close(nil)
}
