package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

const (
	pass      = results.Pass
	fail      = results.Fail
	unsure    = results.Inconclusive
	untested  = results.NotExercised
	ms        = time.Millisecond
	smallBeat = 256
)

// history is one workspace whose frames a test writes out by hand. Each step takes a millisecond.
// ann, bob and cat subscribe; dan only sends.
type history struct {
	*Ledger
	ann, bob, cat, dan *Member

	phase   results.Phase
	lag     time.Duration // the generator's own, in every phase
	numbers map[presence.Label]uint64
	stored  wire.Items // what an honest relay would hold
}

func newHistory() *history {
	h := &history{phase: results.Calm, numbers: map[presence.Label]uint64{}}
	t := tally.New(&clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}, func(time.Duration) results.Phase { return h.phase })
	t.Start = 0
	h.Ledger = NewLedger("w0", t, presence.Secret{1}.Keyring(presence.Checksum{}, 0, 4, 2), 3, 0)
	h.ann, h.bob, h.cat, h.dan = h.Member(0), h.Member(1), h.Member(2), h.Member(3)
	for i := range h.members {
		h.joins(h.Member(i), wire.MaxVersion)
	}
	return h
}

func (h *history) wait(d time.Duration) { h.clock.Now += d }

func (h *history) joins(m *Member, version uint16) {
	h.wait(ms)
	m.Connected(version)
	for g := range m.subs {
		m.Subscribing(g)
		m.Live(g)
	}
}

func (h *history) rejoins(m *Member, version uint16) {
	m.Disconnected(false)
	h.joins(m, version)
}

func (h *history) label(m *Member, envelope bool) presence.Label {
	l := presence.Label{Envelope: envelope, Member: m.index}
	h.numbers[l]++
	l.Number = h.numbers[l]
	return l
}

// letter is an envelope, as the ledger and as the wire know it.
type letter struct {
	*Envelope
	frame wire.Envelope
}

// as is the letter under another seq.
func (l letter) as(seq uint64) letter {
	l.frame.Seq = seq
	return l
}

// sends has the author send an envelope to a group. The relay will number it seq.
func (h *history) sends(author *Member, g int, seq uint64) letter {
	h.wait(ms)
	w := wire.NewEnvelope(h.keys.Groups[g], h.keys.Seal(g, h.label(author, true), nil, 140))
	l := letter{author.Wrote(g, w, h.clock.Now), w}.as(seq)
	author.Sent(l.Envelope)
	return l
}

func (h *history) acks(l letter) letter {
	h.wait(ms)
	l.author.Acked(l.Envelope, l.frame.Seq)
	if l.group == 0 {
		h.stored = slices.Insert(h.stored, h.stored.Index(l.frame.Seq), wire.Item{Seq: l.frame.Seq, Hash: l.hash})
	}
	return l
}

func (h *history) pushes(l letter, to ...*Member) {
	h.wait(ms)
	for _, m := range to {
		m.EnvelopeReceived(l.frame)
	}
}

// writes is an envelope in the first group that is acknowledged and pushed to those readers.
func (h *history) writes(author *Member, seq uint64, to ...*Member) letter {
	l := h.acks(h.sends(author, 0, seq))
	h.pushes(l, to...)
	return l
}

// flows is n envelopes from ann, each of which takes about that long to be acknowledged and to arrive.
func (h *history) flows(n int, latency time.Duration) {
	for range n {
		l := h.sends(h.ann, 0, uint64(len(h.stored)+1))
		h.wait(latency - 2*ms)
		h.pushes(h.acks(l), h.bob, h.cat)
	}
}

func (h *history) told(m *Member) {
	h.wait(ms)
	m.Notice(0)
}

func (h *history) fetches(m *Member, missed ...letter) {
	m.CatchingUp(0)
	for _, l := range missed {
		h.pushes(l, m)
	}
	m.CaughtUp(0)
}

// pulse is a beat, as the ledger and as the wire know it.
type pulse struct {
	*Beat
	frame wire.Live
}

