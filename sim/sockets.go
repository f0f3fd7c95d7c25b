package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"

	"wealdsim/sim/internal/cluster"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/socket"
	"wealdsim/sim/internal/target"
)

func runSockets(ctx context.Context, rec *record, opts Options) (err error) {
	p := rec.plan
	workspaces := shardOf(rec, opts.Shard)
	if err := checkDescriptors(p, workspaces, opts); err != nil {
		return err
	}
	// Keys come from the system's randomness and never from the seed, since they are admitted to a real relay.
	var secret presence.Secret
	rand.Read(secret[:])
	opts.report(Starting, 0, 0)
	t, err := target.Open(ctx, opts.Target, p, workspaces, secret)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	defer t.KeepOff()()
	rec.result.Summary.Target = t.Name

	job := cluster.Job{Scenario: p.Scenario.YAML(), Secret: secret, PresenceOff: t.PresenceOff, Insecure: opts.Target.Insecure}
	job.CA, _ = opts.Target.CA()
	for _, u := range t.URLs {
		job.URLs = append(job.URLs, u.String())
	}
	dialer, err := job.Dialer(opts.SourceAddresses, plan.Connections(workspaces))
	if err == nil {
		err = dialer.Reach(ctx)
	}
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // so that an earlier run in this process is not counted in this one's memory
	watch := newWatcher(t, rec)
	var e engine
	if opts.Workers+opts.RemoteWorkers > 0 {
		e, err = startWorkers(ctx, job, rec, opts)
	} else {
		e, err = socket.Start(socket.Config{
			Plan: p, Workspaces: workspaces, Secret: secret, Dialer: dialer, PresenceOff: t.PresenceOff, Rows: t.Rows(), Emit: rec.emit, Acked: rec.acks.hook(),
		})
	}
	if err != nil {
		return err
	}
	err = (&conductor{engine: e, target: t, record: rec, watch: watch, opts: opts}).conduct(ctx)
	if e.Close(); err == nil && opts.afterwards != nil {
		opts.afterwards(t)
	}
	return err
}

// checkDescriptors refuses a run for which the generator's processes, or a relay that it starts, could not open enough sockets.
func checkDescriptors(p *plan.Plan, workspaces []plan.Workspace, opts Options) error {
	if opts.RemoteWorkers == 0 || opts.Workers > 0 {
		share := plan.Part(workspaces, 0, max(opts.Workers+opts.RemoteWorkers, 1))
		if err := socket.CheckDescriptors(p, share); err != nil {
			return ConnectError{OwnLimit: true, cause: fmt.Errorf("%w, or spread the devices with --workers", err)}
		}
	}
	if err := socket.CheckDescriptors(p, plan.Part(workspaces, 0, max(opts.Target.Hubs, 1))); err != nil && opts.Target.Started() {
		return ConnectError{OwnLimit: true, cause: fmt.Errorf("for the relay, %w, or split the embedded hub with --hubs", err)}
	}
	return nil
}
