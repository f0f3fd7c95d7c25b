package sim

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// compacting has two groups with a history and commits. It takes further events.
const compacting = "{duration: 20s, population: {devices: 6, groups: 2, history: 1000}, writers: {share: 100%%, rate: 2/s, size: 200}, " +
	"commits: {rate: 0.2/s, history: 3}, events: [{at: 5s, do: compact, size: 1KiB}, %s]}"

var compacted = strings.Replace(fmt.Sprintf(compacting, ""), ", ]", "]", 1)

// dropper changes what the hub does with DROPs. Each function may be nil.
type dropper struct {
	// order sees each on its way in, and says whether the hub gets it.
	order func(t *tampered, c *relay.Conn, o *wire.DropOrder) bool
	// refuses and says change the hub's answers.
	refuses func(reason string) wire.Frame
	says    func(*wire.Dropped)
	// harms says which stored envelopes are harmed, and how, once a DROP with that barrier has had that answer.
	harms     func(seq, barrier uint64) bool
	how       damage
	onRefusal bool
}

func (d dropper) install(cfg *virtual.Config) {
	store, barriers := cfg.Hub.Store, map[wire.ID]uint64{}
	var last wire.DropOrder
	if d.harms != nil {
		cfg.Hub.Store = damaged{store, d.how, func(g wire.ID, seq uint64) bool { return barriers[g] > 0 && d.harms(seq, barriers[g]) }}
	}
	in := func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		o, ok := dropOf(f).Order()
		if ok {
			last = o
		}
		return !ok || d.order == nil || d.order(t, c, &o)
	}
	out := func(_ *relay.Conn, f wire.Frame) wire.Frame {
		done, refusal, err := dropOf(f).Answer()
		if err == nil && (done == nil) == d.onRefusal {
			barriers[last.Group] = store.Seq(last.Group, last.Checkpoint)
		}
		switch {
		case err == nil && done != nil && d.says != nil:
			d.says(done)
			return done.Frame()
		case err == nil && done == nil && d.refuses != nil:
			return d.refuses(refusal.Reason)
		}
		return f
	}
	cfg.Start = func(h *relay.Hub) relay.Rules { return &tampered{Hub: h, in: in, out: out} }
}

func dropOf(f wire.Frame) (none wire.Drop) {
	if other, ok := f.(wire.Other); ok {
		none, _ = wire.As[wire.Drop](wire.Encode(other))
	}
	return none
}

// rightful reports whether an order is the one that a steward means, which is its seventh for a checkpoint or a later one.
func rightful() func(*wire.DropOrder) bool {
	seen := map[wire.ID]map[string]bool{}
	return func(o *wire.DropOrder) bool {
		if seen[o.Checkpoint] == nil {
			seen[o.Checkpoint] = map[string]bool{}
		}
		seen[o.Checkpoint][string(o.Frame().Payload)] = true
		return len(seen[o.Checkpoint]) == 7
	}
}

// onRightful has the hub do something else with each rightful DROP.
func onRightful(d dropper, do func(t *tampered, c *relay.Conn, o *wire.DropOrder)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		is, own := rightful(), d
		own.order = func(t *tampered, c *relay.Conn, o *wire.DropOrder) bool {
			if !is(o) {
				return true
			}
			do(t, c, o)
			return false
		}
		own.install(cfg)
	}
}

// compact has the hub delete below a checkpoint, whatever the order's signature.
func compact(t *tampered, c *relay.Conn, store relay.Store, o *wire.DropOrder) {
	if w, _ := t.Compact(c, t.Authorize(c, o.Group), o.Checkpoint, o.Snapshots); w != nil {
		t.Stored(w, store.Append([]*relay.Write{w}))
	}
}

// misreading has the hub carry out each rightful DROP as if it said something else.
func misreading(d dropper, change func(relay.Store, *wire.DropOrder)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		onRightful(d, func(t *tampered, c *relay.Conn, o *wire.DropOrder) {
			change(cfg.Hub.Store, o)
			compact(t, c, cfg.Hub.Store, o)
		})(cfg)
	}
}

