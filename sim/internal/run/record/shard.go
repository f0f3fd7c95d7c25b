package record

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
)

// Narrow makes this the record of one shard, and returns that shard's workspaces. With no shard, it returns them all.
func (r *Record) Narrow(shard *results.Shard) []plan.Workspace {
	if shard == nil {
		return r.Plan.Workspaces
	}
	mine, s := plan.Part(r.Plan.Workspaces, shard.Part-1, shard.Of), r.Summary()
	s.Shard, s.Devices = shard, 0
	for _, w := range mine {
		if w.Probe == nil {
			s.Devices += w.Size
		}
	}
	r.Note(ShardNote(*shard))
	return mine
}

// ShardNote is what a shard says beside its verdict.
func ShardNote(shard results.Shard) string {
	return fmt.Sprintf("This is shard %d of %d. It can fail by itself, but only `wealdsim merge` says whether the whole run passed.",
		shard.Part, shard.Of)
}
