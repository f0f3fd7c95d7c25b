package conduct

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/heap"
	"wealdsim/results"
	"wealdsim/sim/internal/engine/cluster"
	"wealdsim/sim/internal/engine/socket"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/scratch"
	"wealdsim/sim/internal/stack/watch"
)

// Sockets is a run on real sockets, in real time.
type Sockets struct {
	Target stack.Spec
	// Sources are the local addresses to connect from, in turn.
	Sources []string
	Workers Workers
	// Shard, if set, is the only part of the workspaces that is run.
	Shard  *results.Shard
	Report Reporter
	// Warn, if set, is told at once what the user should know before waiting for the run.
	Warn    func(string)
	Partner *Partner
	// Loops and Portable are as in socket.Config.
	Loops    int
	Portable bool
	// Afterwards, if set, gets the target once the devices have gone and before it is stopped.
	Afterwards func(*stack.Target)
}

// Workers are the processes that share the devices. With none, this process has them all.
type Workers struct {
	Local, Remote int
	NATS          cluster.NATS
}

func (w Workers) count() int { return w.Local + w.Remote }

// Run opens the target, puts the load on it and closes it.
func (s *Sockets) Run(ctx context.Context, rec *record.Record) (err error) {
	workspaces := rec.Narrow(s.Shard)
	rec.Clues.Running, rec.Clues.FromFile, rec.Clues.Pinned = !s.Target.Started(), s.Target.Settings, s.Target.Cores()
	rec.Summary().Target = "a relay that was not reached"
	rec.Flush()
	scratch.Sweep()
	defer func() { rec.Clues.Interrupted = ctx.Err() != nil }()
	if err := s.checkDescriptors(rec.Plan, workspaces); err != nil {
		return err
	}
	s.foresee(rec, workspaces)
	s.warn(rec, s.Target.MachineNote(rec.Plan.Scenario.Machine))
	rec.Summary().Setup, err = s.Target.Setup(rec.Plan.Scenario)
	if err != nil {
		return err
	}
	// Keys come from the system's randomness and never from the seed, since they are admitted to a real relay.
	var secret presence.Secret
	rand.Read(secret[:])
	stage := Admitting
	if s.Target.Started() {
		stage = Starting
	}
	s.Report.Stage(stage, 0, 0)
	progress := &stack.Progress{Seeded: func(done, of int) { s.Report.Stage(Seeding, done, of) }, Warn: s.Warn}
	t, err := stack.Open(ctx, s.Target, rec.Plan, workspaces, secret, progress)
	if err != nil {
		traces := stack.TracesOf(err)
		rec.Clues.Logs, rec.Clues.Signs = traces.Logs, traces.Signs
		return err
	}
	defer func() {
		traces := t.Traces()
		rec.Clues.Ended, rec.Clues.Logs, rec.Clues.Signs = t.Died(), traces.Logs, traces.Signs
		err = errors.Join(err, t.Close())
	}()
	restoreProcessors := t.KeepOff()
	defer restoreProcessors()
	rec.Summary().Target = t.Name

	job := cluster.Job{
		Scenario: rec.Plan.Scenario.YAML(), Secret: secret, PresenceOff: t.PresenceOff, Door: t.Door(), Placement: t.Placement(), Loops: s.Loops,
	}
	dialer, err := job.Dialer(s.Sources, plan.Connections(workspaces))
	if err == nil {
		err = dialer.Reach(ctx)
	}
	if !s.Target.Started() && (err == nil || errors.Is(err, cause.Unforwarded)) {
		t.LookForProxy(ctx)
	}
	if err == nil {
		err = s.tryReadyz(ctx, t)
	}
	if ctx.Err() != nil {
		return errInterrupted
	} else if err != nil {
		return err
	}
	if err := t.AwaitQueries(ctx); err != nil {
		return err
	}
	if s.Shard != nil && !s.Target.Started() {
		rec.Summary().RelayClock = t.Clock(ctx)
	}
	heap.Release()
	var epoch time.Time
	if s.Partner != nil {
		rec.Summary().Pair, epoch = s.Partner.pair, s.Partner.meet()
	}
	watcher := watch.New(t, rec.Emit)
	var e engine
	if s.Workers.count() > 0 {
		e, err = s.startWorkers(ctx, t, job, rec, watcher)
	} else {
		e, err = socket.Start(ctx, socket.Config{
			Plan: rec.Plan, Workspaces: workspaces, Secret: secret, Placement: job.Placement, Dialer: dialer, PresenceOff: t.PresenceOff,
			Rows: t.Rows(), ChangeAccess: t.ChangeAccess, Emit: rec.Emit, Acked: rec.AckHook(), Portable: s.Portable, Epoch: epoch, Loops: s.Loops,
		})
	}
	if err != nil {
		return err
	}
	err = (&conductor{engine: e, spec: s.Target, target: t, record: rec, watch: watcher, report: s.Report, partner: s.Partner}).conduct(ctx)
	e.Close()
	if err == nil && ctx.Err() == nil && t.Upgrade() != nil {
		err = t.TryWayBack(ctx)
		rec.Amend()
	}
	if err == nil && s.Afterwards != nil {
		s.Afterwards(t)
	}
	return err
}