// overlooking has the hub answer, for one reason to refuse, that it has deleted.
func overlooking(reason string) func(*virtual.Config) {
	return dropper{refuses: func(why string) wire.Frame {
		if strings.HasPrefix(why, reason) {
			return wire.Dropped{Deleted: 1, Bytes: 200}.Frame()
		}
		return wire.NotDropped{Reason: why}.Frame()
	}}.install
}

// stalling has the hub take that long over each rightful DROP, and hold up its sender's later frames meanwhile. then ends it.
func stalling(wait time.Duration, then func(t *tampered, c *relay.Conn, store relay.Store, o *wire.DropOrder)) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		is, held := rightful(), map[*relay.Conn][]wire.Frame{}
		onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
			if waiting, blocked := held[c]; blocked {
				held[c] = append(waiting, must(wire.Decode(wire.Encode(f))))
				return false
			}
			o, ok := dropOf(f).Order()
			if !ok || !is(&o) {
				return true
			}
			held[c] = nil
			t.after(wait, func() {
				then(t, c, cfg.Hub.Store, &o)
				for _, f := range held[c] {
					if w := t.Hub.Receive(c, wire.Encode(f), t.now); w != nil {
						t.Stored(w, cfg.Hub.Store.Append([]*relay.Write{w}))
					}
				}
				delete(held, c)
			})
			return false
		})(cfg)
	}
}

var timingOut = stalling(15*time.Second, func(_ *tampered, c *relay.Conn, _ relay.Store, _ *wire.DropOrder) { c.Refuse(wire.Backpressure) })

// rewinding is a store that numbers envelopes from the count of those that are left, once there has been a compaction.
type rewinding struct {
	relay.Store
	on *bool
}

func (r rewinding) Append(writes []*relay.Write) error {
	err := r.Store.Append(writes)
	if w := writes[0]; *r.on && w.Frame != nil && w.Envelope.Seq > 1000 {
		w.Number(w.Envelope.Seq - 1000)
	}
	return err
}

func brokenCompaction(name string, tamper func(*virtual.Config)) brokenHub {
	return brokenHub{name, results.CompactionKeeps, compacted, tamper}
}

