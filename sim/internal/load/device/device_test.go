package device

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const s = time.Second

// client is one device, with the test in place of its link and its relay.
type client struct {
	*Device
	t       *testing.T
	clock   *clock.Clock
	group   wire.ID
	dials   []time.Duration
	endings []Ending
	sent    []wire.Frame

	failures       []error
	malformed, odd int
}

func (c *client) Dial()            { c.dials = append(c.dials, c.clock.Now) }
func (c *client) Close(how Ending) { c.endings = append(c.endings, how) }

func (c *client) Send(frame []byte) {
	f, err := wire.Decode(frame)
	if err != nil {
		c.t.Fatalf("the device sent %x: %v", frame, err)
	}
	c.sent = append(c.sent, f)
}

func dialled(t *testing.T, seed uint64) *client { return dialledTo(t, seed, []uint64{0}) }

// dialledTo has a group for each of heads.
func dialledTo(t *testing.T, seed uint64, heads []uint64) *client {
	keys := presence.Secret{1}.Keyring(presence.Checksum{}, 0, 2, len(heads))
	home := &Home{
		Clock: &clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}, Stream: &observe.Stream{}, Keys: keys,
		Groups: members.New(2, slices.Repeat([]members.Set{members.First(2)}, len(heads))), Seed: seed, Heads: heads,
	}
	c := &client{Device: New(home, 0, wire.MaxVersion), t: t, clock: home.Clock, group: keys.Groups[0]}
	observe.On(home.Stream, func(o observe.NotConnected) { c.failures = append(c.failures, o.Err) })
	observe.On(home.Stream, func(observe.Malformed) { c.malformed++ })
	observe.On(home.Stream, func(observe.Odd) { c.odd++ })
	c.Attach(c)
	c.Start()
	return c
}

func connected(t *testing.T) *client {
	c := dialled(t, 1)
	c.accept(wire.MaxVersion)
	c.sent = nil
	return c
}

func (c *client) gets(frames ...wire.Frame) {
	for _, f := range frames {
		c.Receive(wire.Encode(f))
	}
}

func (c *client) settled() wire.Recon {
	return wire.Recon{Group: c.group, Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})}
}

// accept plays a relay with an empty group through the handshake and catch-up.
func (c *client) accept(version uint16) {
	c.Opened()
	c.gets(wire.ConnectAck{Version: version}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{})
	c.gets(wire.SubAck{Group: c.group, Head: 1}, c.settled())
}

func (c *client) wait(d time.Duration) { c.clock.RunUntil(c.clock.Now + d) }

// take returns the frames of one kind that were sent since it was last called for that kind.
func take[F wire.Frame](c *client) (out []F) {
	c.sent = slices.DeleteFunc(c.sent, func(f wire.Frame) bool {
		match, ok := f.(F)
		if ok {
			out = append(out, match)
		}
		return ok
	})
	return out
}

func TestHandshake(t *testing.T) {
	c := dialled(t, 1)
	c.accept(wire.MaxVersion)
	connect, auth, sub := take[wire.Connect](c)[0], take[wire.Auth](c)[0], take[wire.Sub](c)[0]
	if connect.Version != wire.MaxVersion || !slices.Equal(connect.Groups, c.home.Keys.Groups) || sub.From != 1 ||
		!c.home.Keys.Signer.Verify(auth.Key, []byte("c"), auth.Signature) {
		t.Errorf("sent %+v, %+v and %+v", connect, auth, sub)
	}
	c.wait(time.Hour)
	if !c.CaughtUp() || !c.HasConnected() || len(c.dials) != 1 {
		t.Errorf("not at rest after %d dials: %v", len(c.dials), c.Trouble())
	}
}

func TestFailedHandshakes(t *testing.T) {
	for name, want := range map[string]struct {
		frames []wire.Frame
		err    error
	}{
		"refused":      {[]wire.Frame{wire.NotAdmitted}, ErrNotAdmitted},
		"no challenge": {[]wire.Frame{wire.ConnectAck{Version: 4}, wire.AuthAck{}}, ErrNotARelay},
		"no version":   {[]wire.Frame{wire.AuthChallenge{}}, ErrNotARelay},
		"an echo":      {[]wire.Frame{wire.Connect{}}, ErrNotARelay},
	} {
		c := dialled(t, 1)
		c.Opened()
		c.gets(want.frames...)
		c.wait(s)
		if !errors.Is(c.Trouble(), want.err) || c.Online() || len(c.endings) != 1 || len(c.dials) != 2 {
			t.Errorf("%s: %v, after %d dials", name, c.Trouble(), len(c.dials))
		}
	}
	c := dialled(t, 1)
	c.wait(handshakeTimeout + s)
	if c.Trouble() == nil || len(c.dials) != 2 {
		t.Errorf("silence: %v, after %d dials", c.Trouble(), len(c.dials))
	}
}

func TestBackoffGrowsToALimitWithJitter(t *testing.T) {
	firsts := map[time.Duration]bool{}
	for seed := range uint64(20) {
		c := dialled(t, seed)
		for i := range 12 {
			failedAt := c.clock.Now
			c.Closed(errors.New("refused"))
			for len(c.dials) == i+1 {
				c.clock.Fire()
			}
			if waited, most := c.clock.Now-failedAt, min(firstBackoff<<i, longestBackoff); waited < most/4 || waited > most {
				t.Fatalf("seed %d waited %s after failure %d", seed, waited, i+1)
			}
		}
		firsts[c.dials[1]] = true
	}
	if len(firsts) != 20 {
		t.Errorf("20 devices came back at only %d moments", len(firsts))
	}
}

func TestAFullRelayIsLeftAloneAndEachFailureKeepsItsCause(t *testing.T) {
	c := dialled(t, 1)
	c.Closed(ErrFull)
	c.wait(6 * s)
	if len(c.dials) != 2 || c.dials[1] < retryWhenFull {
		t.Errorf("dialled at %v", c.dials)
	}
	c.Closed(ErrOwnLimit)
	if !slices.EqualFunc(c.failures, []error{ErrFull, ErrOwnLimit}, errors.Is) {
		t.Errorf("the failures are %v", c.failures)
	}
}

func TestGarbageIsObserved(t *testing.T) {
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
		c := connected(t)
		c.Receive(frame)
		if c.malformed != 1 || !c.CaughtUp() {
			t.Errorf("%s: %d malformed frames, and caught up is %v", name, c.malformed, c.CaughtUp())
		}
	}
	c := connected(t)
	c.Receive([]byte{0x82, 6, 0x80})
	if c.malformed != 0 || c.odd != 1 {
		t.Error("a frame of the protocol that we do not use was not skipped")
	}
}

func TestADeviceImportsNothingThatJudgesIt(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	imported := strings.Fields(string(out))
	if !slices.Contains(imported, "wealdsim/sim/internal/judge/observe") {
		t.Fatalf("go list printed %s", out)
	}
	for _, judge := range []string{"check", "excuse", "tally"} {
		if slices.Contains(imported, "wealdsim/sim/internal/"+judge) {
			t.Errorf("package device depends on %s", judge)
		}
	}
}