func (h *history) claim(m *Member) []byte {
	return h.keys.SignClaim(m.index, &presence.Claim{
		Kind: presence.Presence, Member: h.keys.Members[m.index].Public(), State: presence.Active, At: h.clock.Millis(), TTL: 60,
	})
}

func (h *history) seals(m *Member, body []byte, size int, deliverable bool) pulse {
	h.wait(ms)
	label := h.label(m, false)
	f := wire.Live{Group: h.keys.Groups[0], CT: h.keys.Seal(0, label, body, size)}
	return pulse{m.BeatSent(label.Number, f.CT, h.clock.Now, deliverable), f}
}

func (h *history) forwards(p pulse, to ...*Member) {
	h.wait(ms)
	for _, m := range to {
		m.BeatReceived(p.frame)
	}
}

// beats is an ordinary beat that reaches those readers.
func (h *history) beats(m *Member, to ...*Member) pulse {
	p := h.seals(m, h.claim(m), smallBeat, true)
	h.forwards(p, to...)
	return p
}

// audits has a relay that holds those envelopes answer the final audit.
func (h *history) audits(stored wire.Items) {
	h.ann.Audited(0, wire.RelayAnswer(h.Audit(0), stored.Between, func(wire.ID) bool { return true }))
}

// stalls makes ann a probe that has stopped reading, and bob its bystander.
func (h *history) stalls() *Watch {
	h.ann.Cast(Instrument, "probe")
	h.bob.Cast(Bystander, "bystander")
	w := h.ann.Watch()
	w.Tell(h.ann, "stops reading")
	h.ann.Impair()
	return w
}

// watches makes ann a healthy probe.
func (h *history) watches() *Watch {
	w := h.ann.Watch()
	w.Tell(h.ann, "starts the trial")
	return w
}

func (h *history) measurements() results.Measurements {
	h.tally.Samples(0)
	m := h.tally.Measurements()
	for _, name := range []results.Measure{results.Lag, results.Lag.In(results.Calm), results.Lag.In(results.Burst), results.Lag.In(results.Busy)} {
		m.Histograms[name] = results.Histogram{{h.lag.Microseconds(), 100}}
	}
	return m
}

// story is a history, the verdict that it must get, and part of the reason given.
type story struct {
	name string
	want results.Verdict
	says string
	tell func(h *history)
}

// judge ends each story with a flushed close, unless it closed the ledger itself.
func judge(t *testing.T, check results.CheckName, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			h := newHistory()
			s.tell(h)
			if h.phase != cutShort {
				h.Close(h.clock.Now)
			}
			c := Judge(check, h.measurements())
			if c.Verdict != s.want || !strings.Contains(c.Detail, s.says) {
				t.Fatalf("got %s (%s), want %s (… %s …)", c.Verdict, c.Detail, s.want, s.says)
			}
			if c.Verdict == fail {
				requireWitness(t, h, c)
			}
		})
	}
}

// cutShort is the phase of a history that has ended without waiting for the relay.
const cutShort results.Phase = "cut short"

func (h *history) interrupted() {
	h.Close(NotFlushed)
	h.phase = cutShort
}

func requireWitness(t *testing.T, h *history, c results.Check) {
	t.Helper()
	if len(c.Witnesses) == 0 {
		t.Fatal("the failure has no witness")
	}
	w := c.Witnesses[0]
	if c.Violations == 0 && w.What == c.Detail {
		return // a percentile has no one frame to show
	}
	if !strings.HasPrefix(w.Device, "w0/") || w.Group != h.keys.Groups[0].Short() || w.At <= 0 || len(w.Frames) == 0 {
		t.Fatalf("the witness lacks a device, a group, a time or frames: %+v", w)
	}
	for i, f := range w.Frames {
		if f.Device == "" || f.What == "" || f.At <= 0 || f.At > w.At || (i > 0 && f.At < w.Frames[i-1].At) {
			t.Errorf("frame %d is incomplete or out of order: %+v", i, w)
		}
	}
}
