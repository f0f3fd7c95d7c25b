package founder

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

var theInvite = Invite{token: [16]byte{0xab, 1, 15: 0xcd}, code: "7K2M-Q0ZD-41XH"}

// bench is a hub that waits to be founded, reached without sockets.
type bench struct {
	t         *testing.T
	path      string
	key       Key
	admission *relay.Admission
	store     *store.Memory

	mu    sync.Mutex
	hub   *relay.Hub
	ahead time.Duration // how far the hub's clock has been put forward
	// steps counts sends and receives. The one that is numbered cutAt fails, and so do all after it.
	steps, cutAt int
	pushed       map[wire.ID]int // by group
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, path: filepath.Join(t.TempDir(), "key"), store: store.NewMemory(), pushed: map[wire.ID]int{}}
	b.admission = &relay.Admission{Token: theInvite.token, Code: theInvite.code, Salt: wire.ID{7}}
	b.start()
	return b
}

func (b *bench) start() {
	b.hub = kinds.Hub(relay.Config{
		Profile: relay.Reference{}, Store: b.store, Signer: presence.Ed25519{}, Admission: b.admission,
		Challenge: func() []byte { return []byte("challenge") },
	})
}

func founded(t *testing.T) *bench {
	b := newBench(t)
	check(t, b.found(theInvite))
	var err error
	b.key, err = ReadKey(b.path)
	check(t, err)
	return b
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) found(invites ...Invite) error {
	f, err := Prepare(b.path, invites)
	if err != nil {
		return err
	}
	return f.Run(b.t.Context(), b.dial)
}

type pipe struct {
	*bench
	hub  *relay.Hub
	conn *relay.Conn
}

func (b *bench) dial(context.Context) (Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return pipe{b, b.hub, b.hub.Open(func() {})}, nil
}

var errCut = errors.New("the line was cut")

func (p pipe) cut() bool {
	p.steps++
	return p.cutAt > 0 && p.steps >= p.cutAt
}

func (p pipe) Send(_ context.Context, frame []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut() {
		return errCut
	}
	if w := p.hub.Receive(p.conn, frame, time.Now().Add(p.ahead)); w != nil {
		p.hub.Stored(w, p.store.Append([]*relay.Write{w}))
	}
	return nil
}

func (p pipe) Receive(context.Context) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut() {
		return nil, errCut
	}
	frame := p.hub.Next(p.conn)
	if frame == nil {
		return nil, io.EOF
	}
	if e, ok := wire.ViewPush(frame); ok {
		p.pushed[e.Group]++
	}
	return frame, nil
}

func (p pipe) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hub.Close(p.conn)
}
