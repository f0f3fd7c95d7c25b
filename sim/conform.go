package sim

import (
	"context"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/conform"
)

// Conform probes each promise, and returns a result whose summary has a line for each.
// Beside its main run it makes several short ones, each on a relay of its own if wealdsim starts the relay.
func Conform(ctx context.Context, opts Options, allowFail ...results.CheckName) (*results.Result, error) {
	t := opts.Target
	suite, err := conform.New(conform.Relay{
		Started: t.Started(), Executable: t.RelayBin != "", Virtual: opts.Virtual, Database: t.DatabaseURL != "", Key: t.KeyFile != "", Capped: t.KeyFile != "" || t.Stock,
		Storage: len(t.StorageHosts) > 0 || t.StorageViaTarget, Proxy: t.Proxy != "", Watched: t.Watch.Relay != "",
		CallsOff: strings.EqualFold(t.Setting(scenarios.Scenario{}, "WEALD_RELAY_CALLS"), "off"),
	}, allowFail)
	if err != nil {
		return nil, err
	}
	// The list is in the order in which the runs begin, so the main one is its first or its last.
	var names []string
	for _, part := range suite.Parts {
		names = append(names, part.Name())
	}
	main := len(names)
	if suite.SideBySide {
		main = 0
	}
	shown := opts.listed().Split(slices.Insert(names, main, "the main run"))
	// A part has too few workspaces to share out among workers.
	alone := opts
	alone.Workers, alone.RemoteWorkers, alone.NATS = 0, 0, NATS{}
	opts = opts.following(shown[main])
	shown = slices.Concat(shown[:main], shown[main+1:])
	p, engine, err := prepare(suite.Main, opts)
	if err != nil {
		return nil, err
	}
	plans := []*plan.Plan{p}
	for i, part := range suite.Parts {
		part.Shown = shown[i]
		if part.Plan, part.Engine, err = prepare(part.Scenario, alone.following(shown[i])); err != nil {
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
	if suite.SideBySide {
		opts.Progress(Progress{Stage: Starting}) // so that the main run leads from the start
	}
	if err = suite.Run(ctx, rec, engine); err == nil {
		rec.AwaitScrape(ctx)
	}
	return rec.Close(err)
}
