package device

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

const s = time.Second

// rig is one device, with the test in place of its link and its relay.
type rig struct {
	*Device
	t       *testing.T
	clock   *clock.Clock
	group   wire.ID
	dials   []time.Duration
	endings []Ending
	sent    []wire.Frame
}

func (r *rig) Dial()            { r.dials = append(r.dials, r.clock.Now) }
func (r *rig) Close(how Ending) { r.endings = append(r.endings, how) }

func (r *rig) Send(frame []byte) {
	f, err := wire.Decode(frame)
	if err != nil {
		r.t.Fatalf("the device sent %x: %v", frame, err)
	}
	r.sent = append(r.sent, f)
}

func dialled(t *testing.T, seed uint64) *rig {
	c := &clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}
	counts, keys := tally.New(c, func(time.Duration) results.Phase { return results.Calm }), presence.Secret{1}.Keyring(presence.Checksum{}, 0, 2, 1)
	home := &Home{
		Clock: c, Tally: counts, Keys: keys, Ledger: check.NewLedger("w0", counts, keys, 2, 0),
		Rand: rand.New(rand.NewPCG(seed, 0)), TTL: time.Minute, Online: func(*Device) {},
	}
	r := &rig{Device: New(home, 0, Traits{Version: wire.MaxVersion}), t: t, clock: c, group: keys.Groups[0]}
	r.Attach(r)
	r.Start()
	return r
}

func connected(t *testing.T) *rig {
	r := dialled(t, 1)
	r.accept(wire.MaxVersion)
	r.sent = nil
	return r
}

func (r *rig) gets(frames ...wire.Frame) {
	for _, f := range frames {
		r.Receive(wire.Encode(f))
	}
}

func (r *rig) settled() wire.Recon {
	return wire.Recon{Group: r.group, Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})}
}

// accept plays a relay with an empty group through the handshake and catch-up.
func (r *rig) accept(version uint16) {
	r.Opened()
	r.gets(wire.ConnectAck{Version: version}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{}, wire.SubAck{Group: r.group, Head: 1}, r.settled())
}

func (r *rig) wait(d time.Duration) { r.clock.RunUntil(r.clock.Now + d) }

func (r *rig) count(c results.Counter) int64 {
	r.home.Tally.Samples(0)
	return r.home.Tally.Measurements().Counters[c]
}

// take returns the frames of one kind that were sent since it was last called for that kind.
func take[F wire.Frame](r *rig) (out []F) {
	r.sent = slices.DeleteFunc(r.sent, func(f wire.Frame) bool {
		match, ok := f.(F)
		if ok {
			out = append(out, match)
		}
		return ok
	})
	return out
}

// writes returns an envelope that must go out at once, and the ack that it would get.
func (r *rig) writes(seq uint64) (wire.Send, wire.SendAck) {
	r.t.Helper()
	r.Write(0, 200, r.clock.Now)
	sends := take[wire.Send](r)
	if len(sends) != 1 {
		r.t.Fatalf("%d envelopes went out", len(sends))
	}
	e, _ := wire.DecodeEnvelope(sends[0].Envelope)
	return sends[0], wire.SendAck{Hash: e.Hash, Seq: seq}
}

func (r *rig) resent(want ...wire.Send) {
	r.t.Helper()
	if got := take[wire.Send](r); !slices.EqualFunc(got, want, func(a, b wire.Send) bool { return bytes.Equal(a.Envelope, b.Envelope) }) {
		r.t.Fatalf("by %s, %d envelopes were resent; want %d, unchanged and in order", r.clock.Now, len(got), len(want))
	}
}

func TestHandshake(t *testing.T) {
	r := dialled(t, 1)
	r.accept(wire.MaxVersion)
	connect, auth, sub := take[wire.Connect](r)[0], take[wire.Auth](r)[0], take[wire.Sub](r)[0]
	if connect.Version != wire.MaxVersion || !slices.Equal(connect.Groups, r.home.Keys.Groups) || sub.From != 1 ||
		!r.home.Keys.Signer.Verify(auth.Key, []byte("c"), auth.Signature) {
		t.Errorf("sent %+v, %+v and %+v", connect, auth, sub)
	}
	if r.wait(time.Hour); !r.Idle() || !r.HasConnected() || !r.Roster.Available() || len(r.dials) != 1 {
		t.Errorf("not at rest after %d dials: %v", len(r.dials), r.Trouble())
	}
}

