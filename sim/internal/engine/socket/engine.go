// Package socket is the engine that runs devices on real WebSockets, in real time.
package socket

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"wealdsim/internal/heap"
	"wealdsim/results"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/fleet"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/protocol/presence"
)

// handshakes is how many devices of a whole run may be connecting at once before the load.
// A relay on its default cap turns away an address that has 64 handshakes under way.
const handshakes = 48

// Config is one process's part of a run.
type Config struct {
	Plan       *plan.Plan
	Workspaces []plan.Workspace
	Secret     presence.Secret
	Placement  plan.Placement
	Dialer     *Dialer
	// PresenceOff says that the run started the relay with presence off.
	PresenceOff bool
	// Rows, if there is a database, returns a digest of a workspace's rows, or "" if it cannot.
	Rows func(ctx context.Context, workspace int) string
	// ChangeAccess publishes a new access set.
	ChangeAccess func(context.Context, presence.AccessChange) presence.AccessOutcome
	// Emit takes each sample, from any goroutine. It must not block.
	Emit func(results.Sample)
	// Acked, if set, is told the outcome of every envelope, from any goroutine.
	Acked tally.AckHook
	// Tell, if set, takes the facts for shards in other processes, from any goroutine. It must not block.
	Tell func(feed.Fact)
	// Epoch, if set, is when the clock was zero. Two engines with the same one keep the same schedule.
	Epoch time.Time
	// Portable reads sockets as every system but Linux does, with a goroutine for each.
	Portable bool
	// Loops is how many event loops share the devices. With 0, it is as many as the load needs and the machine allows.
	Loops int
}

// Engine is a run in progress. Its methods are for one goroutine.
type Engine struct {
	cfg     Config
	epoch   time.Time
	loops   []*loop
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	dials   dialQueue
	loosen  func()
}

// Start builds the devices and begins to connect them. The engine must be closed.
func Start(ctx context.Context, cfg Config) (*Engine, error) {
	e := &Engine{cfg: cfg, loosen: heap.Tighten(plan.Connections(cfg.Workspaces), heap.LargeOnSockets)}
	e.ctx, e.stop = context.WithCancel(context.Background())
	n := cmp.Or(cfg.Loops, forecast.Loops(cfg.Plan, cfg.Workspaces))
	for i := range n {
		part := plan.Deal(cfg.Workspaces, i, n)
		if len(part) == 0 {
			continue
		}
		if err := e.newLoop().build(ctx, part); err != nil {
			e.Close()
			return nil, err
		}
	}
	e.epoch = cmp.Or(cfg.Epoch, time.Now())
	for _, l := range e.loops {
		if err := l.launch(); err != nil {
			e.Close()
			return nil, err
		}
	}
	return e, nil
}

func (l *loop) build(ctx context.Context, workspaces []plan.Workspace) (err error) {
	e, cfg := l.engine, l.engine.cfg
	fc := fleet.Config{
		Plan: cfg.Plan, Workspaces: workspaces, Clock: &l.clock, Signer: presence.Ed25519{}, Secret: cfg.Secret,
		Placement: cfg.Placement, PresenceOff: cfg.PresenceOff, Emit: l.emit, Acked: cfg.Acked,
		Relays:     len(cfg.Dialer.URLs),
		Sources:    len(cfg.Dialer.Sources),
		Handshakes: max(1, handshakes*plan.Connections(workspaces)/plan.Connections(cfg.Plan.Workspaces)),
		Publish:    l.publish, Pull: l.pull,
		Transport: func(peer device.Peer, workspace int, stalls bool) chaos.Transport {
			return &transport{loop: l, peer: peer, workspace: int32(workspace), probing: cfg.Plan.Workspaces[workspace].Probe != nil, stalls: stalls}
		},
	}
	if cfg.Rows != nil {
		fc.Rows = func(workspace int, done func(string)) {
			e.running.Go(func() {
				digest := cfg.Rows(e.ctx, workspace)
				l.post(event{do: func() { done(digest) }})
			})
		}
	}
	fc.ChangeAccess = func(c presence.AccessChange, done func(presence.AccessOutcome)) {
		e.running.Go(func() {
			outcome := cfg.ChangeAccess(e.ctx, c)
			l.post(event{do: func() { done(outcome) }})
		})
	}
	l.fleet, err = fleet.New(ctx, fc)
	return err
}

// Now is the time on the engine's clock.
func (e *Engine) Now() time.Duration { return time.Since(e.epoch) }

func (e *Engine) each(f func(*loop)) {
	for _, l := range e.loops {
		l.call(func() { f(l) })
	}
}

// Attempts is how the devices' attempts to connect have gone so far.
func (e *Engine) Attempts() (all cause.History) {
	e.each(func(l *loop) { all.Add(l.fleet.Attempts()) })
	return all
}

// Joined counts the devices that are connected. Its error says why the rest never will be.
func (e *Engine) Joined() (online, of int, err error) {
	e.each(func(l *loop) {
		n, total, failed := l.fleet.Joined()
		online, of, err = online+n, of+total, cmp.Or(err, failed)
	})
	if stuck, ok := errors.AsType[*cause.Stuck](err); ok {
		stuck.History = e.Attempts()
	}
	return online, of, err
}

// Begin starts the load at that time on the clock.
func (e *Engine) Begin(start time.Duration) {
	e.each(func(l *loop) {
		l.start = start
		l.fleet.Begin(start)
	})
}

// Copying tells the devices that a backup or a restore begins, or is over.
func (e *Engine) Copying(step fleet.RestoreStep) { e.each(func(l *loop) { l.fleet.Copying(step) }) }

// Halt stops the load for good.
func (e *Engine) Halt() { e.each(func(l *loop) { l.fleet.Halt() }) }

// Done reports whether the run is over.
func (e *Engine) Done() bool {
	done := true
	e.each(func(l *loop) { done = done && l.fleet.Done() })
	return done
}

// Measurements returns what has been measured so far.
func (e *Engine) Measurements() (sum results.Measurements) {
	e.each(func(l *loop) { sum.Add(l.measurements()) })
	return sum
}

// Waiting is how long the envelopes that have no ack yet have waited for it.
func (e *Engine) Waiting() (sum results.Histogram) {
	e.each(func(l *loop) { sum = sum.Merge(l.fleet.Waiting()) })
	return sum
}

// Elsewhere is the cost of the generator's other processes. This engine has none.
func (e *Engine) Elsewhere() (results.Usage, error) { return results.Usage{}, nil }

// Close drops every connection and waits for the engine's goroutines.
func (e *Engine) Close() {
	defer e.loosen()
	e.stop()
	for _, l := range e.loops {
		if l.poller != nil {
			l.poller.wake()
		}
	}
	e.running.Wait()
	for _, l := range e.loops {
		if l.poller != nil {
			l.poller.close()
		}
		// A connection that was made in the last moment is still in an inbox.
		for range len(l.inbox) {
			if ev := <-l.inbox; ev.opened != nil {
				_ = ev.opened.tcp.Close()
			}
		}
	}
}