var brokenInCompaction = []brokenHub{
	brokenCompaction("a DROP needs no signature", overlooking("bad_signature")),
	brokenCompaction("a DROP may be of any epoch", overlooking("stale_epoch")),
	brokenCompaction("a DROP needs no authorization", overlooking("no_authorization")),
	brokenCompaction("a DROP need not be due", overlooking("authorization_not_due")),
	brokenCompaction("a DROP may lack a snapshot", overlooking("incomplete_manifest")),
	brokenCompaction("a refused DROP deletes", dropper{onRefusal: true, harms: func(seq, barrier uint64) bool { return seq < barrier }}.install),
	brokenCompaction("a refused DROP deletes one old row", func(cfg *virtual.Config) {
		dropper{says: func(d *wire.Dropped) { d.Deleted, d.Bytes = d.Deleted-1, d.Bytes-200 }, onRefusal: true, harms: func(seq, _ uint64) bool { return seq == 7 }}.install(cfg)
	}),
	brokenCompaction("a DROP that times out has deleted", func(cfg *virtual.Config) {
		var hit bool
		cfg.Hub.Store = damaged{cfg.Hub.Store, deleted, func(_ wire.ID, seq uint64) bool { return hit && seq == 7 }}
		stalling(11*time.Second, func(_ *tampered, c *relay.Conn, _ relay.Store, _ *wire.DropOrder) {
			hit = !refused(c, wire.Backpressure)
		})(cfg)
	}),
	brokenCompaction("a rightful DROP is refused", onRightful(dropper{}, func(_ *tampered, c *relay.Conn, _ *wire.DropOrder) {
		c.Reply(wire.NotDropped{Reason: "no_authorization"}.Frame())
	})),
	brokenCompaction("a snapshot is deleted", misreading(dropper{}, func(_ relay.Store, o *wire.DropOrder) { o.Snapshots = o.Snapshots[1:] })),
	brokenCompaction("a snapshot is deleted, and counted as kept", misreading(dropper{says: func(d *wire.Dropped) { d.Deleted, d.Bytes, d.Kept = d.Deleted-1, d.Bytes-1024, d.Kept+1 }},
		func(_ relay.Store, o *wire.DropOrder) { o.Snapshots = o.Snapshots[1:] })),
	brokenCompaction("the snapshots lose their bodies", dropper{how: emptied, harms: func(seq, barrier uint64) bool { return seq < barrier }}.install),
	brokenCompaction("the checkpoint is deleted", dropper{harms: func(seq, barrier uint64) bool { return seq == barrier }}.install),
	brokenCompaction("the envelope after the checkpoint is deleted", dropper{harms: func(seq, barrier uint64) bool { return seq == barrier+1 }}.install),
	brokenCompaction("a DROP deletes the oldest commit", func(cfg *virtual.Config) {
		dropped := false
		dropper{says: func(*wire.Dropped) { dropped = true }}.install(cfg)
		start := cfg.Start
		cfg.Start = func(h *relay.Hub) relay.Rules {
			t := start(h).(*tampered)
			out := t.out
			t.out = func(c *relay.Conn, f wire.Frame) wire.Frame {
				if commit, ok := f.(wire.Handshake); ok && dropped && commit.Seq == 0 {
					return nil
				}
				return out(c, f)
			}
			return t
		}
	}),
	brokenCompaction("deleted is one too many", dropper{says: func(d *wire.Dropped) { d.Deleted++ }}.install),
	brokenCompaction("kept counts the checkpoint", dropper{says: func(d *wire.Dropped) { d.Kept++ }}.install),
	brokenCompaction("bytes is one too few", dropper{says: func(d *wire.Dropped) { d.Bytes-- }}.install),
	brokenCompaction("a DROP counts, and deletes nothing", func(cfg *virtual.Config) {
		onRightful(dropper{}, func(_ *tampered, c *relay.Conn, o *wire.DropOrder) {
			rows, bytes := cfg.Hub.Store.Size(o.Group, 0, cfg.Hub.Store.Seq(o.Group, o.Checkpoint))
			c.Reply(wire.Dropped{Deleted: rows - 4, Bytes: bytes - 4<<10, Kept: 4}.Frame())
		})(cfg)
	}),
	brokenCompaction("seq starts again after a DROP", func(cfg *virtual.Config) {
		dropped := false
		cfg.Hub.Store = rewinding{cfg.Hub.Store, &dropped}
		dropper{says: func(*wire.Dropped) { dropped = true }}.install(cfg)
	}),
	{"an old body had rotted before it was compacted", results.HistoryIsKept, compacted, func(cfg *virtual.Config) {
		cfg.Hub.Store = damaged{cfg.Hub.Store, altered, func(_ wire.ID, seq uint64) bool { return seq == 500 }}
	}},
	{"a restart had deleted a row before it was compacted", results.HistoryIsKept, fmt.Sprintf(compacting, "{at: 1s, do: restart-relay}"), damages(deleted, 500, 500)},
	{"a reader that was away is not given the snapshots", results.AnswersAreTrue, fmt.Sprintf(compacting, "{at: 3s, for: 10s, do: sleep, devices: 30%}"),
		dropper{harms: func(seq, barrier uint64) bool { return seq < barrier }}.install},
}

// legalCompactions keep the promise in other ways than the reference hub does.
var legalCompactions = map[string]func(*virtual.Config){
	"as it is": func(*virtual.Config) {},
	"it keeps the last ten envelopes too": misreading(dropper{}, func(s relay.Store, o *wire.DropOrder) {
		first := s.Seq(o.Group, o.Snapshots[0])
		for _, item := range s.Items(o.Group, first-min(first, 10), first) {
			o.Snapshots = append(o.Snapshots, item.Hash)
		}
	}),
	"it counts each row's overhead": dropper{says: func(d *wire.Dropped) { d.Bytes += 300 * d.Deleted }}.install,
	"it refuses with an ERROR":      dropper{refuses: func(string) wire.Frame { return wire.NotAdmitted }}.install,
	"it takes 8 s":                  stalling(8*time.Second, compact),
	"it times out":                  timingOut,
}

