package socket

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"wealdsim/sim/internal/spool"
)

// bodyWait is how long the body of a 503 may lag behind its headers.
const bodyWait = time.Second

// stream is the connection under a WebSocket.
type stream struct {
	net.Conn
	tcp   *net.TCPConn
	spool *spool.Conn
	// unread and broken are what has been taken from the socket and not dealt with.
	unread []byte
	broken error
}

func (s *stream) secure() bool { return s.Conn != net.Conn(s.spool) }

var errHungUp = errors.New("the relay closed the connection")

// Read hides io.EOF, which inside a message the WebSocket library would pass off as that message's end.
func (s *stream) Read(b []byte) (int, error) {
	if n := copy(b, s.unread); n > 0 {
		s.unread = s.unread[n:]
		return n, nil
	} else if s.broken != nil {
		return 0, s.broken
	}
	n, err := s.Conn.Read(b)
	if err != nil && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		err = errHungUp
	}
	return n, err
}

// Close does not wait to say goodbye in TLS.
func (s *stream) Close() error { return s.tcp.Close() }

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
	if resp.StatusCode == http.StatusServiceUnavailable {
		_ = s.tcp.SetReadDeadline(time.Now().Add(bodyWait))
		opening, _ := io.ReadAll(io.LimitReader(resp.Body, 32)) // what came before an error is enough
		u.refused.opening = string(opening)
	}
	return nil, errNotUpgraded
}
