package framing

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/protocol/wire"
)

// recording plays a server's bytes to the WebSocket library.
type recording struct{ io.Reader }

func (recording) Write(b []byte) (int, error) { return len(b), nil }
func (recording) Close() error                { return nil }

func (r recording) RoundTrip(req *http.Request) (*http.Response, error) {
	accept := sha1.Sum([]byte(req.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	header := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Accept": {base64.StdEncoding.EncodeToString(accept[:])}}
	return &http.Response{StatusCode: http.StatusSwitchingProtocols, Header: header, Body: r}, nil
}

// byLibrary is the binary messages that b holds, up to the first thing that is none.
func byLibrary(t *testing.T, b []byte) (messages [][]byte) {
	played := recording{io.MultiReader(bytes.NewReader(b), iotest.ErrReader(io.ErrClosedPipe))}
	ws, _, err := websocket.Dial(t.Context(), "ws://recording", &websocket.DialOptions{HTTPClient: &http.Client{Transport: played}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(wire.MaxFrame)
	for {
		kind, message, err := ws.Read(t.Context())
		if err != nil || kind != websocket.MessageBinary {
			return messages
		}
		messages = append(messages, message)
	}
}

type collector struct{ messages [][]byte }

func (c *collector) Message(b []byte) { c.messages = append(c.messages, bytes.Clone(b)) }
func (*collector) Ping([]byte)        {}

// byReader is the same from a Reader that gets b in pieces of that size.
func byReader(b []byte, piece int) (messages [][]byte, err error) {
	var r Reader
	var c collector
	for data := range slices.Chunk(b, piece) {
		if err = r.Read(data, &c); err != nil {
			break
		}
	}
	return c.messages, err
}

var sizes = []int{0, 1, 7, 8, 125, 126, 127, 65535, 65536, wire.MaxFrame}

func TestTheLibraryAndTheReaderReadWhatAppendWrites(t *testing.T) {
	var b []byte
	var want [][]byte
	for _, n := range sizes {
		want = append(want, bytes.Repeat([]byte{1, 2, 3}, n)[:n])
		b = Append(b, want[len(want)-1])
	}
	if !slices.EqualFunc(byLibrary(t, b), want, bytes.Equal) {
		t.Error("the library reads other messages")
	}
	for _, piece := range []int{1, 2, 3, 11, 4096, len(b)} {
		if got, err := byReader(b, piece); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("in pieces of %d bytes, the reader finds other messages", piece)
		}
	}
}

// hijacked plays a client's bytes to the library's server.
type hijacked struct {
	http.ResponseWriter
	played []byte
}

func (h hijacked) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	ours, theirs := net.Pipe()
	go func() {
		_, _ = theirs.Write(h.played)
		_ = theirs.Close()
	}()
	return ours, bufio.NewReadWriter(bufio.NewReader(ours), bufio.NewWriter(io.Discard)), nil
}

func TestTheLibraryReadsWhatAppendMaskedWrites(t *testing.T) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header = http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}
	for _, n := range sizes {
		want := bytes.Repeat([]byte{1, 2, 3}, n)[:n]
		ws, err := websocket.Accept(hijacked{httptest.NewRecorder(), AppendMasked(nil, Binary, want)}, request, nil)
		if err != nil {
			t.Fatal(err)
		}
		ws.SetReadLimit(-1)
		if kind, got, err := ws.Read(t.Context()); err != nil || kind != websocket.MessageBinary || !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back as %d others: %v", n, len(got), err)
		}
		_ = ws.CloseNow()
	}
}

func FuzzReader(f *testing.F) {
	for _, n := range []int{0, 125, 126, 300} {
		b := Append(Append(nil, bytes.Repeat([]byte{7}, n)), []byte{1})
		f.Add(b, uint8(n))
		f.Add(b[:len(b)-1], uint8(0))
	}
	for _, b := range [][]byte{
		{0x82, in64Bits, 0, 0, 0, 0, 0, 0, 0, 1, 9},
		{0x82, in64Bits, 0x80, 0, 0, 0, 0, 0, 0, 0},
		{0x02, 1, 5, 0x89, 1, 6, 0x00, 0, 0x80, 1, 7, 0x82, 0}, // a ping among fragments
		{0x02, 1, 5, 0x82, 1, 6},                               // a message inside another
		{0x80, 1, 5}, {0xc2, 1, 5}, {0x82, 0x81, 0, 0, 0, 0, 5}, {0x09, 0, 0x82, 0}, {0x88, 0, 0x82, 0}, {0x83, 0, 0x82, 0},
	} {
		f.Add(b, uint8(2))
	}
	f.Fuzz(func(t *testing.T, b []byte, piece uint8) {
		ours, err := byReader(b, int(piece)+1)
		theirs := byLibrary(t, b)
		if errors.Is(err, errMasked) { // which RFC 6455 forbids, and the library lets pass
			theirs = theirs[:min(len(ours), len(theirs))]
		}
		if !slices.EqualFunc(ours, theirs, bytes.Equal) {
			t.Errorf("the reader finds %x, and the library %x", ours, theirs)
		}
	})
}
