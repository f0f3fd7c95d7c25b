package sim

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/run/conform"
)

const (
	askingWith = "{duration: 1s, drain: 3min, population: {devices: 2}, writers: {share: 0%}, require: [answers-are-true], " +
		"events: [{at: 0s, do: probe-answers, "
	// asking has a log of more than two batches, and the other two are for the limits of a list and of a queue's bytes.
	asking       = askingWith + "envelopes: 600, size: 1KiB}]}"
	askingLong   = "{duration: 1s, drain: 3min, population: {devices: 2, history: 4100}, events: [{at: 0s, do: probe-answers, size: 1KiB}]}"
	askingLarge  = askingWith + "envelopes: 20}]}"
	askingAcross = "{duration: 4s, drain: 3min, population: {devices: 2}, writers: {share: 0%}, " +
		"events: [{at: 0s, do: probe-answers, envelopes: 20, size: 1KiB}, {at: 2s, do: restart-relay}]}"
	// returning has no probe: its devices miss some envelopes while they are away.
	returning = "{duration: 12s, population: {devices: 8}, writers: {share: 100%, rate: 2/s}, events: [{at: 2s, for: 5s, do: sleep, devices: 25%}]}"
)

// wrongAnswer is a hub that answers-are-true must catch, with a witness that holds says.
type wrongAnswer struct {
	name, scenario, says string
	tamper               func(*virtual.Config)
}

var skipsFromSeq = backfillingFrom(func(from uint64) uint64 { return from + 1 })

