package socket

import (
	"crypto/tls"
	"net"
	"sync/atomic"
)

// underlay is what TLS runs on. For the handshake that is the socket. Afterwards a loop reads and writes
// the socket, and TLS only turns the loop's bytes into others, so that it never waits and needs no goroutine.
type underlay struct {
	net.Conn // nil once a loop has taken over
	in       []byte
	out      *[]byte
}

// errDry says that all which the loop has read is used up. Package tls takes a temporary error as "try again later".
var errDry net.Error = dry{}

type dry struct{}

func (dry) Error() string   { return "nothing more has been read" }
func (dry) Timeout() bool   { return true }
func (dry) Temporary() bool { return true }

func (u *underlay) Read(b []byte) (int, error) {
	if u.Conn != nil {
		return u.Conn.Read(b)
	}
	if len(u.in) == 0 {
		return 0, errDry
	}
	n := copy(b, u.in)
	u.in = u.in[n:]
	return n, nil
}

func (u *underlay) Write(b []byte) (int, error) {
	if u.Conn != nil {
		return u.Conn.Write(b)
	}
	*u.out = append(*u.out, b...)
	return len(b), nil
}

// session is one device's TLS session. As with a real client, its first connection makes a full handshake and later ones resume.
type session struct {
	state atomic.Pointer[tls.ClientSessionState]
}

func (s *session) Get(string) (*tls.ClientSessionState, bool) {
	state := s.state.Load()
	return state, state != nil
}

func (s *session) Put(_ string, state *tls.ClientSessionState) { s.state.Store(state) }
