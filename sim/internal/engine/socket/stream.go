package socket

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
)

// bodyWait is how long the body of a 503 may lag behind its headers.
const bodyWait = time.Second

// stream is the connection under a WebSocket, until a loop takes it over.
type stream struct {
	net.Conn
	tcp *net.TCPConn
	// under is what TLS runs on, if there is TLS.
	under *underlay
	// unread is the bytes that came in the same packet as the answer to the upgrade.
	unread   []byte
	released bool
}

func newStream(c net.Conn) *stream { return &stream{Conn: c, tcp: c.(*net.TCPConn)} }

var errHungUp = errors.New("the relay closed the connection")

// hungUp hides io.EOF, which inside a message the WebSocket library would pass off as that message's end.
func hungUp(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errHungUp
	}
	return err
}

func (s *stream) Read(b []byte) (int, error) {
	if n := copy(b, s.unread); n > 0 {
		s.unread = s.unread[n:]
		return n, nil
	}
	n, err := s.Conn.Read(b)
	return n, hungUp(err)
}

// Close closes the socket without sending TLS's closing alert, which could block. It does nothing after release.
func (s *stream) Close() error {
	if s.released {
		return nil
	}
	return s.tcp.Close()
}

// release closes the library's WebSocket, which frees its buffers, and leaves the socket open for a loop.
func (s *stream) release(ws *websocket.Conn) {
	s.released = true
	_ = ws.CloseNow()
}

// upgrade makes the request for a WebSocket on the stream itself, so that no HTTP transport's buffers outlive it.
type upgrade struct {
	dialer *Dialer
	stream *stream
	// refused is the answer, if one came and was not 101.
	refused *answer
}

var errNotUpgraded = errors.New("the answer was not 101")

// RoundTrip returns an error for any answer but 101, so that no redirect is followed.
func (u *upgrade) RoundTrip(req *http.Request) (*http.Response, error) {
	s := u.stream
	if err := u.dialer.WithHeaders(req).Write(s); err != nil {
		return nil, err
	}
	reader := bufio.NewReaderSize(io.LimitReader(s, 64<<10), 512)
	resp, err := http.ReadResponse(reader, req)
	for err == nil && resp.StatusCode/100 == 1 && resp.StatusCode != http.StatusSwitchingProtocols {
		resp, err = http.ReadResponse(reader, req)
	}
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusSwitchingProtocols {
		// Frames may have come in the same packet as the answer.
		early, _ := reader.Peek(reader.Buffered())
		s.unread, resp.Body = append([]byte(nil), early...), s
		return resp, nil
	}
	u.refused = &answer{status: resp.StatusCode, header: resp.Header}
	if resp.StatusCode == http.StatusServiceUnavailable || resp.StatusCode == http.StatusBadRequest {
		_ = s.tcp.SetReadDeadline(time.Now().Add(bodyWait))
		opening, _ := io.ReadAll(io.LimitReader(resp.Body, 32)) // what came before an error is enough
		u.refused.opening = string(opening)
	}
	return nil, errNotUpgraded
}