var wrongAnswers = []wrongAnswer{
	{"a backfill skips the envelope at from_seq, for any device", returning, "a backfill passed over", skipsFromSeq},
	{"a RECON that is cut short settles, for any device", returning, "a reconciliation settled", func(cfg *virtual.Config) {
		withProfile(func(p *profile) { p.backfill = 3 })(cfg)
		onRanges(func(r []wire.Range) []wire.Range { return skipping(r, wire.Fingerprinted) })(cfg)
	}},
	{"every challenge is the same, for any device", "smoke", "the same challenge", func(cfg *virtual.Config) {
		cfg.Start = func(*relay.Hub) relay.Rules {
			hub := cfg.Hub
			hub.Signer, hub.Challenge = presence.Checksum{}, func() []byte { return make([]byte, 32) }
			return kinds.Hub(hub)
		}
	}},
	{"the version is higher than the offer, for any device", "smoke", "had offered 4 at most", changing(func(f *wire.ConnectAck) { f.Version++ })},

	{"a backfill skips the envelope at from_seq", asking, "stopped after 0 of 1", skipsFromSeq},
	{"a backfill begins before from_seq", asking, "brought the envelope with seq", backfillingFrom(func(from uint64) uint64 { return max(from, 2) - 1 })},
	{"a backfill leaves out the reader's own envelopes", asking, "stopped after", withholding(func(own bool, _ uint64) bool { return own })},
	{"a backfill has a hole", asking, "passed over the envelope with seq 400", withholding(func(_ bool, seq uint64) bool { return seq == 400 })},
	{"a backfill brings ten", asking, "although the queue was empty", withProfile(func(p *profile) { p.backfill = 11 })},
	{"the head is one too high", asking, "put the head at", changing(func(f *wire.SubAck) { f.Head++ })},
	{"the head wraps at 32 bits", asking, "put the head at", changing(func(f *wire.SubAck) { f.Head = uint64(uint32(f.Head)) })},
	{"only the first 256 commits are replayed", asking, "256 of the group's 257 commits", replaying(func(seq uint64) bool { return seq < 256 })},
	{"a replay loses the first commit of its third page", asking, "512 of the group's 513", replaying(func(seq uint64) bool { return seq != 512 })},
	{"a repeated SUB replays nothing", asking, "0 of the group's", seeing(func(asked []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
		_, isCommit := f.(wire.Handshake)
		if _, again := last[wire.Sub](asked); isCommit && again && len(slices.DeleteFunc(slices.Clone(asked), isNot[wire.Sub])) == 2 {
			return nil
		}
		return f
	})},

	{"a RECON that is cut short settles", asking, "of which the reader still lacks", onRecon(func(asked, answer []wire.Range) []wire.Range {
		if len(asked) == 3 && asked[1].Mode == wire.Listed {
			return skipping(answer, wire.Fingerprinted)
		}
		return answer
	})},
	{"a RECON that is cut short describes only what it has pushed", asking, "as other than it is stored", func(cfg *virtual.Config) {
		var pushed wire.Items
		seeing(func(_ []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
			if push, ok := f.(wire.Push); ok {
				e := must(wire.DecodeEnvelope(push.Envelope))
				pushed = append(pushed, wire.Item{Seq: e.Seq, Hash: e.Hash})
			} else if answer, ok := f.(wire.Recon); ok {
				if ranges := must(wire.DecodeRanges(answer.Payload)); len(pushed) > 200 && len(ranges) == 3 {
					slices.SortFunc(pushed, func(a, b wire.Item) int { return cmp.Compare(a.Seq, b.Seq) })
					ranges[1].Fingerprint = pushed.Fingerprint()
					f = wire.Recon{Group: answer.Group, Payload: wire.EncodeRanges(ranges)}
				}
				pushed = nil
			}
			return f
		})(cfg)
	}},
	{"a RECON never says what the relay lacks", asking, "that the relay lacks", onRecon(func(asked, answer []wire.Range) []wire.Range {
		if slices.ContainsFunc(asked, func(r wire.Range) bool { return r.Mode == wire.Fingerprinted }) {
			return answer
		}
		return skipping(answer, wire.Listed)
	})},
	{"a small dispute is skipped", asking, "agreed to a wrong fingerprint", onRanges(func(r []wire.Range) []wire.Range { return skipping(r, wire.Listed) })},
	{"a list of 16 loses its last hash", asking, "as other than it is stored", onRanges(func(ranges []wire.Range) []wire.Range {
		for i, r := range ranges {
			ranges[i].Hashes = r.Hashes[:min(len(r.Hashes), 15)]
		}
		return ranges
	})},
	{"a RECON splits past 1,024 ranges", asking, "no message that a client may accept", onRanges(func(r []wire.Range) []wire.Range {
		if n := len(r); n == wire.MaxRanges {
			return slices.Insert(r, n-1, wire.Range{Upper: wire.EndOfLog - 1})
		}
		return r
	})},
	{"a wide range is answered with all of its hashes", askingLong, "no message that a client may accept",
		onRecon(func(asked, answer []wire.Range) []wire.Range {
			if len(asked) < 2 || len(asked[1].Hashes) < wire.MaxListed || wire.Settled(answer) {
				return answer
			}
			return []wire.Range{{Upper: wire.EndOfLog, Mode: wire.Listed, Hashes: append(asked[1].Hashes, wire.ID(bytes.Repeat([]byte{255}, 32)))}}
		})},
	{"a RECON pushes after its answer", asking, "must come before", seeing(func(asked []wire.Frame, c *relay.Conn, f wire.Frame) wire.Frame {
		_, reconciling := last[wire.Recon](asked)
		if _, isPush := f.(wire.Push); isPush && reconciling && c.Queued() == 1 {
			c.Reply(f)
			return nil
		}
		return f
	})},
	{"a batch is cut to a queue's frames, and not to its bytes", askingLarge, "hung up", oversizeBatch(false)},
	{"a round behind a replay leaves no room for its answer", askingLarge, "its answer to a RECON", onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		if recon, ok := f.(wire.Recon); ok && c.Queued() > 100 && !wire.Settled(must(wire.DecodeRanges(recon.Payload))) {
			c.End()
		}
		return true
	})},
	{"a batch is sized for an empty queue, behind a replay", askingLarge, "hung up", oversizeBatch(true)},

	{"a resend has no answer", asking, "had no answer", onResend(false, func(*relay.Conn) bool { return false })},
	{"a resend on a new connection has no answer", asking, "had no answer", onResend(true, func(*relay.Conn) bool { return false })},
	{"a resend is rejected", asking, "was refused", onResend(false, func(c *relay.Conn) bool { return refused(c, wire.HashMismatch) })},
	{"a resend is put off for ever", asking, "was refused", onResend(false, func(c *relay.Conn) bool { return refused(c, wire.Backpressure) })},
	{"a resend is hung up on", asking, "hung up", onResend(false, func(c *relay.Conn) bool { c.End(); return false })},
	{"a resend is acknowledged with a new seq", asking, "and was sent again", onOutput(func() output {
		acks := map[wire.ID]uint64{}
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SendAck); ok {
				ack.Seq += acks[ack.Hash]
				acks[ack.Hash]++
				return ack
			}
			return f
		}
	})},
	{"a resend is stored twice, and acknowledged with its first seq", asking, "put the head at", func(cfg *virtual.Config) {
		withGaps(func(wire.ID) uint64 { return 0 })(cfg)
		cfg.Hub.Store = doubling{cfg.Hub.Store.(gapped)}
	}},
	{"a restart forgets what has been sent", askingAcross, "and was sent again", func(cfg *virtual.Config) {
		withGaps(func(wire.ID) uint64 { return 0 })(cfg)
		cfg.Start = func(h *relay.Hub) relay.Rules {
			clear(cfg.Hub.Store.(gapped).seqs)
			return h
		}
	}},
	{"a resend is pushed again", asking, "fanned out again", func(cfg *virtual.Config) { cfg.Hub.Store = repeating{cfg.Hub.Store} }},
	{"a resent commit is echoed with a new seq", asking, "the commit that has seq", seeing(func(asked []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
		echo, isCommit := f.(wire.Handshake)
		other := func(sent wire.Frame) bool {
			c, _ := sent.(wire.Handshake)
			return !bytes.Equal(c.Message, echo.Message)
		}
		if isCommit && len(slices.DeleteFunc(slices.Clone(asked), other)) > 1 {
			echo.Seq++
			return echo
		}
		return f
	})},

	{"an envelope goes back to its sender", asking, "the connection that had sent it", alsoTo(func(from, to *relay.Conn, f wire.Frame) bool {
		_, isPush := f.(wire.Push)
		return isPush && to == from
	})},
	{"a beat goes to version 1", asking, "version 1, which has no such frame", alsoTo(func(from, to *relay.Conn, f wire.Frame) bool {
		_, isBeat := f.(wire.Live)
		return isBeat && to != from && to.Version() == 1
	})},
	{"a signal goes to version 2", asking, "version 2, which has no such frame", alsoTo(func(_, to *relay.Conn, f wire.Frame) bool {
		_, isSignal := f.(wire.Call)
		return isSignal && to.Version() == 2
	})},
	{"a beat needs version 3", asking, "did not reach a subscriber of version 2", withProfile(func(p *profile) {
		p.beat = func(s *relay.Subscriber, frame []byte) {
			if s.Conn.Version() > 2 {
				p.Reference.OfferBeat(s, frame)
			}
		}
	})},
	{"fan-out skips every connection of the sender", asking, "another connection of its sender", func(cfg *virtual.Config) {
		var sender wire.ID
		onInput(func(_ *tampered, c *relay.Conn, _ wire.Frame) bool { sender = c.Key(); return true })(cfg)
		withProfile(func(p *profile) {
			p.envelope = func(s *relay.Subscriber, frame []byte) {
				if s.Conn.Key() != sender {
					p.Reference.OfferEnvelope(s, frame)
				}
			}
		})(cfg)
	}},
	{"a connection's last group gets nothing", asking, "did not reach", func(cfg *virtual.Config) {
		subs := map[*relay.Conn]int{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			sub, ok := f.(wire.Sub)
			if ok {
				subs[c]++
			}
			if ok && subs[c] == wire.MaxGroups {
				c.Reply(wire.SubAck{Group: sub.Group, Head: sub.From})
			}
			return !ok || subs[c] != wire.MaxGroups
		})(cfg)
	}},

	{"an envelope has the ts of its connection", asking, "when it was sent", changingEnvelopes(func(e *wire.Envelope) { e.TS = uint64(virtual.Epoch.UnixMilli()) + 2000 })},
	{"an envelope has no ts", asking, "with ts 0", changingEnvelopes(func(e *wire.Envelope) { e.TS = 0 })},
	{"an epoch is stored in 32 bits", asking, "altered", changingEnvelopes(func(e *wire.Envelope) { e.Epoch = uint64(uint32(e.Epoch)) })},
	{"an offer of version 2 gets version 1", asking, "chose version 1 rather than 2", speaking(func(f *wire.Connect) uint16 {
		return map[bool]uint16{true: 1, false: f.Version}[f.Version == 2]
	})},
	{"an offer of a later version is refused", asking, "offered version 1000 was refused", speaking(func(f *wire.Connect) uint16 {
		return map[bool]uint16{true: 0, false: f.Version}[f.Version > wire.MaxVersion]
	})},
	{"AUTH_ACK says read-only", asking, "takes no writes", changing(func(f *wire.AuthAck) { f.WriteMode = 1 })},
	{"a BYE's reason is echoed", asking, "gave a reason", changing(func(f *wire.Bye) { f.Reason = "the probe has finished" })},
}

