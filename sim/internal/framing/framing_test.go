package framing

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"io"
	"net/http"
	"testing"
	"testing/iotest"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/wire"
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

// byLibrary is the binary message that b begins with, if it has a whole one.
func byLibrary(t *testing.T, b []byte) (message []byte, whole bool) {
	played := recording{io.MultiReader(bytes.NewReader(b), iotest.ErrReader(io.ErrClosedPipe))}
	ws, _, err := websocket.Dial(t.Context(), "ws://recording", &websocket.DialOptions{HTTPClient: &http.Client{Transport: played}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = ws.CloseNow() }()
	ws.SetReadLimit(wire.MaxFrame)
	kind, message, err := ws.Read(t.Context())
	return message, err == nil && kind == websocket.MessageBinary
}

func TestTheLibraryAndCutReadWhatAppendWrites(t *testing.T) {
	for _, n := range []int{0, 1, 125, 126, 127, 65535, 65536, wire.MaxFrame} {
		frame := bytes.Repeat([]byte{1, 2, 3}, n)[:n]
		b := Append(nil, frame)
		theirs, whole := byLibrary(t, b)
		ours, size, _ := Cut(append(b, finalBinary))
		if !whole || !bytes.Equal(theirs, frame) || !bytes.Equal(ours, frame) || size != len(b) {
			t.Errorf("%d bytes came back as %d from the library, and %d from Cut", n, len(theirs), len(ours))
		}
	}
}

func FuzzCut(f *testing.F) {
	for _, n := range []int{0, 125, 126, 300} {
		b := Append(nil, bytes.Repeat([]byte{7}, n))
		f.Add(b)
		f.Add(b[:len(b)-1])
	}
	f.Add([]byte{finalBinary, in64Bits, 0, 0, 0, 0, 0, 0, 0, 1, 9})
	f.Add([]byte{finalBinary, in64Bits, 0x80, 0, 0, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, b []byte) {
		if ours, size, plain := Cut(b); plain {
			if theirs, whole := byLibrary(t, b); whole != (size > 0) || (whole && !bytes.Equal(ours, theirs)) {
				t.Errorf("Cut took %d bytes for %x, and the library reads %x", size, ours, theirs)
			}
		}
	})
}
