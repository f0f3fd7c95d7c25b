package sim

import (
	"cmp"
	"errors"
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/socket"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/conduct"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
)

// prepare checks the options, lays out the scenario, and hands the engine the options that concern it. It starts nothing.
func prepare(s scenarios.Scenario, opts Options) (p *plan.Plan, engine conduct.Runner, err error) {
	p, err = plan.New(s)
	if err == nil {
		err = check.Requirements(p)
	}
	switch {
	case err != nil:
	case opts.Cores != 0 && opts.Calibration == "", opts.Calibration != "" && !opts.Virtual:
		err = errors.New("--cores needs --calibration, and that needs --virtual")
	case opts.Loops < 0 || opts.Loops > mostLoops:
		err = fmt.Errorf("--loops takes from 1 to %d, or 0 for as many as the load needs", mostLoops)
	case opts.Virtual:
		engine, err = opts.inVirtualTime(s)
	default:
		engine, err = opts.onSockets(p)
	}
	if err != nil {
		return nil, nil, usageError{err}
	}
	return p, engine, nil
}

func (o Options) onSockets(p *plan.Plan) (*conduct.Sockets, error) {
	if o.Shard != nil && (o.Target.HasCommand() || o.Target.UpgradeTo != "") {
		return nil, errors.New("--restart-command, --backup-command, --restore-command and --upgrade-to are for a whole run, " +
			"since every shard would act on the relay; use --workers, or declare an outage event")
	}
	_, badSource := socket.ParseSources(o.SourceAddresses)
	engine := &conduct.Sockets{
		Target: o.Target, Sources: o.SourceAddresses, Shard: o.Shard, Report: o.Progress, Warn: o.Warn, Portable: o.portable, Partner: o.partner,
		Workers: conduct.Workers{Local: o.Workers, Remote: o.RemoteWorkers, NATS: o.NATS}, Loops: o.Loops,
	}
	return engine, cmp.Or(o.Target.Check(p.Scenario), badSource, o.checkSpread(p))
}

func (o Options) inVirtualTime(s scenarios.Scenario) (engine *conduct.Virtual, err error) {
	t := o.Target
	if o.Shard != nil {
		return nil, errors.New("--shard splits a run on sockets among machines, and --virtual runs all of it in this process; leave one of them out")
	}
	if o.Loops != 0 {
		return nil, errors.New("--loops shares sockets among event loops, and --virtual has no sockets; leave one of them out")
	}
	otherRelay := !t.Started() || t.RelayBin != "" || t.DatabaseURL != "" || t.KeyFile != "" || t.Hubs > 1
	if otherRelay || t.CPUs != "" || len(o.SourceAddresses) > 0 || o.spread() {
		return nil, errors.New("--virtual runs the hub's rules in this process, " +
			"so it takes no other relay, database, key, processors, addresses or workers")
	}
	if t.Proxy != "" || t.HasCommand() || t.UpgradeTo != "" {
		return nil, errors.New("--virtual starts no process, so it takes no --proxy, --restart-command, --backup-command, --restore-command or --upgrade-to")
	}
	if t.StorageBin != "" || len(t.StorageHosts) > 0 || t.StorageViaTarget {
		return nil, errors.New("--virtual keeps files in its own hub, so it takes no --storage-bin, --storage-host or --storage-via-target")
	}
	if w := t.Watch; w.Relay != "" || w.Database != "" || w.Proxy != "" || w.Prometheus != "" || w.ReadyURL != "" || len(w.Queries) > 0 {
		return nil, errors.New("--virtual has no processes to watch, " +
			"so it takes no --watch-relay, --watch-database, --watch-proxy, --prometheus or --readyz")
	}
	var calibration *results.Capacity
	if o.Calibration != "" {
		calibration, err = OpenCalibration(o.Calibration)
		if err != nil {
			return nil, fmt.Errorf("--calibration: %w", err)
		}
	}
	setting := func(name string) string { return t.Setting(s, name) }
	model, err := conduct.NewModel(t.HubProfile, setting, calibration, o.Cores)
	return &conduct.Virtual{Relay: model, Report: o.Progress, TotalsOnly: o.totalsOnly, Tamper: o.tamper}, err
}

// reserve refuses runs if they would write more than they may or than there is room for. They are made one after another, or else together.
func (o Options) reserve(together bool, plans ...*plan.Plan) error {
	if o.Virtual || o.reserved {
		return nil
	}
	var all stack.Writes
	for _, p := range plans {
		workspaces := p.Workspaces
		if o.Shard != nil {
			workspaces = plan.Part(workspaces, o.Shard.Part-1, o.Shard.Of)
		}
		// The temporary folder is emptied after each run, and a history that the key has written is used again.
		w := o.Target.Writes(p, workspaces)
		if together {
			w.Here += all.Here
		}
		all = stack.Writes{Here: max(all.Here, w.Here), Elsewhere: all.Elsewhere + w.Elsewhere, History: max(all.History, w.History)}
	}
	if o.partner != nil {
		all.Here *= 2 // The other run of the Duet shares the folder.
	}
	return o.Target.Reserve(all)
}

func (o Options) outputs() record.Outputs {
	return record.Outputs{Folder: o.Out, AckFile: o.ExportAcks, MetricsAddress: o.MetricsListen, Part: o.shown}
}

// openRecord counts an output that is in the way as bad usage.
func openRecord(p *plan.Plan, outputs record.Outputs) (*record.Record, error) {
	rec, err := record.Open(p, outputs)
	if errors.Is(err, results.ErrOccupied) || errors.Is(err, record.ErrAckFile) {
		return nil, usageError{err}
	}
	return rec, err
}
