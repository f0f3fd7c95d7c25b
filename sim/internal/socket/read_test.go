package socket

import (
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// frame is a WebSocket frame from a server.
func frame(first byte, payload []byte) []byte {
	switch n := len(payload); {
	case n < 126:
		return slices.Concat([]byte{first, byte(n)}, payload)
	case n < 1<<16:
		return slices.Concat(binary.BigEndian.AppendUint16([]byte{first, 126}, uint16(n)), payload)
	}
	return slices.Concat(binary.BigEndian.AppendUint64([]byte{first, 127}, uint64(len(payload))), payload)
}

func upgraded(r *http.Request) http.Header {
	accept := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	return http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Accept": {base64.StdEncoding.EncodeToString(accept[:])}}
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

// hear serves those bytes in random pieces, and returns what a device made of them and what it wrote back.
func hear(t *testing.T, r *rand.Rand, served []byte, holdAt int) (heard [][]byte, answer []byte, ended error) {
	answered := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		c, _, _ := http.NewResponseController(w).Hijack()
		defer c.Close()
		_ = (&http.Response{ProtoMajor: 1, ProtoMinor: 1, StatusCode: http.StatusSwitchingProtocols, Header: upgraded(req)}).Write(c)
		_, _ = io.ReadFull(c, make([]byte, 8))
		for rest := served; len(rest) > 0; time.Sleep(20 * time.Microsecond) {
			n := min(1+r.IntN(1<<r.IntN(19)), len(rest))
			_, _ = c.Write(rest[:n])
			rest = rest[n:]
		}
		_ = c.(*net.TCPConn).CloseWrite()
		back, _ := io.ReadAll(c)
		answered <- back
	}))
	defer server.Close()
	e := &Engine{cfg: Config{Dialer: &Dialer{URLs: []*url.URL{{Scheme: "ws", Host: server.Listener.Addr().String()}}}}, epoch: time.Now(), loosen: func() {}}
	e.ctx, e.stop = context.WithCancel(t.Context())
	l := e.newLoop()
	defer e.Close()
	if err := l.launch(); err != nil {
		t.Fatal(err)
	}
	p := &listener{holdAt: holdAt, closed: make(chan error)}
	p.transport = &transport{loop: l, peer: p}
	l.call(p.Dial)
	ended = <-p.closed
	return p.heard, <-answered, ended
}

func TestMessagesArriveWholeAndInOrderWhoeverReadsThem(t *testing.T) {
	sizes := []int{0, 1, 125, 126, 240, 240, 240, 4096, 65535, 65536, 200_000}
	for seed := range uint64(60) {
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
		got, answer, err := hear(t, r, append(served, last[:r.IntN(len(last))]...), r.IntN(40))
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
		got, _, err := hear(t, rand.New(rand.NewPCG(1, 0)), slices.Concat(largest, bad), 0)
		if len(got) != 1 || len(got[0]) != wire.MaxFrame || !errors.Is(err, device.ErrOversize) {
			t.Errorf("heard %d messages, and then %v", len(got), err)
		}
	}
}

// recording plays a server's bytes to the WebSocket library.
type recording struct{ io.Reader }

func (recording) Write(b []byte) (int, error) { return len(b), nil }
func (recording) Close() error                { return nil }
func (r recording) RoundTrip(req *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusSwitchingProtocols, Header: upgraded(req), Body: r}, nil
}

func FuzzPlainMessage(f *testing.F) {
	for _, size := range []int{0, 125, 126, 300} {
		f.Add(append(frame(0x82, bytes.Repeat([]byte{7}, size)), 0x82))
	}
	f.Add([]byte{0x82, 127, 0, 0, 0, 0, 0, 0, 0, 1, 9})
	f.Add([]byte{0x82, 127, 0x80, 0, 0, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, b []byte) {
		message, size, plain := plainMessage(b)
		if !plain {
			return
		}
		ws, _, err := websocket.Dial(t.Context(), "ws://recording", &websocket.DialOptions{HTTPClient: &http.Client{Transport: recording{
			io.MultiReader(bytes.NewReader(b), iotest.ErrReader(errHungUp)),
		}}})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = ws.CloseNow() }()
		ws.SetReadLimit(wire.MaxFrame)
		kind, want, err := ws.Read(context.Background())
		if whole := err == nil && kind == websocket.MessageBinary; whole != (size > 0) || (whole && !bytes.Equal(message, want)) {
			t.Errorf("took %d bytes for %x; the library reads %x, %v", size, message, want, err)
		}
	})
}
