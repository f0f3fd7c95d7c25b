package relay_test

import (
	"reflect"
	"testing"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

var (
	keys            = presence.Secret{1}.Keyring(presence.Checksum{}, 0, 8, 2)
	group, another  = keys.Groups[0], keys.Groups[1]
	foreign, absent = wire.ID{1}, wire.ID{2}
	challenge       = []byte("challenge")
	notice          = wire.SubAck{Group: group}
)

// bench is a hub, its store and its clock.
type bench struct {
	*relay.Hub
	t       *testing.T
	store   *store.Memory
	now     time.Time
	devices int
	written uint64
}

func newBench(t *testing.T, cfg relay.Config) *bench {
	b := &bench{t: t, store: store.NewMemory(), now: time.Unix(1_800_000_000, 0)}
	cfg.Store, cfg.Signer, cfg.Challenge = b.store, keys.Signer, func() []byte { return challenge }
	if cfg.Profile == nil {
		cfg.Profile = relay.Reference{}
	}
	b.Hub = kinds.Hub(cfg)
	return b
}

func bothProfiles(t *testing.T, test func(t *testing.T, b *bench, reference bool)) {
	for _, p := range []relay.Profile{relay.Reference{}, relay.Wealdrelay{}} {
		t.Run(reflect.TypeOf(p).Name(), func(t *testing.T) {
			test(t, newBench(t, relay.Config{Profile: p}), p == relay.Reference{})
		})
	}
}

// client is a connection that reads only when a test says so.
type client struct {
	*bench
	conn *relay.Conn
}

func (b *bench) open() client { return client{b, b.Open(func() {})} }

func auth(device int) wire.Auth {
	key := &keys.Members[device%len(keys.Members)]
	return wire.Auth{Key: key.Public(), Signature: keys.Signer.Sign(key, challenge)}
}

func (b *bench) admit(version uint16, groups ...wire.ID) client {
	c := b.open()
	b.devices++
	c.send(wire.Connect{Version: version, Groups: groups}, auth(b.devices)).read()
	return c
}

func (b *bench) sender() client { return b.admit(wire.MaxVersion, group, another) }

func (b *bench) reader() client {
	c := b.sender()
	c.send(wire.Sub{Group: group, From: 1}).read()
	return c
}

func (c client) sendBytes(frame []byte) client {
	if w := c.Receive(c.conn, frame, c.now); w != nil {
		c.Stored(w, c.store.Append([]*relay.Write{w}))
	}
	return c
}

func (c client) send(frames ...wire.Frame) client {
	for _, f := range frames {
		c.sendBytes(wire.Encode(f))
	}
	return c
}

func (c client) read() (frames []wire.Frame) {
	c.t.Helper()
	for b := c.Next(c.conn); b != nil; b = c.Next(c.conn) {
		f, err := wire.Decode(b)
		if err != nil {
			c.t.Fatalf("the hub sent %x: %v", b, err)
		}
		frames = append(frames, f)
	}
	return frames
}

// expect reads everything queued, which must be those frames.
func (c client) expect(want ...wire.Frame) {
	c.t.Helper()
	got := c.read()
	if !reflect.DeepEqual(encoded(got), encoded(want)) {
		c.t.Fatalf("got %d frames: %.300v\nwant %d: %.300v", len(got), got, len(want), want)
	}
}

func encoded(frames []wire.Frame) (out [][]byte) {
	for _, f := range frames {
		out = append(out, wire.Encode(f))
	}
	return out
}

func only[F wire.Frame](frames []wire.Frame) (out []F) {
	for _, f := range frames {
		if f, ok := f.(F); ok {
			out = append(out, f)
		}
	}
	return out
}

func beat(size int) wire.Live { return wire.Live{Group: group, CT: make([]byte, size)} }

func sending(e wire.Envelope) wire.Send { return wire.Send{Envelope: wire.Marshal(e)} }

// envelope returns one that is unlike any before it.
func (b *bench) envelope(size int) wire.Envelope {
	b.written++
	return wire.NewEnvelope(group, keys.Seal(0, presence.Label{Holds: presence.AnEnvelope, Number: b.written}, nil, size))
}

// firstPush is an envelope as the hub pushes it when it is the first of its group.
func (b *bench) firstPush(e wire.Envelope) wire.Push {
	e.Seq, e.TS = 1, uint64(b.now.UnixMilli())
	return wire.Push{Envelope: wire.Marshal(e)}
}

func (b *bench) write(n, size int) {
	c := b.sender()
	for range n {
		c.send(sending(b.envelope(size))).read()
	}
}

// floodWithBeats sends more beats than any queue holds, each sender within its budget.
func (b *bench) floodWithBeats() {
	for range 6 {
		c := b.sender()
		for range 50 {
			c.send(beat(200))
		}
	}
}
