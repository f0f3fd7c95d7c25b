package sim

import (
	"slices"
	"testing"

	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
)

func TestARestorePutsBackTheNewestBackupAndMayOutlastTheLoad(t *testing.T) {
	t.Parallel()
	var backedUp, startedWith []uint64
	spy := func(cfg *virtual.Config) {
		head := func() uint64 { return cfg.Hub.Store.Head(virtual.Secret(cfg.Plan.Scenario.Seed).Group(0, 0)) }
		backUp := cfg.BackUp
		cfg.BackUp = func() func() { backedUp = append(backedUp, head()); return backUp() }
		cfg.Start = func(h *relay.Hub) relay.Rules { startedWith = append(startedWith, head()); return h }
	}
	r := runText(t, Options{Virtual: true, tamper: spy}, "{duration: 20s, drain: 1s, population: {devices: 6}, writers: {share: 50%, rate: 2/s}, "+
		"events: [{at: 4s, do: back-up}, {at: 8s, do: back-up}, {at: 15s, for: 5s, do: restore}]}")
	if len(backedUp) != 2 || backedUp[0] >= backedUp[1] || !slices.Equal(startedWith, []uint64{0, backedUp[1]}) {
		t.Errorf("the backups held %v envelopes, and the hub started with %v", backedUp, startedWith)
	}
	if seen := r.Summary.Restarts; len(seen) != 1 || seen[0].Back != 6 || *seen[0].Outage < 5 {
		t.Errorf("the devices saw %v", seen)
	}
}
