// Package kinds lists the kinds of traffic. A device offers each frame to them in this order, so the most frequent comes first.
package kinds

import (
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/attestations"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/compaction"
	"wealdsim/sim/internal/load/traffic/cursors"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/load/traffic/membership"
)

// All returns every kind.
func All() []traffic.Kind {
	return []traffic.Kind{
		membership.Kind, // first, to take a removed device's beat before beats does; few workspaces have it, so that costs little
		beats.Kind,
		envelopes.Kind,
		calls.Kind,
		commits.Kind,
		cursors.Kind,
		compaction.Kind, // ahead of files, whose rule takes every other BLOB
		files.Kind,
		attestations.Kind,
		envelopes.Restores,
	}
}

// Hub returns a hub that carries every kind.
func Hub(cfg relay.Config) *relay.Hub {
	if cfg.Files == nil {
		cfg.Files = files.NewMemory()
	}
	for _, kind := range All() {
		if kind.Rule != nil {
			cfg.Traffic = append(cfg.Traffic, kind.Rule)
		}
	}
	return relay.New(cfg)
}
