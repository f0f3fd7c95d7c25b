package sim

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// restarted has two workspaces of two groups, each with a history of 1,000 envelopes.
	restarted = "{duration: 12s, population: {devices: 8, workspace_size: 4, groups: 2, history: 1000}, " +
		"writers: {share: 50%, rate: 2/s}, events: [{at: 8s, do: restart-relay}]}"
	// restartedYoung has no history, and writes about 400 envelopes before the restart.
	restartedYoung = "{duration: 12s, population: {devices: 4}, writers: {share: 50%, rate: 25/s}, events: [{at: 8s, do: kill-relay}]}"
	// outgrown writes 600 envelopes, which push as many old ones out of the window of reconciliation.
	outgrown = "{duration: 12s, population: {devices: 4, history: 100000}, writers: {share: 50%, rate: 25/s, size: 200}, " +
		"events: [{at: 8s, do: restart-relay}]}"
	// longLived holds the seqs from 300,001 to 600,000, which is three times what reconciliation sees.
	longLived = "{duration: 12s, age: 14d, retention: 7d, population: {devices: 4}, writers: {share: 100%, rate: 25/min, size: 140}, " +
		"commits: {rate: 0.1/h}, events: [{at: 8s, do: restart-relay}]}"
	restartedWithCommits = "{duration: 12s, population: {devices: 4}, writers: {share: 0%}, commits: {rate: 1/s, history: 5}, " +
		"events: [{at: 8s, do: restart-relay}]}"
)

var brokenInStorage = []brokenHub{
	{"a restart deletes the history", results.HistoryIsKept, restarted, damages(deleted, 1, 1000)},
	{"a restart deletes the oldest envelope", results.HistoryIsKept, restarted, damages(deleted, 1, 1)},
	{"a restart deletes the newest of the history", results.HistoryIsKept, restarted, damages(deleted, 1000, 1000)},
	{"a restart deletes a stretch in the middle", results.HistoryIsKept, restarted, damages(deleted, 300, 700)},
	{"a restart deletes one row of the last group", results.HistoryIsKept, restarted, func(cfg *virtual.Config) {
		last := virtual.Secret(cfg.Plan.Scenario.Seed).Group(1, 1)
		damagesWhere(deleted, func(group wire.ID, seq uint64) bool { return group == last && seq == 500 })(cfg)
	}},
	{"a restart loses the oldest body", results.HistoryIsKept, restarted, damages(emptied, 1, 1)},
	{"a restart loses a body in the middle", results.HistoryIsKept, restarted, damages(emptied, 500, 500)},
	{"a restart alters an old body", results.HistoryIsKept, restarted, damages(altered, 500, 500)},
	{"a restart swaps the seqs of two old envelopes", results.HistoryIsKept, restarted, damages(swapped, 500, 501)},
	{"a restart deletes one of the run's first envelopes", results.HistoryIsKept, restartedYoung, damages(deleted, 5, 5)},
	{"a restart loses the bodies of the run's latest envelopes", results.HistoryIsKept, restartedYoung, damages(emptied, 390, 395)},
	{"a restart deletes the oldest envelope, which reconciliation no longer sees", results.HistoryIsKept, outgrown, damages(deleted, 1, 1)},
	{"a restart deletes another that reconciliation no longer sees", results.HistoryIsKept, outgrown, damages(deleted, 300, 300)},
	{"a restart deletes the oldest envelope that retention kept", results.HistoryIsKept, longLived, damages(deleted, 300_001, 300_001)},
	{"a restart deletes a fiftieth of a long history, far back", results.HistoryIsKept, longLived, damages(deleted, 400_000, 406_000)},
	{"a restart deletes all that reconciliation no longer sees", results.HistoryIsKept, longLived, damages(deleted, 300_001, 500_000)},
	{"a restart deletes one recent row of a long history", results.HistoryIsKept, longLived, damages(deleted, 555_555, 555_555)},
	{"a restart loses the oldest commit", results.HistoryIsKept, restartedWithCommits, damages(deleted, 1, 1)},
	{"a restart loses a commit of the run", results.HistoryIsKept, restartedWithCommits, damages(deleted, 7, 7)},
}

// damage is what becomes of an envelope in a damaged store.
type damage int

const (
	deleted damage = iota
	emptied        // its hash is still listed
	altered        // in its body alone
	swapped        // an even seq with the odd one after it
)

// damaged is a store in which some envelopes have come to harm. It holds commits too, from seq 1 on.
type damaged struct {
	relay.Store
	how damage
	hit func(group wire.ID, seq uint64) bool
}

// damages harms those seqs of every group, inclusive, when the hub is restarted.
func damages(how damage, from, to uint64) func(*virtual.Config) {
	return damagesWhere(how, func(_ wire.ID, seq uint64) bool { return seq >= from && seq <= to })
}

func damagesWhere(how damage, hit func(group wire.ID, seq uint64) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		starts := 0
		cfg.Hub.Store = damaged{cfg.Hub.Store, how, func(group wire.ID, seq uint64) bool { return starts > 1 && hit(group, seq) }}
		cfg.Start = func(h *relay.Hub) relay.Rules {
			starts++
			return h
		}
	}
}

// origin is the seq under which the store really has what it gives out under that one.
func (d damaged) origin(group wire.ID, seq uint64) uint64 {
	if d.how == swapped && d.hit(group, seq) {
		return seq ^ 1
	}
	return seq
}

func (d damaged) Seq(group, hash wire.ID) uint64 { return d.origin(group, d.Store.Seq(group, hash)) }

func (d damaged) Items(group wire.ID, lower, upper uint64) wire.Items {
	items := slices.Clone(d.Store.Items(group, lower, upper))
	for i, item := range items {
		if from := d.origin(group, item.Seq); from != item.Seq {
			e, _ := wire.ViewPush(d.Store.Frame(group, from))
			items[i].Hash = e.Hash
		}
	}
	return slices.DeleteFunc(items, func(item wire.Item) bool { return d.how == deleted && d.hit(group, item.Seq) })
}

func (d damaged) Frame(group wire.ID, seq uint64) []byte {
	frame := d.Store.Frame(group, d.origin(group, seq))
	switch {
	case frame == nil || !d.hit(group, seq):
		return frame
	case d.how == altered:
		return flipped(frame)
	case d.how == swapped:
		e, _ := wire.ViewPush(frame)
		e.Seq = seq
		return e.PushFrame()
	}
	return nil
}
