package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/store"
	"wealdsim/sim/internal/virtual"
)

func virtualSettings(s scenarios.Scenario, t Target) (relay.Config, error) {
	return relay.ReadSettings(t.HubProfile, func(name string) string { return t.Setting(s, name) })
}

func checkVirtual(s scenarios.Scenario, opts Options) error {
	t := opts.Target
	if !t.Started() || t.RelayBin != "" || t.DatabaseURL != "" || t.CPUs != "" || t.Hubs > 1 || len(opts.SourceAddresses) > 0 {
		return errors.New("--virtual runs the hub's rules in this process, so it takes no other relay, database, processors or addresses")
	}
	_, err := virtualSettings(s, t)
	return err
}

func runVirtual(ctx context.Context, rec *record, opts Options) error {
	s, summary := rec.plan.Scenario, &rec.result.Summary
	summary.Engine, summary.Target = results.VirtualEngine, fmt.Sprintf("the hub's %s profile, in virtual time", cmp.Or(opts.Target.HubProfile, "reference"))
	cfg := virtual.Config{Plan: rec.plan, Began: rec.begin}
	cfg.Hub, _ = virtualSettings(s, opts.Target)
	memory := store.NewMemory()
	for _, w := range rec.plan.Workspaces {
		for g := 0; g < w.Groups && w.Rig == nil && s.Population.History > 0; g++ {
			memory.Age(virtual.Secret(s.Seed).Group(w.Index, g), int(s.Population.History))
		}
	}
	cfg.Hub.Store = memory

	ctx, halt := context.WithCancel(ctx)
	defer halt()
	var engine *virtual.Engine
	saved := time.Now()
	cfg.Emit = func(sample results.Sample) {
		rec.emit(sample)
		rec.flush()
		if !rec.started || sample.Gauges == nil {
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
	if opts.tamper != nil {
		opts.tamper(&cfg)
	}
	opts.report(Connecting, 0, int(s.Population.Devices))
	engine = virtual.New(cfg)
	if err := engine.Run(ctx); err != nil {
		return explainJoin(err)
	}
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