// seeing changes each frame on its way out, given all that its connection has sent since its handshake.
func seeing(change func(asked []wire.Frame, c *relay.Conn, f wire.Frame) wire.Frame) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		asked := map[*relay.Conn][]wire.Frame{}
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return &tampered{
				Hub: h, out: func(c *relay.Conn, f wire.Frame) wire.Frame { return change(asked[c], c, f) },
				in: func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
					asked[c] = append(asked[c], f)
					return true
				},
			}
		}
	}
}

func isNot[F wire.Frame](f wire.Frame) bool { _, is := f.(F); return !is }

func last[F wire.Frame](asked []wire.Frame) (f F, is bool) {
	if len(asked) > 0 {
		f, is = asked[len(asked)-1].(F)
	}
	return f, is
}

// changing changes each frame of one type on its way out.
func changing[F wire.Frame](change func(*F)) func(*virtual.Config) {
	return seeing(func(_ []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
		if match, ok := f.(F); ok {
			change(&match)
			return match
		}
		return f
	})
}

func changingEnvelopes(change func(*wire.Envelope)) func(*virtual.Config) {
	return changing(func(f *wire.Push) {
		e := must(wire.DecodeEnvelope(f.Envelope))
		change(&e)
		f.Envelope = wire.Marshal(e)
	})
}

