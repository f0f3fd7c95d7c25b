package sim

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"sync"
	"testing"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/server"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// serve runs a hub in this process, broken by tamper if that is set, and returns what reaches it.
func serve(t *testing.T, tamper func(*virtual.Config)) (*server.Server, Options) {
	return serveFor(t, load(t, "smoke"), tamper, false)
}

// serveFor is serve with a scenario's settings, and with TLS if secure is set.
func serveFor(t *testing.T, sc scenarios.Scenario, tamper func(*virtual.Config), secure bool) (*server.Server, Options) {
	disk := must(store.OpenDisk(t.TempDir()+"/store", false))
	cfg := virtual.Config{Plan: must(plan.New(sc)), Start: func(h *relay.Hub) relay.Rules { return h }}
	cfg.Hub = must(relay.ReadSettings("reference", func(name string) string { return Target{}.Setting(sc, name) }))
	cfg.Hub.Store, cfg.Hub.Signer, cfg.Hub.Challenge = disk, presence.Ed25519{}, func() []byte { return []byte(rand.Text()) }
	if tamper != nil {
		tamper(&cfg)
	}
	if cfg.Hub.Store != relay.Store(disk) {
		cfg.Hub.Store = &guarded{store: cfg.Hub.Store}
	}
	hub := kinds.Hub(cfg.Hub)
	s := &server.Server{Hub: hub, Rules: cfg.Start(hub), Store: cfg.Hub.Store, MaxConnections: cfg.Hub.MaxConnections}
	l, done := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	opts := Options{Target: Target{URLs: []string{"ws://" + l.Addr().String()}}}
	if secure {
		lender := httptest.NewTLSServer(nil) // of its certificate
		lender.Close()
		l, opts.Target = tls.NewListener(l, lender.TLS), Target{URLs: []string{"wss://" + l.Addr().String()}, Insecure: true}
	}
	opts.Target.MayWrite = &Allowance{Most: 1 << 40}
	ctx, stop := context.WithCancel(context.Background())
	go func() { done <- s.Serve(ctx, l) }()
	t.Cleanup(func() {
		stop()
		must(0, <-done)
		must(0, disk.Close())
	})
	return s, opts
}

// guarded makes a store that was written for virtual time safe for a server's goroutines.
type guarded struct {
	mu    sync.Mutex
	store relay.Store
}

func under[T any](g *guarded, f func() T) T {
	g.mu.Lock()
	defer g.mu.Unlock()
	return f()
}

func (g *guarded) Append(w []*relay.Write) error {
	return under(g, func() error { return g.store.Append(w) })
}
func (g *guarded) Removed(id wire.ID) uint64 {
	return under(g, func() uint64 { return g.store.Removed(id) })
}
func (g *guarded) Head(id wire.ID) uint64 { return under(g, func() uint64 { return g.store.Head(id) }) }
func (g *guarded) Seq(id, hash wire.ID) uint64 {
	return under(g, func() uint64 { return g.store.Seq(id, hash) })
}
func (g *guarded) Items(id wire.ID, lower, upper uint64) wire.Items {
	return under(g, func() wire.Items { return g.store.Items(id, lower, upper) })
}
func (g *guarded) Frame(id wire.ID, seq uint64) []byte {
	return under(g, func() []byte { return g.store.Frame(id, seq) })
}

// onEveryPath runs a test with each way of reading sockets, with and without TLS, all at once.
func onEveryPath(t *testing.T, test func(t *testing.T, serve func(func(*virtual.Config)) Options)) {
	var running sync.WaitGroup
	for path := range 4 {
		portable, secure := path&1 != 0, path&2 != 0
		running.Go(func() {
			t.Run(fmt.Sprintf("portable=%v,TLS=%v", portable, secure), func(t *testing.T) {
				test(t, func(tamper func(*virtual.Config)) Options {
					_, opts := serveFor(t, load(t, "smoke"), tamper, secure)
					opts.portable = portable
					return opts
				})
			})
		})
	}
	running.Wait()
}

func (g *guarded) Size(id wire.ID, lower, upper uint64) (rows, bytes uint64) {
	under(g, func() uint64 { rows, bytes = g.store.Size(id, lower, upper); return 0 })
	return rows, bytes
}
