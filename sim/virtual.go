package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/heap"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/store"
	"wealdsim/sim/internal/virtual"
)

// longRun is the duration past which a virtual hub keeps its envelopes in a file, so that the heap stays flat.
const longRun = time.Hour

func virtualConfig(s scenarios.Scenario, opts Options) (cfg virtual.Config, name string, err error) {
	t := opts.Target
	if !t.Started() || t.RelayBin != "" || t.DatabaseURL != "" || t.CPUs != "" || t.Hubs > 1 || len(opts.SourceAddresses) > 0 || opts.spread() {
		return cfg, "", errors.New("--virtual runs the hub's rules in this process, so it takes no other relay, database, processors, addresses or workers")
	}
	profile, timing := cmp.Or(t.HubProfile, "reference"), ", in virtual time"
	if opts.Calibration != "" {
		c, err := OpenCalibration(opts.Calibration)
		if err != nil {
			return cfg, "", fmt.Errorf("--calibration: %w", err)
		}
		if c.Costs == nil || opts.Cores < 0 {
			return cfg, "", errors.New("--calibration needs a capacity search that fitted costs, and --cores a number above zero")
		}
		cfg.Machine = &virtual.Machine{Costs: *c.Costs, Cores: max(cmp.Or(opts.Cores, c.Costs.Cores), 1)}
		if c.Costs.Database != (results.ProcessCosts{}) {
			profile = cmp.Or(t.HubProfile, "wealdrelay")
		}
		timing = fmt.Sprintf(" with the costs of %s (cores: %d), in virtual time", c.Target, cfg.Machine.Cores)
	}
	cfg.Hub, err = relay.ReadSettings(profile, func(name string) string { return t.Setting(s, name) })
	return cfg, "the hub's " + profile + " profile" + timing, err
}

func virtualStore(p *plan.Plan) (relay.Store, func(), error) {
	s := p.Scenario
	if s.Duration.D() > longRun && s.Population.History == 0 {
		dir, err := os.MkdirTemp("", "wealdsim-")
		if err != nil {
			return nil, nil, err
		}
		disk, err := store.OpenDisk(filepath.Join(dir, store.FileName), false)
		if err != nil {
			return nil, nil, errors.Join(err, os.RemoveAll(dir))
		}
		return disk, func() { _, _ = disk.Close(), os.RemoveAll(dir) }, nil
	}
	memory := store.NewMemory()
	for _, w := range p.Workspaces {
		for g := 0; g < w.Groups && w.Rig == nil && s.Population.History > 0; g++ {
			memory.Age(virtual.Secret(s.Seed).Group(w.Index, g), int(s.Population.History))
		}
	}
	return memory, func() {}, nil
}

func runVirtual(ctx context.Context, rec *record, opts Options) (err error) {
	s, summary := rec.plan.Scenario, &rec.result.Summary
	cfg, name, _ := virtualConfig(s, opts)
	summary.Engine, summary.Target = results.VirtualEngine, name
	cfg.Plan, cfg.Began, cfg.Acked = rec.plan, rec.begin, rec.acks.hook()
	var discard func()
	if cfg.Hub.Store, discard, err = virtualStore(rec.plan); err != nil {
		return err
	}
	defer discard()
	defer heap.Tighten(int(s.Population.Devices), heap.LargeInVirtual)()
	if cfg.Machine != nil {
		rec.note(virtual.Omissions)
		rec.annotations = append(rec.annotations, func(*results.Summary) { describeModel(rec, cfg.Machine) })
	} else {
		rec.note("With no --calibration the relay takes no time, so latencies are those of the links alone.")
	}

	ctx, halt := context.WithCancel(ctx)
	defer halt()
	var engine *virtual.Engine
	saved := time.Now()
	cfg.Emit = func(sample results.Sample) {
		rec.emit(sample)
		rec.flush()
		if sample.Gauges == nil {
			return
		}
		if !rec.started {
			opts.report(Connecting, int(sample.Gauges[results.Online]), int(s.Population.Devices))
			return
		}
		opts.reportLoad(time.Duration(sample.Second+1-rec.offset)*time.Second, s.Duration.D())
		if aborts(s) && rec.own.Aborted == "" {
			if rec.own.Aborted = breached(s, engine.Measurements(), engine.Waiting()); rec.own.Aborted != "" {
				halt()
			}
		}
		if rec.folder != nil && time.Since(saved) > saveEvery {
			rec.save(engine.Measurements(), killed)
			saved = time.Now()
		}
	}
	if opts.totalsOnly {
		cfg.Emit = nil
	}
	if opts.tamper != nil {
		opts.tamper(&cfg)
	}
	opts.report(Connecting, 0, int(s.Population.Devices))
	engine = virtual.New(cfg)
	if online, of, err := engine.Join(ctx); err != nil {
		return joinFailure(online, of, err)
	}
	engine.Run(ctx)
	summary.Digest = engine.Digest()
	cutShort := ""
	if rec.own.Aborted != "" {
		cutShort = abortedBy(rec.own.Aborted)
	} else if ctx.Err() != nil {
		cutShort = interrupted
	}
	rec.save(engine.Measurements(), cutShort)
	return nil
}