// withholding leaves envelopes out of every backfill. own says that the reader's connection had sent it.
func withholding(withheld func(own bool, seq uint64) bool) func(*virtual.Config) {
	return seeing(func(asked []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
		push, isPush := f.(wire.Push)
		if _, backfill := last[wire.Sub](asked); isPush && backfill {
			if withheld(!isNot[wire.Send](asked[0]), must(wire.DecodeEnvelope(push.Envelope)).Seq) {
				return nil
			}
		}
		return f
	})
}

// backfillingFrom moves the seq with which a backfill begins, and leaves the head in the SUB_ACK right.
func backfillingFrom(move func(from uint64) uint64) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		store := &moved{Store: cfg.Hub.Store}
		cfg.Hub.Store = store
		onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
			sub, ok := f.(wire.Sub)
			if ok {
				store.by = move(sub.From) - sub.From
				t.Hub.Receive(c, wire.Encode(sub), t.now)
				store.by = 0
			}
			return !ok
		})(cfg)
	}
}

// moved gives out the envelope that lies so far beyond the one that is asked for.
type moved struct {
	relay.Store
	by uint64
}

func (m *moved) Frame(group wire.ID, seq uint64) []byte {
	if seq += m.by; seq == 0 || seq > m.Head(group) {
		return nil
	}
	return m.Store.Frame(group, seq)
}

