package socket

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"wealdsim/sim/internal/engine/framing"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// frame is a WebSocket frame from a server, of the kind that its first byte says.
func frame(first byte, payload []byte) []byte {
	b := framing.Append(nil, payload)
	b[0] = first
	return b
}

// tap keeps the socket that a WebSocket is accepted on.
type tap struct {
	http.ResponseWriter
	conn net.Conn
}

func (t *tap) Hijack() (_ net.Conn, rw *bufio.ReadWriter, err error) {
	t.conn, rw, err = http.NewResponseController(t.ResponseWriter).Hijack()
	return t.conn, rw, err
}

// listener is a peer that speaks first, as a device does, and keeps what it hears.
type listener struct {
	*transport
	heard  [][]byte
	holdAt int
	closed chan error
}

func (p *listener) Opened()          { p.Send([]byte("hi")) }
func (p *listener) Closed(err error) { p.closed <- err }
func (p *listener) Receive(b []byte) {
	if p.heard = append(p.heard, bytes.Clone(b)); len(p.heard) == p.holdAt {
		p.Hold(true)
		p.loop.clock.After(time.Millisecond, func() { p.Hold(false) })
	}
}

// path is a way for bytes to reach a device.
type path struct{ portable, secure bool }

var paths = []path{{false, false}, {false, true}, {true, false}, {true, true}}

// launched is a loop with no fleet, which the test closes.
func launched(t *testing.T, cfg Config) *loop {
	e := &Engine{cfg: cfg, epoch: time.Now(), loosen: func() {}}
	e.ctx, e.stop = context.WithCancel(t.Context())
	l := e.newLoop()
	if err := l.launch(); err != nil {
		t.Fatal(err)
	}
	return l
}

// reach starts a server, and returns how an engine reaches it by that path.
func (p path) reach(server *httptest.Server) Config {
	u := &url.URL{Scheme: "ws", Host: server.Listener.Addr().String()}
	if p.secure {
		u.Scheme = "wss"
		server.StartTLS()
	} else {
		server.Start()
	}
	return Config{Dialer: &Dialer{URLs: []*url.URL{u}, TLS: &tls.Config{InsecureSkipVerify: true}}, Portable: p.portable}
}

// hear serves those bytes in random pieces, and returns what a device made of them and what it wrote back.
func hear(t *testing.T, by path, r *rand.Rand, served []byte, holdAt int) (heard [][]byte, answer []byte, ended error) {
	answered := make(chan []byte, 1)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		tap := &tap{ResponseWriter: w}
		ws, _ := websocket.Accept(tap, req, nil)
		defer func() { _ = ws.CloseNow() }()
		c := tap.conn
		_, _, _ = ws.Read(t.Context())
		for rest := served; len(rest) > 0; time.Sleep(20 * time.Microsecond) {
			n := min(1+r.IntN(1<<r.IntN(19)), len(rest))
			_, _ = c.Write(rest[:n])
			rest = rest[n:]
		}
		_ = c.(interface{ CloseWrite() error }).CloseWrite()
		back, _ := io.ReadAll(c)
		answered <- back
	}))
	defer server.Close()
	l := launched(t, by.reach(server))
	defer l.engine.Close()
	p := &listener{holdAt: holdAt, closed: make(chan error)}
	p.transport = &transport{loop: l, peer: p}
	l.call(p.Dial)
	ended = <-p.closed
	return p.heard, <-answered, ended
}

