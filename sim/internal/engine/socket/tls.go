package socket

import (
	"crypto/tls"
	"encoding/binary"
	"net"
	"sync/atomic"
)

// underlay is what TLS runs on. For the handshake that is the socket. Afterwards a loop reads and writes
// the socket, and TLS only turns the loop's bytes into others, so that it never waits and needs no goroutine.
type underlay struct {
	net.Conn // nil once a loop has taken over
	in       []byte
	out      *[]byte
	records
}

// records tracks where the records of a TLS stream end, so that package tls is given one at a time and buffers no others.
// A loop can then skip the final Read that would find nothing, which costs nearly as much as decrypting a record.
type records struct {
	header [5]byte
	// filled is how much of the header has passed, and left how much of the body has yet to.
	filled, left int
}

// follow passes over the next bytes of the stream as far as the end of a record, and returns how many that is.
func (r *records) follow(b []byte) int {
	n := 0
	if r.left == 0 {
		n = copy(r.header[r.filled:], b)
		if r.filled += n; r.filled < len(r.header) {
			return n
		}
		r.filled, r.left = 0, int(binary.BigEndian.Uint16(r.header[3:]))
	}
	body := min(r.left, len(b)-n)
	r.left -= body
	return n + body
}

// errDry says that TLS has consumed every byte that the loop has read. Package tls takes a temporary error as "try again later".
var errDry net.Error = dry{}

type dry struct{}

func (dry) Error() string   { return "nothing more has been read" }
func (dry) Timeout() bool   { return true }
func (dry) Temporary() bool { return true }

func (u *underlay) Read(b []byte) (int, error) {
	if u.Conn != nil {
		n, err := u.Conn.Read(b)
		for rest := b[:n]; len(rest) > 0; {
			rest = rest[u.follow(rest):]
		}
		return n, err
	}
	if len(u.in) == 0 {
		return 0, errDry
	}
	n := copy(b, u.in[:u.follow(u.in[:min(len(b), len(u.in))])])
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