func replaying(replayed func(seq uint64) bool) func(*virtual.Config) {
	return seeing(func(asked []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
		_, subscribing := last[wire.Sub](asked)
		if commit, ok := f.(wire.Handshake); ok && subscribing && !replayed(commit.Seq) {
			return nil
		}
		return f
	})
}

// onRecon changes each answer to a RECON, given the connection's newest question.
func onRecon(change func(asked, answer []wire.Range) []wire.Range) func(*virtual.Config) {
	return seeing(func(asked []wire.Frame, _ *relay.Conn, f wire.Frame) wire.Frame {
		answer, isRecon := f.(wire.Recon)
		if question, ok := last[wire.Recon](asked); ok && isRecon {
			answer.Payload = wire.EncodeRanges(change(must(wire.DecodeRanges(question.Payload)), must(wire.DecodeRanges(answer.Payload))))
			return answer
		}
		return f
	})
}

func onRanges(change func([]wire.Range) []wire.Range) func(*virtual.Config) {
	return onRecon(func(_, answer []wire.Range) []wire.Range { return change(answer) })
}

// skipping turns the ranges of one mode into skips.
func skipping(ranges []wire.Range, mode wire.Mode) []wire.Range {
	for i, r := range ranges {
		if r.Mode == mode {
			ranges[i] = wire.Range{Upper: r.Upper}
		}
	}
	return ranges
}

// oversizeBatch hangs up when a backfill would not fit beside what is queued, in place of cutting it short. With
// ignoresQueue, the backfill is first cut to what an empty queue takes.
func oversizeBatch(ignoresQueue bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		const queueBytes = 8 << 20
		replays := map[wire.ID]int{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			if commit, ok := f.(wire.Handshake); ok {
				replays[commit.Group] += len(commit.Message)
			}
			if sub, ok := f.(wire.Sub); ok && sub.From > 0 {
				batch := 0
				for _, item := range cfg.Hub.Store.Items(sub.Group, sub.From, min(sub.From, 1<<62)+wire.QueueFrames-1) {
					batch += len(cfg.Hub.Store.Frame(sub.Group, item.Seq))
				}
				if ignoresQueue {
					batch = min(batch, queueBytes-wire.MaxFrame) + replays[sub.Group]
				}
				if batch > queueBytes {
					c.End()
				}
			}
			return true
		})(cfg)
	}
}

// alsoTo gives each frame that is sent to a group to the connections that wrongly picks, beside those that the hub gives it to.
func alsoTo(wrongly func(from, to *relay.Conn, f wire.Frame) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		var all []*relay.Conn
		onInput(func(_ *tampered, from *relay.Conn, f wire.Frame) bool {
			if !slices.Contains(all, from) {
				all = append(all, from)
			}
			if send, ok := f.(wire.Send); ok {
				f = wire.Push{Envelope: send.Envelope}
			}
			for _, to := range all {
				if to.Workspace() == from.Workspace() && wrongly(from, to, f) {
					to.Reply(f)
				}
			}
			return true
		})(cfg)
	}
}

// onResend asks pass whether the hub gets an envelope that it has had before. With elsewhere, it asks only if that was on another connection.
func onResend(elsewhere bool, pass func(*relay.Conn) bool) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		first := map[string]*relay.Conn{}
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			send, ok := f.(wire.Send)
			if !ok {
				return true
			}
			from := first[string(send.Envelope)]
			if from == nil {
				first[string(send.Envelope)] = c
			}
			return from == nil || (elsewhere && from == c) || pass(c)
		})(cfg)
	}
}