func TestMessagesArriveWholeAndInOrderWhoeverReadsThem(t *testing.T) {
	sizes := []int{0, 1, 125, 126, 240, 240, 240, 4096, 65535, 65536, 200_000}
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 0))
		var served []byte
		var want [][]byte
		pinged := false
		for i := range 12 {
			message := bytes.Repeat([]byte{byte(i), 0x82, 126}, 70_000)[:sizes[r.IntN(len(sizes))]]
			switch half := len(message) / 2; r.IntN(30) {
			case 0:
				served = slices.Concat(served, frame(0x02, message[:half]), frame(0x80, message[half:]))
			case 1:
				served, pinged = slices.Concat(served, frame(0x89, nil), frame(0x82, message)), true
			default:
				served = append(served, frame(0x82, message)...)
			}
			want = append(want, message)
		}
		// A close inside a message is a broken link, and no message.
		last := frame(0x82, make([]byte, 300))
		got, answer, err := hear(t, paths[seed%4], r, append(served, last[:r.IntN(len(last))]...), r.IntN(40))
		if !slices.EqualFunc(got, want, bytes.Equal) || !errors.Is(err, errHungUp) {
			t.Errorf("seed %d: heard %d of %d messages, or other ones, and then %v", seed, len(got), len(want), err)
		}
		if ponged := bytes.HasPrefix(answer, []byte{0x8a}); ponged != pinged {
			t.Errorf("seed %d: pinged %v, and answered %x", seed, pinged, answer)
		}
	}
}

func TestTextAndOversizeMessagesEndTheConnection(t *testing.T) {
	largest := frame(0x82, make([]byte, wire.MaxFrame))
	for _, bad := range [][]byte{frame(0x81, []byte("text")), frame(0x82, make([]byte, wire.MaxFrame+1))} {
		for _, by := range paths {
			got, _, err := hear(t, by, rand.New(rand.NewPCG(1, 0)), slices.Concat(largest, bad), 0)
			if len(got) != 1 || len(got[0]) != wire.MaxFrame || !errors.Is(err, device.ErrOversize) {
				t.Errorf("%+v: heard %d messages, and then %v", by, len(got), err)
			}
		}
	}
}

func TestADevicesLaterConnectionsResumeItsOwnTLSSession(t *testing.T) {
	var resumed []bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		resumed = append(resumed, req.TLS.DidResume)
		accepting(w, req)
	}))
	defer server.Close()
	l := launched(t, path{secure: true}.reach(server))
	defer l.engine.Close()
	for range 2 {
		p := &listener{closed: make(chan error)}
		p.transport = &transport{loop: l, peer: p}
		for range 2 {
			l.call(p.Dial)
			<-p.closed
		}
	}
	server.Close()
	if !slices.Equal(resumed, []bool{false, true, false, true}) {
		t.Errorf("of two connections each of two devices, these resumed: %v", resumed)
	}
}

// flooder sends until its link is congested.
type flooder struct {
	listener
	sent chan int
}

func (f *flooder) Opened() {
	n := 0
	for ; !f.Congested() && n < 1000; n++ {
		f.Send(bytes.Repeat([]byte{byte(n)}, 100_000))
	}
	f.sent <- n
}

func TestWhatASocketCannotTakeWaitsInOrderAndCongestsTheLink(t *testing.T) {
	for _, by := range paths {
		sent := make(chan int, 1)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			ws, _ := websocket.Accept(w, req, nil)
			defer func() { _ = ws.CloseNow() }()
			ws.SetReadLimit(-1)
			n := <-sent
			if n == 1000 {
				t.Errorf("%+v: 100 MB did not congest it", by)
			}
			for i := range n {
				if _, got, err := ws.Read(t.Context()); err != nil || !bytes.Equal(got, bytes.Repeat([]byte{byte(i)}, 100_000)) {
					t.Errorf("%+v: message %d of %d did not come whole: %v", by, i, n, err)
					return
				}
			}
		}))
		l := launched(t, by.reach(server))
		p := &flooder{listener{closed: make(chan error)}, sent}
		p.transport = &transport{loop: l, peer: p}
		l.call(p.Dial)
		<-p.closed
		l.engine.Close()
		server.Close()
		if l.backlog != 0 {
			t.Errorf("%+v: %d bytes are still counted as waiting", by, l.backlog)
		}
	}
}
