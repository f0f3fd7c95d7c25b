package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// restoredAt takes a seed, and the seconds at which the backup and the restore begin.
const restoredAt = `{seed: %d, duration: 14s, population: {devices: 6, groups: 2, history: 40}, beats: {every: 3s}, writers: {share: 100%%, rate: 1/s},
	commits: {rate: 1/s, history: 2}, events: [{at: %ds, do: back-up}, {at: %ds, do: restore}]}`

var restored = fmt.Sprintf(restoredAt, 1, 3, 8)

// restoredHub is a hub that knows what it had before its restore.
type restoredHub struct {
	relay.Store
	restored bool
	// was holds the seq of each envelope that it stored before the restore, and by the connection that sent each since.
	was map[wire.ID]uint64
	by  map[wire.ID]*relay.Conn
	// spared is how many of the envelopes that come again are treated well, before one is harmed. harmed is that one.
	spared int
	harmed *wire.ID
	harm   restoreHarm
}

// restoreHarm is what a hub does to one envelope that a device sends again. Any part may be nil.
type restoreHarm struct {
	// store takes the place of storing it, and out sees each frame on its way to a device.
	store func(h *restoredHub, w *relay.Write) (stored bool)
	out   func(h *restoredHub, c *relay.Conn, f wire.Frame) wire.Frame
}

func (h *restoredHub) Append(writes []*relay.Write) error {
	w := writes[0]
	hash := w.Envelope.Hash
	if _, again := h.was[hash]; again && h.restored && h.by[hash] == nil && w.Envelope.Enc == 1 && len(w.Envelope.CT) == 512 {
		if h.by[hash], h.spared = w.From, h.spared-1; h.spared == -1 {
			h.harmed = &hash
		}
	}
	if h.harm.store != nil && h.restored && h.harm.store(h, w) {
		return nil
	}
	err := h.Store.Append(writes)
	if !h.restored {
		h.was[hash] = w.Envelope.Seq
	}
	return err
}

func (h *restoredHub) hits(hash wire.ID) bool { return h.harmed != nil && *h.harmed == hash }

func harmsInRestore(harm restoreHarm, spared int) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		h, backUp := &restoredHub{Store: cfg.Hub.Store, was: map[wire.ID]uint64{}, by: map[wire.ID]*relay.Conn{}, spared: spared, harm: harm}, cfg.BackUp
		cfg.Hub.Store, cfg.BackUp = h, func() func() {
			restore := backUp()
			return func() { restore(); h.restored = true }
		}
		if harm.out != nil {
			onOutput(func() output { return func(c *relay.Conn, f wire.Frame) wire.Frame { return harm.out(h, c, f) } })(cfg)
		}
	}
}

var restoreHarms = map[string]restoreHarm{
	"is acknowledged from a cache that outlasted the restore, and not stored": {store: func(h *restoredHub, w *relay.Write) bool {
		w.Envelope.Seq = h.was[w.Envelope.Hash]
		return h.hits(w.Envelope.Hash)
	}},
	"takes the seq of the envelope before it": {store: func(h *restoredHub, w *relay.Write) bool {
		if h.hits(w.Envelope.Hash) {
			w.Number(h.Head(w.Envelope.Group))
		}
		return h.hits(w.Envelope.Hash)
	}},
	"is refused as a replay": {out: func(h *restoredHub, _ *relay.Conn, f wire.Frame) wire.Frame {
		if ack, ok := f.(wire.SendAck); ok && h.hits(ack.Hash) {
			return wire.Malformed
		}
		return f
	}},
	"is stored, and served to nobody": {out: func(h *restoredHub, _ *relay.Conn, f wire.Frame) wire.Frame {
		if e, ok := wire.ViewPush(wire.Encode(f)); ok && h.hits(e.Hash) {
			return nil
		}
		return f
	}},
}