func TestFailedHandshakes(t *testing.T) {
	for name, c := range map[string]struct {
		frames []wire.Frame
		want   error
	}{
		"refused":      {[]wire.Frame{wire.NotAdmitted}, ErrNotAdmitted},
		"no challenge": {[]wire.Frame{wire.ConnectAck{Version: 4}, wire.AuthAck{}}, ErrNotARelay},
		"no version":   {[]wire.Frame{wire.AuthChallenge{}}, ErrNotARelay},
		"an echo":      {[]wire.Frame{wire.Connect{}}, ErrNotARelay},
	} {
		r := dialled(t, 1)
		r.Opened()
		r.gets(c.frames...)
		if r.wait(s); !errors.Is(r.Trouble(), c.want) || r.Online() || len(r.endings) != 1 || len(r.dials) != 2 {
			t.Errorf("%s: %v, after %d dials", name, r.Trouble(), len(r.dials))
		}
	}
	r := dialled(t, 1)
	if r.wait(handshakeTimeout + s); r.Trouble() == nil || len(r.dials) != 2 {
		t.Errorf("silence: %v, after %d dials", r.Trouble(), len(r.dials))
	}
}

func TestWithoutPresenceTheRosterIsUnavailable(t *testing.T) {
	old := dialled(t, 1)
	if old.accept(1); old.Beat(Beat{}, 0) != nil || old.Roster.Status(1, 0) != presence.Unavailable {
		t.Error("at version 1 the device beats, or its roster is not unavailable")
	}
	off := connected(t)
	off.Beat(Beat{}, 0)
	if off.gets(wire.Unsupported); !off.Online() || off.Roster.Status(1, 0) != presence.Unavailable {
		t.Error("with presence off the device leaves, or its roster is not unavailable")
	}
}

func TestBackoffGrowsToALimitWithJitter(t *testing.T) {
	firsts := map[time.Duration]bool{}
	for seed := range uint64(20) {
		r := dialled(t, seed)
		for i := range 12 {
			failedAt := r.clock.Now
			for r.Closed(errors.New("refused")); len(r.dials) == i+1; {
				r.clock.Fire()
			}
			if waited, most := r.clock.Now-failedAt, min(firstBackoff<<i, longestBackoff); waited < most/4 || waited > most {
				t.Fatalf("seed %d waited %s after failure %d", seed, waited, i+1)
			}
		}
		firsts[r.dials[1]] = true
	}
	if len(firsts) != 20 {
		t.Errorf("20 devices came back at only %d moments", len(firsts))
	}
}

func TestAFullRelayIsLeftAloneAndOurOwnLimitIsNotItsFault(t *testing.T) {
	r := dialled(t, 1)
	r.Closed(ErrFull)
	if r.wait(6 * s); len(r.dials) != 2 || r.dials[1] < retryWhenFull || r.count(results.ConnectsRefused) != 1 {
		t.Errorf("dialled at %v", r.dials)
	}
	if r.Closed(ErrOwnLimit); r.count(results.ConnectsFailed) != 0 || len(r.home.Tally.Measurements().Doubts) != 1 {
		t.Errorf("got %+v", r.home.Tally.Measurements())
	}
}

func TestGarbageCastsDoubtOnTheRun(t *testing.T) {
	group := connected(t).group
	for name, frame := range map[string][]byte{
		"empty":                  {},
		"not CBOR":               {0xff},
		"unknown tag":            {0x82, 0x18, 99, 0x80},
		"PUSH of nothing":        wire.Encode(wire.Push{}),
		"SUB_ACK unasked":        wire.Encode(wire.SubAck{Group: group, Head: 5}),
		"notice for a stranger":  wire.Encode(wire.SubAck{}),
		"RECON unasked":          wire.Encode(wire.Recon{Group: group}),
		"a second handshake end": wire.Encode(wire.AuthAck{}),
	} {
		r := connected(t)
		if r.Receive(frame); r.count(results.MalformedFrames) != 1 || len(r.home.Tally.Measurements().Doubts) != 1 || !r.Idle() {
			t.Errorf("%s: %+v", name, r.home.Tally.Measurements())
		}
	}
	r := connected(t)
	if r.Receive([]byte{0x82, 6, 0x80}); r.count(results.MalformedFrames) != 0 {
		t.Error("a frame of the protocol that we do not use was not skipped")
	}
}