// doubling stores a duplicate again, and tells the hub that it has not.
type doubling struct{ gapped }

func (d doubling) Append(writes []*relay.Write) error {
	for _, w := range writes {
		first := d.seqs[w.Envelope.Hash]
		if first != 0 {
			delete(d.seqs, w.Envelope.Hash)
			_ = d.gapped.Append([]*relay.Write{{Envelope: w.Envelope}}) // memory takes everything
			d.seqs[w.Envelope.Hash] = first
		}
	}
	return d.gapped.Append(writes)
}

// repeating has the hub fan a duplicate out again, under its first seq.
type repeating struct{ relay.Store }

func (r repeating) Append(writes []*relay.Write) error {
	err := r.Store.Append(writes)
	for _, w := range writes {
		w.Frame = r.Frame(w.Envelope.Group, w.Envelope.Seq)
	}
	return err
}

// brokenInAnswers lets the pools of broken hubs run one of these too. The test below holds each to its own witness.
var brokenInAnswers = []brokenHub{{wrongAnswers[0].name, results.AnswersAreTrue, returning, skipsFromSeq}}

func TestEachWrongAnswerIsCaughtForItsOwnReason(t *testing.T) {
	for _, hub := range wrongAnswers {
		t.Run(hub.name, func(t *testing.T) {
			t.Parallel()
			r := runNamed(t, hub.scenario, Options{Virtual: true, totalsOnly: true, tamper: hub.tamper})
			wantVerdict(t, r, results.Fail)
			c := checkNamed(r, results.AnswersAreTrue)
			if !slices.ContainsFunc(c.Witnesses, func(w results.Witness) bool { return strings.Contains(w.What, hub.says) }) {
				t.Errorf("no witness says %q; the check is %s: %s", hub.says, c.Verdict, c.Detail)
			}
		})
	}
}

func TestAWitnessShowsTheRequestThatWasAnsweredWrongly(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][]string{
		"a RECON that is cut short settles, for any device":        {"sends SUB from seq", "sends RECON with open ranges", "gets PUSH × ", "gets RECON that skips everything"},
		"a batch is cut to a queue's frames, and not to its bytes": {"gets PUSH with seq 29 (1.0 MiB)", "sends SUB from seq 21", "its connection ends"},
	} {
		hub := wrongAnswers[slices.IndexFunc(wrongAnswers, func(w wrongAnswer) bool { return w.name == name })]
		r := runNamed(t, hub.scenario, Options{Virtual: true, totalsOnly: true, tamper: hub.tamper})
		steps := checkNamed(r, results.AnswersAreTrue).Witnesses[0].Frames
		for _, step := range steps {
			if len(want) > 0 && strings.HasPrefix(step.What, want[0]) {
				want = want[1:]
			}
		}
		if len(want) > 0 {
			t.Errorf("%s: %q is not among %v", name, want[0], steps)
		}
	}
}

func TestTheProbeOfAnswersFitsWhatARelaySpeaksAndHasTurnedOn(t *testing.T) {
	t.Parallel()
	// Releases up to 0.1.6 refuse an offer above their own version.
	only := func(highest uint16) func(*virtual.Config) {
		return speaking(func(f *wire.Connect) uint16 { return map[bool]uint16{true: f.Version}[f.Version <= highest] })
	}
	for name, c := range map[string]struct {
		set    []string
		tamper func(*virtual.Config)
	}{
		"version 1": {[]string{"relay.presence=off"}, only(1)}, "version 3": {nil, only(3)},
		"presence off": {set: []string{"relay.presence=off"}}, "calls off": {set: []string{"relay.calls=off"}},
		"a history": {set: []string{"population.history=500"}},
	} {
		r := must(Run(t.Context(), must(scenarios.Parse(name, []byte(asking), c.set...)), Options{Virtual: true, totalsOnly: true, tamper: c.tamper}))
		if got := checkNamed(r, results.AnswersAreTrue); got.Verdict != results.Pass || !strings.Contains(got.Detail, "answers to a probe") {
			t.Errorf("%s: %s: %s", name, got.Verdict, got.Detail)
		}
	}
}