// tryReadyz says at once what would otherwise leave the run inconclusive at its end.
func (s *Sockets) tryReadyz(ctx context.Context, t *stack.Target) error {
	fatal, err := t.TryReadyz(ctx)
	if fatal {
		return fmt.Errorf("--readyz: %w", err)
	}
	if err != nil && s.Warn != nil {
		s.Warn(fmt.Sprintf("--readyz does not answer yet, and the run cannot pass if that lasts: %v.", err))
	}
	return nil
}

// foresee warns of a load that is more than the generator can make. The run goes ahead, since this is only an estimate.
func (s *Sockets) foresee(rec *record.Record, workspaces []plan.Workspace) {
	g := forecast.Generator{
		Machine: rec.Summary().Machine, Machines: max(s.Workers.Remote+min(s.Workers.Local, 1), 1),
		Slowness: forecast.Slowness(), Secure: s.Target.Secure(),
	}
	s.warn(rec, g.Shortfall(rec.Plan, workspaces))
}

// warn says something at once, and again in the result.
func (s *Sockets) warn(rec *record.Record, warning string) {
	if warning == "" {
		return
	}
	rec.Note(warning)
	if s.Warn != nil {
		s.Warn(warning)
	}
}

func (s *Sockets) startWorkers(ctx context.Context, t *stack.Target, job cluster.Job, rec *record.Record, watcher *watch.Watcher) (engine, error) {
	program, err := s.Target.Program()
	if err != nil {
		return nil, err
	}
	coordinator, err := cluster.Coordinate(ctx, cluster.Config{
		NATS: s.Workers.NATS, Job: job, Local: s.Workers.Local, Remote: s.Workers.Remote, Program: program,
		Sources: s.Sources, Connections: plan.Connections(rec.Plan.Workspaces), Emit: rec.Emit, ChangeAccess: t.ChangeAccess,
	})
	if err != nil {
		return nil, err
	}
	watcher.CountWorkers(coordinator.LocalWorkers())
	return coordinator, nil
}

// checkDescriptors refuses a run for which the generator's processes, or a relay that it starts, could not open enough sockets.
func (s *Sockets) checkDescriptors(p *plan.Plan, workspaces []plan.Workspace) error {
	if s.Workers.Remote == 0 || s.Workers.Local > 0 {
		share := plan.Deal(workspaces, 0, max(s.Workers.count(), 1))
		if err := socket.CheckDescriptors(p, share); err != nil {
			return ownLimit(fmt.Errorf("%w, or spread the devices with --workers", err))
		}
	}
	if err := socket.CheckDescriptors(p, plan.Part(workspaces, 0, max(s.Target.Hubs, 1))); err != nil && s.Target.Started() {
		return ownLimit(fmt.Errorf("for the relay, %w, or split the embedded hub with --hubs", err))
	}
	if s.Target.Proxy == "" {
		return nil
	}
	if err := socket.CheckDescriptors(p, slices.Concat(workspaces, workspaces)); err != nil {
		return ownLimit(fmt.Errorf("for the proxy, which holds two sockets for each device, %w", err))
	}
	return nil
}