func TestLegalCompactionsPassWhoeverWasAway(t *testing.T) {
	t.Parallel()
	hubs := maps.Clone(legalCompactions)
	hubs["seqs jump"] = legalHubs["seqs jump by 20 or more"]
	for name, tamper := range hubs {
		for i, beside := range []string{
			"{at: 2s, for: 10s, do: sleep, devices: 50%}", "{at: 4s, for: 5s, do: blackhole, devices: 50%, direction: down}",
			"{at: 5s, do: join}, {at: 15s, do: join}", "{at: 12s, do: kill-relay}, {at: 14s, do: compact, envelopes: 1}",
			"{at: 1s, do: back-up}, {at: 4s, do: restore}, {at: 3s, for: 9s, do: sleep, count: 2}",
		} {
			text := strings.Replace(fmt.Sprintf(compacting, beside), "20s", "20s, drain: 120s", 1)
			r := runText(t, Options{Virtual: true, tamper: sharded(1+i%2*2, 0, tamper)}, text)
			if s := r.Summary; s.Verdict != results.Pass || strings.Contains(fmt.Sprint(s.Remarks), "never settled") || checkNamed(r, results.HistoryIsKept).Verdict != results.Pass {
				t.Errorf("%s, beside %s: %s %.600q %q", name, beside, s.Verdict, s.Reasons, s.Remarks)
			}
		}
	}
}

func TestACompactionSaysWhatItFreedOrThatItTimedOut(t *testing.T) {
	t.Parallel()
	const text = "{duration: 30s, population: {devices: 4, history: 1000, channels: {name: talk, count: 2, open: yes}}, " +
		"writers: {share: 0%}, attestations: {every: 2s}, events: [{at: 1s, do: compact, channel: talk, envelopes: 3, size: 1KiB}]}"
	s := must(scenarios.Parse("test", []byte(text)))
	run := func(tamper func(*virtual.Config)) results.Compaction {
		r := must(Run(t.Context(), s, Options{Virtual: true, tamper: tamper}))
		wantVerdict(t, r, results.Pass)
		return *r.Summary.Compaction
	}
	// Each group loses its history, and the small envelope that the steward writes ahead of the snapshots.
	if c := run(stalling(2*time.Second, compact)); c.Groups != 2 || c.Envelopes != 2002 || c.Bytes != 2*(1000*int64(s.Writers.Size)+140) ||
		c.SnapshotBytes != 6<<10 || c.Seconds < 4 || c.Seconds > 4.1 || c.Ack.Count == 0 {
		t.Errorf("a compaction came to %+v", c)
	}
	if c := run(timingOut); c.Groups != 0 || c.Envelopes != 0 || c.TimedOut != 2 || c.Left != 2002 {
		t.Errorf("a compaction that timed out came to %+v", c)
	}
}

func TestAnEnvelopeThatIsResentAfterItsCompactionIsStoredAnew(t *testing.T) {
	t.Parallel()
	// One device never gets its acks until it has lost its connection, which is after the DROP.
	r := runText(t, Options{Virtual: true}, "{duration: 20s, population: {devices: 6}, writers: {share: 100%, rate: 2/s}, "+
		"events: [{at: 3s, for: 6s, do: blackhole, direction: down, count: 1}, {at: 5s, do: compact}]}")
	wantVerdict(t, r, results.Pass)
	if s := r.Summary; s.Counters[results.EnvelopesResent] == 0 || s.Excused[results.Compacted] == 0 || s.Compaction.Groups != 1 {
		t.Errorf("nothing was resent or released: %v, %v", s.Counters, s.Excused)
	}
}
