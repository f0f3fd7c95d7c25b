package sim

import (
	"context"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/conform"
)

// Conform probes each promise, and returns a result whose summary has a line for each.
// Beside its main run it makes several short ones, each on a relay of its own if wealdsim starts the relay.
func Conform(ctx context.Context, opts Options, allowFail ...results.CheckName) (*results.Result, error) {
	opts = opts.followed()
	t := opts.Target
	suite, err := conform.New(conform.Relay{
		Started: t.Started(), Executable: t.RelayBin != "", Virtual: opts.Virtual, Database: t.DatabaseURL != "", Key: t.KeyFile != "", Capped: t.KeyFile != "" || t.Stock,
		Storage: len(t.StorageHosts) > 0 || t.StorageViaTarget, Proxy: t.Proxy != "", Watched: t.Watch.Relay != "",
		CallsOff: strings.EqualFold(t.Setting(scenarios.Scenario{}, "WEALD_RELAY_CALLS"), "off"),
	}, allowFail)
	if err != nil {
		return nil, err
	}
	p, engine, err := prepare(suite.Main, opts)
	if err != nil {
		return nil, err
	}
	// A part has too few workspaces to share out among workers.
	alone := opts
	alone.Workers, alone.RemoteWorkers, alone.NATS = 0, 0, NATS{}
	if suite.SideBySide {
		alone.Progress = nil
	}
	plans := []*plan.Plan{p}
	for _, part := range suite.Parts {
		if part.Plan, part.Engine, err = prepare(part.Scenario, alone); err != nil {
			return nil, err
		}
		plans = append(plans, part.Plan)
	}
	if err := opts.reserve(suite.SideBySide, plans...); err != nil {
		return nil, err
	}
	rec, err := openRecord(p, opts.outputs())
	if err != nil {
		return nil, err
	}
	rec.Clues.Command, rec.Clues.FixedScenario = opts.Command, true
	if t.KeyFile != "" {
		noteOneWorkspace(rec)
	}
	if err = suite.Run(ctx, rec, engine); err == nil {
		rec.AwaitScrape(ctx)
	}
	return rec.Close(err)
}
