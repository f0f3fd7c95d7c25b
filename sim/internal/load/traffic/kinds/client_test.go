package kinds

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const s = time.Second

// client is one device, with the test in place of its link and its relay.
type client struct {
	*device.Device
	t     *testing.T
	home  *traffic.Workspace
	clock *clock.Clock
	group wire.ID
	sent  []wire.Frame
}

func (*client) Dial()               {}
func (*client) Close(device.Ending) {}

func (c *client) Send(frame []byte) {
	f, err := wire.Decode(frame)
	if err != nil {
		c.t.Fatalf("the device sent %x: %v", frame, err)
	}
	c.sent = append(c.sent, f)
}

func connected(t *testing.T) *client {
	counts := tally.New(&clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}, func(time.Duration) results.Phase { return results.Calm })
	p, keys := &plan.Plan{}, presence.Secret{1}.Keyring(presence.Checksum{}, 0, 2, 1)
	p.Scenario.Population.Devices, p.Scenario.Population.Groups = 2, 1
	layout := plan.Workspace{Size: 2, Groups: 1}
	w := traffic.NewWorkspace(p, layout, keys, p.Members(layout), []uint64{0}, &excuse.Run{Tally: counts})
	w.Add(All()...)
	check.Watch(w)
	w.Devices = []*device.Device{device.New(&w.Home, 0, wire.MaxVersion), device.New(&w.Home, 1, wire.MaxVersion)}
	c := &client{Device: w.Devices[0], t: t, home: w, clock: w.Clock, group: keys.Groups[0]}
	c.Attach(c)
	c.Start()
	c.accept()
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
func (c *client) accept() {
	c.Opened()
	c.gets(wire.ConnectAck{Version: wire.MaxVersion}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{})
	c.gets(wire.SubAck{Group: c.group, Head: 1}, c.settled())
}

func (c *client) wait(d time.Duration) { c.clock.RunUntil(c.clock.Now + d) }

func (c *client) write() { envelopes.Of(c.home).Write(c.Device, 0, 200, c.clock.Now) }

func (c *client) beat(style beats.Style) { beats.Of(c.home).Send(c.Device, style, c.clock.Now) }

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

// writes returns an envelope that must go out at once, and the ack that it would get.
func (c *client) writes(seq uint64) (wire.Send, wire.SendAck) {
	c.t.Helper()
	c.write()
	sends := take[wire.Send](c)
	if len(sends) != 1 {
		c.t.Fatalf("%d envelopes went out", len(sends))
	}
	e, _ := wire.DecodeEnvelope(sends[0].Envelope)
	return sends[0], wire.SendAck{Hash: e.Hash, Seq: seq}
}

func (c *client) resent(want ...wire.Send) {
	c.t.Helper()
	got := take[wire.Send](c)
	if !slices.EqualFunc(got, want, func(a, b wire.Send) bool { return bytes.Equal(a.Envelope, b.Envelope) }) {
		c.t.Fatalf("by %s, %d envelopes were resent; want %d, unchanged and in order", c.clock.Now, len(got), len(want))
	}
}