var brokenInRestoring = func() (hubs []brokenHub) {
	for _, name := range slices.Sorted(maps.Keys(restoreHarms)) {
		hubs = append(hubs, brokenHub{"an envelope that is sent again after a restore " + name, results.RestoreHeals, restored, harmsInRestore(restoreHarms[name], 0)})
	}
	return append(hubs,
		brokenHub{"a restored hub stores an envelope again for each device that sends it", results.RestoreHeals, restored, harmsInRestore(restoreHarm{
			out: func(h *restoredHub, c *relay.Conn, f wire.Frame) wire.Frame {
				if ack, ok := f.(wire.SendAck); ok && h.by[ack.Hash] != nil && h.by[ack.Hash] != c {
					return wire.SendAck{Hash: ack.Hash, Seq: ack.Seq + 1000}
				}
				return f
			},
		}, 0)},
		brokenHub{"a backup lacks an envelope that was stored before it began", results.HistoryIsKept, restored, damages(deleted, 42, 42)},
		brokenHub{"a backup lacks an old commit", results.HistoryIsKept, restored, damages(deleted, 1, 1)},
	)
}()

func TestDrawnHarmsToARestoreAreCaught(t *testing.T) {
	t.Parallel()
	names := slices.Sorted(maps.Keys(restoreHarms))
	for seed := range 40 {
		dice := rand.New(rand.NewPCG(uint64(seed), 33))
		backUp, name, spared, shards := 1+dice.IntN(5), names[seed%len(names)], dice.IntN(12), 1+dice.IntN(3)
		scenario := fmt.Sprintf(restoredAt, seed, backUp, backUp+3+dice.IntN(6))
		r := runNamed(t, scenario, Options{Virtual: true, totalsOnly: true, tamper: sharded(shards, 0, harmsInRestore(restoreHarms[name], spared))})
		if c := checkNamed(r, results.RestoreHeals); c.Verdict != results.Fail {
			t.Errorf("seed %d, on %d shards: envelope %d %s, and the check is %s: %s", seed, shards, spared, name, c.Verdict, c.Detail)
		}
	}
}

func TestARestoreSaysWhatDidNotComeBack(t *testing.T) {
	t.Parallel()
	const drill = `{duration: 30s, population: {devices: 8, one_workspace: yes, groups: 2}, writers: {share: 100%, rate: 1/s}, commits: {rate: 1/s},
		files: {rate: 6/min, size: 1KiB},
		events: [{at: 4s, do: back-up}, {at: 5s, do: leave}, {at: 6s, for: 14s, do: drop, count: 2}, {at: 10s, do: restore}, {at: 22s, do: restart-relay}]}`
	for _, shards := range []int{1, 3} {
		r := runNamed(t, drill, Options{Virtual: true, tamper: sharded(shards, 0, narrowed(nil))})
		wantVerdict(t, r, results.Pass)
		// Eight devices write for the six seconds between the two, but for those that have gone, and two groups commit each second.
		if n := r.Summary.Counters; n[results.EnvelopesHealed] < 30 || n[results.EnvelopesHealed] > 50 || n[results.CommitsUndone] < 10 ||
			n[results.CommitsUndone] > 16 || n[results.RemovedBackIn] != 1 || n[results.FilesUndone] < 2 || n[results.FilesUndone] > 6 {
			t.Errorf("on %d shards, %d envelopes were healed, %d commits and %d files undone, and %d removed devices back in",
				shards, n[results.EnvelopesHealed], n[results.CommitsUndone], n[results.FilesUndone], n[results.RemovedBackIn])
		}
	}
}

func TestARestoreThatTakesNothingAwayProvesNothing(t *testing.T) {
	t.Parallel()
	r := runNamed(t, restored, Options{Virtual: true, tamper: func(cfg *virtual.Config) { cfg.BackUp = func() func() { return func() {} } }})
	wantVerdict(t, r, results.Inconclusive)
	if c := checkNamed(r, results.RestoreHeals); c.Verdict != results.NotExercised || r.Summary.Counters[results.CommitsUndone] != 0 {
		t.Errorf("%+v, and %d commits are undone", c, r.Summary.Counters[results.CommitsUndone])
	}
}
