// Package server puts a hub's rules on real WebSockets.
package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// Server serves /relay, /healthz and the files under /blob.
type Server struct {
	Hub *relay.Hub
	// Rules is Hub, or a test's wrapper around it.
	Rules relay.Rules
	Store relay.Store
	// MaxConnections is the cap, or 0 for none.
	MaxConnections int
	// SlowerFlush is added to each flush of the store.
	SlowerFlush time.Duration

	mu        sync.Mutex // guards the rules and everything below
	conns     map[*conn]struct{}
	opening   int            // connections that have a place and are being upgraded
	strangers map[string]int // connections in the handshake, by address
	stopped   bool
	outbound  outbound
	writers   writers

	processors int
	writes     chan *commit
	running    sync.WaitGroup
}

// Serve runs until ctx is done, and returns once every connection is closed.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	s.conns, s.strangers, s.writes = map[*conn]struct{}{}, map[string]int{}, make(chan *commit, maxBatch)
	s.processors = runtime.GOMAXPROCS(0)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /relay", s.upgrade)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("/blob/", s.serveFile)
	web := &http.Server{Handler: mux, ReadHeaderTimeout: wire.HandshakeLimit}

	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(s.commitLoop)
	if rules, ok := s.Rules.(relay.Ticker); ok {
		background.Go(func() { s.every(ctx, relay.TickEvery, rules.Tick) })
	}
	background.Go(func() {
		s.every(ctx, time.Second, s.sweep)
		_ = web.Close()
	})
	err := web.Serve(l)
	cancel()
	s.locked(func() {
		s.stopped = true
		for c := range s.conns {
			_ = c.stream.Close()
		}
	})
	s.running.Wait()
	close(s.writes)
	background.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Inspect calls f with the hub's counts, which it must not keep.
func (s *Server) Inspect(f func(relay.Stats)) { s.locked(func() { f(s.Hub.Stats) }) }

// reserve takes a place for a connection, unless the cap or the address's share of it is reached.
func (s *Server) reserve(address string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := s.MaxConnections
	if s.stopped || (limit > 0 && (len(s.conns)+s.opening >= limit || s.strangers[address] >= max(limit/4, 1))) {
		s.Hub.Stats.Refusals["http/503"]++
		return false
	}
	s.opening++
	s.strangers[address]++
	s.running.Add(1)
	return true
}

// known stops counting a connection against its address's limit on handshakes, once its own has ended in any way.
func (s *Server) known(address string) {
	s.strangers[address]--
	if s.strangers[address] == 0 {
		delete(s.strangers, address)
	}
}

// every calls f at that interval, under the server's lock, until ctx is done.
func (s *Server) every(ctx context.Context, interval time.Duration, f func(now time.Time)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			s.locked(func() { f(now) })
		}
	}
}

// sweep ends the connections that have run out of time.
func (s *Server) sweep(now time.Time) {
	for c := range s.conns {
		c.sweep(now)
	}
}

func (c *conn) sweep(now time.Time) {
	timedOut := wire.RateLimited.After(5)
	handshake, idle := c.server.Hub.Deadlines()
	switch silent := now.Sub(c.heard); {
	case c.rules.Ending():
		if c.ended.IsZero() {
			c.ended = now
		} else if now.Sub(c.ended) >= relay.LingerLimit-time.Second {
			_ = c.stream.Close()
		}
	case c.address != "" && silent > handshake, c.address == "" && silent > idle+wire.PongLimit:
		c.rules.Expel(timedOut)
	case c.address == "" && silent > idle && !c.pinged:
		c.pinged = true
		c.server.running.Go(c.ping)
	}
}
