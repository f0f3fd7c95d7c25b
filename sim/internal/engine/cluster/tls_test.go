package cluster

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"wealdsim/sim/internal/stack"
)

// tap keeps all that has passed it.
type tap struct {
	mu   sync.Mutex
	seen bytes.Buffer
}

func (w *tap) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen.Write(b)
}

func (w *tap) before(address string) func(*net.TCPConn) {
	return func(conn *net.TCPConn) {
		behind, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer behind.Close()
		go func() { _, _ = io.Copy(conn, io.TeeReader(behind, w)) }()
		_, _ = io.Copy(behind, io.TeeReader(conn, w))
	}
}

func TestNeitherTheKeysNorTheTokenAreOnTheWire(t *testing.T) {
	const token = "a-long-random-token"
	t.Setenv(TokenVariable, token)
	job := Job{Secret: [32]byte{251, 252, 253, 254}, Door: stack.Door{Header: http.Header{"X-Gate": {"hunter2"}}}}
	c, err := Coordinate(t.Context(), Config{Remote: 1, Job: job})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var wire tap
	worker := NATS{URL: scripted(t, wire.before(c.js.Conn().Opts.InProcessServer.(*server.Server).Addr().String()))}

	// A worker with another token does not trust the server, and so does not tell it that token.
	if _, err := worker.reach(t.Context(), "another-token", func(error) {}); !strings.Contains(fmt.Sprint(err), "certificate") {
		t.Errorf("with another token: %v", err)
	}
	l, err := worker.reach(t.Context(), token, func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer l.js.Conn().Close()
	taken, err := l.jobs.Next()
	if err != nil {
		t.Fatal(err)
	}
	wire.mu.Lock()
	defer wire.mu.Unlock()
	for _, secret := range [][]byte{encode(job.Secret), []byte("hunter2")} {
		if !bytes.Contains(taken.Data(), secret) || bytes.Contains(wire.seen.Bytes(), secret) {
			t.Errorf("%s is not in the job, or is on the wire", secret)
		}
	}
	if seen := wire.seen.String(); len(seen) < len(taken.Data()) || strings.Contains(seen, token) || strings.Contains(seen, "another-token") {
		t.Errorf("the wire carried %q", seen)
	}
}
