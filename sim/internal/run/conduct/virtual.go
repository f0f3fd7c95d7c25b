package conduct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"wealdsim/internal/heap"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/judge/verdict"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack/scratch"
)

// longRun is the duration past which a virtual hub keeps its envelopes in a file, so that the heap stays flat.
const longRun = time.Hour

// Virtual is a run in virtual time, against the hub's rules.
type Virtual struct {
	Relay  Model
	Report Reporter
	// TotalsOnly spares the run its per-second series.
	TotalsOnly bool
	// Tamper, if set, lets a test change the engine's configuration, to put a broken hub in.
	Tamper func(*virtual.Config)
}

// virtualStores is where a virtual hub keeps what outlasts its process.
type virtualStores struct {
	envelopes store.Ageable
	files     relay.FileStore
	backUp    func() (restore func())
	discard   func()
	// failure is the first error of a backup or a restore.
	failure error
}

// openVirtualStores keeps envelopes in a file if the run is long, or if it has a restore, for which that file is copied.
func openVirtualStores(p *plan.Plan) (*virtualStores, error) {
	bodies, backUpBodies := files.NewRestorable()
	s := &virtualStores{envelopes: store.NewMemory(), files: bodies, backUp: func() func() { return func() {} }, discard: func() {}}
	if p.Scenario.Duration.D() <= longRun && !p.Has(scenarios.Restore) {
		return s, nil
	}
	dir, err := scratch.New()
	if err != nil {
		return nil, err
	}
	disk, err := store.OpenDisk(filepath.Join(dir.Path, store.FileName), false)
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	s.envelopes, s.discard = disk, func() { _, _ = disk.Close(), dir.Remove() }
	s.backUp = func() func() {
		backup, restoreBodies := filepath.Join(dir.Path, "backup"), backUpBodies()
		s.failure = cmp.Or(s.failure, disk.BackUp(backup))
		return func() {
			restoreBodies()
			s.failure = cmp.Or(s.failure, disk.Restore(backup))
		}
	}
	return s, nil
}

// Run runs the devices and the hub in one event loop.
func (v *Virtual) Run(ctx context.Context, rec *record.Record) error {
	devices, summary := int(rec.Plan.Scenario.Population.Devices), rec.Summary()
	summary.Engine, summary.Target = results.VirtualEngine, v.Relay.name
	defer func(asked context.Context) { rec.Clues.Interrupted = asked.Err() != nil }(ctx)
	p := rec.Plan
	stored, err := openVirtualStores(p)
	if err != nil {
		return err
	}
	defer stored.discard()
	err = store.Fill(ctx, stored.envelopes, p, p.Workspaces, virtual.Secret(p.Scenario.Seed), virtual.Epoch, func(done, of int) { v.Report.Stage(Seeding, done, of) })
	if err != nil {
		return err
	}
	loosen := heap.Tighten(devices, heap.LargeInVirtual)
	defer loosen()
	v.Relay.explain(rec)

	ctx, halt := context.WithCancel(ctx)
	defer halt()
	run := &virtualRun{record: rec, report: v.Report, halt: halt, saved: time.Now()}
	cfg := virtual.Config{Plan: rec.Plan, Hub: v.Relay.hub, Machine: v.Relay.on(p.Scenario.Machine), Began: run.begin, Acked: rec.AckHook()}
	cfg.Hub.Store, cfg.Hub.Files, cfg.BackUp = stored.envelopes, stored.files, stored.backUp
	if !v.TotalsOnly {
		cfg.Emit = run.emit
	}
	if v.Tamper != nil {
		v.Tamper(&cfg)
	}
	if err := files.Age(cfg.Hub.Files, p, p.Workspaces, virtual.Secret(p.Scenario.Seed), presence.Checksum{}); err != nil {
		return err
	}
	v.Report.Stage(Connecting, 0, devices)
	run.engine, err = virtual.New(ctx, cfg)
	if err != nil {
		return err
	}
	online, of, err := run.engine.Join(ctx)
	if err != nil {
		rec.Add(run.engine.Measurements())
		return joinFailure(online, of, err)
	}
	run.engine.Run(ctx)
	if stored.failure != nil {
		return fmt.Errorf("the hub's store could not be copied: %w", stored.failure)
	}
	summary.Digest = run.engine.Digest()
	if run.cutShort == nil && ctx.Err() != nil {
		run.cutShort = interrupted
	}
	rec.Save(run.engine.Measurements(), run.cutShort)
	if v.Relay.machine != nil {
		rec.Revise() // The modelled costs are worked out from the judged figures, and a threshold may limit them.
	}
	return nil
}

// virtualRun follows a virtual engine from inside its loop, by way of the samples that it emits.
type virtualRun struct {
	engine *virtual.Engine
	record *record.Record
	report Reporter
	halt   func()

	started  bool
	start    time.Duration // of the load, on the engine's clock
	saved    time.Time
	cutShort *results.Reason
}

func (r *virtualRun) begin(start time.Duration) {
	r.started, r.start = true, start
	r.record.Begin(start)
}

func (r *virtualRun) emit(sample results.Sample) {
	r.record.Emit(sample)
	r.record.Flush()
	if sample.Gauges == nil {
		return // only the sample that ends a second has gauges
	}
	s := &r.record.Plan.Scenario
	if !r.started {
		r.report.Stage(Connecting, int(sample.Gauges[results.Online]), int(s.Population.Devices))
		return
	}
	r.report.load(time.Duration(sample.Second+1)*time.Second-r.start, s.Duration.D())
	if verdict.Aborts(*s) && r.cutShort == nil {
		if r.cutShort = verdict.Breached(*s, r.engine.Measurements(), r.engine.Waiting()); r.cutShort != nil {
			r.halt()
		}
	}
	if r.record.OnDisk() && time.Since(r.saved) > saveEvery {
		r.record.Save(r.engine.Measurements(), cmp.Or(r.cutShort, killed))
		r.saved = time.Now()
	}
}