func TestAResendMayBePutOffForAWhile(t *testing.T) {
	t.Parallel()
	putOff := map[*relay.Conn]int{}
	tamper := onResend(false, func(c *relay.Conn) bool { putOff[c]++; return putOff[c] > 2 || refused(c, wire.Backpressure) })
	wantVerdict(t, runText(t, Options{Virtual: true, totalsOnly: true, tamper: tamper}, asking), results.Pass)
	if len(putOff) == 0 {
		t.Error("nothing was sent again")
	}
}

// hasty answers a write, or fans it out, before it knows whether the store has taken it. It stores it all the same, unless the database fails.
type hasty struct {
	*relay.Hub
	store relay.Store
	// acks says that it is the answer which is early, and commit that the write is a commit.
	acks, commit bool
	others       []*relay.Conn
}

func (h *hasty) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	if _, subscribes := wire.As[wire.Sub](frame); subscribes && !slices.Contains(h.others, c) {
		h.others = append(h.others, c)
	}
	commit, isCommit := wire.ViewHandshake(frame)
	w := h.Hub.Receive(c, frame, now)
	if w == nil || w.Envelope.CT == nil || isCommit != h.commit {
		return w
	}
	e := w.Envelope
	e.Seq = cmp.Or(h.store.Seq(e.Group, e.Hash), h.store.Head(e.Group)+1)
	answer, push := wire.Frame(wire.SendAck{Hash: e.Hash, Seq: e.Seq}), wire.Frame(wire.Push{Envelope: wire.Marshal(e)})
	if isCommit {
		commit.Seq = e.Seq - 1
		answer, push = commit, commit
	}
	for _, to := range h.others {
		switch {
		case to == c && h.acks:
			c.Reply(answer)
		case to != c && !h.acks && to.Workspace() == c.Workspace() && c.Workspace() == 1:
			to.Reply(push)
		}
	}
	return w
}

// A kill alone catches none of these, since it strikes between two writes. Each is caught with every seed once the database fails its writes.
func TestConformLosesWhatIsAnsweredBeforeItIsCommitted(t *testing.T) {
	t.Parallel()
	parts := must(conform.New(conform.Relay{Started: true, Virtual: true}, nil)).Parts
	s := parts[slices.IndexFunc(parts, func(p *conform.Part) bool { return p.Scenario.Requires(results.AnswersAreTrue) })].Scenario
	only := func(kinds ...scenarios.Kind) scenarios.Scenario {
		less := s
		less.Events = slices.DeleteFunc(slices.Clone(s.Events), func(e scenarios.Event) bool { return !slices.Contains(kinds, e.Do) })
		return less
	}
	for _, hub := range []hasty{{acks: true}, {}, {acks: true, commit: true}, {commit: true}} {
		caught := map[bool]results.CheckName{false: results.NoSilentLoss, true: results.HandshakesInOrder}[hub.commit]
		opts := Options{Virtual: true, totalsOnly: true, tamper: func(cfg *virtual.Config) {
			cfg.Start = func(h *relay.Hub) relay.Rules {
				return &hasty{Hub: h, store: cfg.Hub.Store, acks: hub.acks, commit: hub.commit}
			}
		}}
		wantVerdict(t, must(Run(t.Context(), only(scenarios.KillRelay), opts)), results.Pass)
		for s.Seed = range 10 {
			if r := must(Run(t.Context(), only(scenarios.FailWrites, scenarios.KillRelay), opts)); checkNamed(r, caught).Verdict != results.Fail {
				t.Errorf("%+v, seed %d: %v fail", hub, s.Seed, failures(r))
			}
		}
	}
}
