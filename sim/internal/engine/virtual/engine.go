// Package virtual is the engine that runs devices and a hub in one event loop, in virtual time.
// The scenario and its seed fix everything that happens.
package virtual

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"maps"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/fleet"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/presence"
)

// Config is one virtual run.
type Config struct {
	Plan *plan.Plan
	// Hub is how the relay is set up. The engine supplies its signer and challenges.
	Hub relay.Config
	// Start, if set, wraps each hub that is started, so that a test can break its rules.
	Start func(*relay.Hub) relay.Rules
	// BackUp copies all that the hub has stored, and returns what puts that copy back. A test's store that keeps something of its own wraps it.
	BackUp func() (restore func())
	// AnyStrangers lets connections that have not authenticated fill the whole cap. It is for tests.
	AnyStrangers bool
	// Freeze, if set, stops the whole generator for a while, as a signal or a sleeping laptop would. It is for tests.
	Freeze Freeze
	// SocketBuffers, if set, replaces the bytes that a connection holds. With fewer, a test can fill a queue with a small flood.
	SocketBuffers int
	// Shards, if set, cuts each workspace into that many. With a FeedDelay they behave as if each were on a machine of its own.
	// Both are for tests.
	Shards    int
	FeedDelay time.Duration
	// Machine, if set, makes the relay take time.
	Machine *machine.Spec
	// Began is told when the load starts on the clock, and Emit, if set, takes each sample.
	Began func(start time.Duration)
	Emit  func(results.Sample)
	// Acked, if set, is told the outcome of every envelope.
	Acked tally.AckHook
}

// Freeze is a pause of the generator, from a time on the clock. Frames and timers that fall within it come late.
type Freeze struct{ At, For time.Duration }

// Engine is a run in progress.
type Engine struct {
	cfg     Config
	clock   clock.Clock
	fleet   *fleet.Fleet
	server  server
	flights flights
	history history
	conns   uint32
}

// Secret is the root of a virtual run's keys. They never meet a real relay, so the seed may fix them.
func Secret(seed uint64) presence.Secret {
	return blake3.Sum256(binary.BigEndian.AppendUint64([]byte("wealdsim virtual"), seed))
}

// New builds the devices and the relay.
func New(ctx context.Context, cfg Config) (e *Engine, err error) {
	cfg.SocketBuffers = cmp.Or(cfg.SocketBuffers, socketBuffers)
	e = &Engine{cfg: cfg, history: history{sum: blake3.New()}}
	e.clock.Epoch = Epoch
	e.server.engine = e
	e.server.start()
	emit := e.emit
	if cfg.Emit == nil {
		emit = nil
	}
	var shards []plan.Workspace
	for _, w := range cfg.Plan.Workspaces {
		shards = append(shards, w.Cut(cfg.Shards)...)
	}
	e.fleet, err = fleet.New(ctx, fleet.Config{
		Plan: cfg.Plan, Workspaces: shards, Clock: &e.clock, Publish: e.publish, ChangeAccess: e.changeAccess,
		Signer: presence.Checksum{}, Secret: Secret(cfg.Plan.Scenario.Seed), PresenceOff: cfg.Hub.PresenceOff,
		Handshakes: max(48, int(cfg.Plan.Scenario.Population.ConnectRate/100)), Emit: emit, Acked: cfg.Acked,
		Transport: func(peer device.Peer, _ int, _ bool) chaos.Transport { return &transport{engine: e, peer: peer} },
	})
	if f := cfg.Freeze; f.For > 0 {
		e.clock.At(f.At, func() {
			e.clock.Now += f.For
			e.fleet.Delayed(f.At, e.clock.Now)
			e.server.expire(f.For)
		})
	}
	return e, err
}

func (e *Engine) publish(fact feed.Fact) {
	delay := e.cfg.FeedDelay
	if delay == 0 {
		e.fleet.Take(fact)
		return
	}
	fact.When = feed.When{Earliest: fact.When.Earliest - delay, Latest: fact.When.Latest + delay, Afar: true}
	e.clock.After(delay, func() {
		e.fleet.Take(fact)
		e.fleet.Release()
	})
}

func (e *Engine) emit(s results.Sample) {
	if s.Gauges != nil && e.server.work != nil && e.server.kills == 0 {
		maps.Copy(s.Gauges, e.server.work.read())
	}
	e.cfg.Emit(s)
}

// Join connects the devices, and returns how many are online out of how many. An error means that the rest cannot connect.
func (e *Engine) Join(ctx context.Context) (online, of int, err error) {
	for ; ; e.runUntil(e.clock.Now + 100*time.Millisecond) {
		online, of, err = e.fleet.Joined()
		if err = cmp.Or(err, ctx.Err()); err != nil || online == of {
			return online, of, err
		}
	}
}

// Run runs the load to its end, or halts it when ctx is done.
func (e *Engine) Run(ctx context.Context) {
	start := (e.clock.Now + time.Second + time.Second/2).Truncate(time.Second)
	e.cfg.Began(start)
	e.fleet.Begin(start)
	e.server.schedule(start)
	for halted := false; !e.fleet.Done(); e.runUntil(e.clock.Now + 100*time.Millisecond) {
		if ctx.Err() != nil && !halted {
			halted = true
			e.fleet.Halt()
		}
	}
}

func (e *Engine) runUntil(end time.Duration) {
	for {
		timer, flight := e.clock.Next(), e.flights.next()
		switch {
		case min(timer, flight) > end:
			e.clock.Now = max(e.clock.Now, end)
			return
		case flight <= timer:
			e.clock.Now = max(e.clock.Now, flight)
			e.flights.pop().land()
		default:
			e.clock.Fire()
		}
	}
}

// Measurements returns what has been measured so far. It may be called from Emit.
func (e *Engine) Measurements() results.Measurements { return e.fleet.Measurements() }

// Waiting is how long the envelopes that have no ack yet have waited for it.
func (e *Engine) Waiting() results.Histogram { return e.fleet.Waiting() }

// Digest is a hash of every frame so far: when it arrived, on which connection, and its bytes.
func (e *Engine) Digest() string {
	e.history.flush()
	return hex.EncodeToString(e.history.sum.Sum(nil)[:16])
}

type history struct {
	sum     *blake3.Hasher
	pending []byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (h *history) add(at time.Duration, conn uint32, frame []byte) {
	h.pending = binary.LittleEndian.AppendUint64(h.pending, uint64(at))
	h.pending = binary.LittleEndian.AppendUint64(h.pending, uint64(conn)<<32|uint64(crc32.Checksum(frame, castagnoli)))
	if len(h.pending) >= 16<<10 {
		h.flush()
	}
}

func (h *history) flush() {
	_, _ = h.sum.Write(h.pending) // a hash takes everything
	h.pending = h.pending[:0]
}

// Epoch is the wall-clock time at which every virtual run begins.
var Epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
