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
// A relay that it starts is first run with presence off, and told that it is a second instance.
func Conform(ctx context.Context, opts Options, allowFail ...results.CheckName) (*results.Result, error) {
	opts = opts.followed()
	t := opts.Target
	runs, err := conform.Scenarios(conform.Relay{
		Started: t.Started(), Database: t.DatabaseURL != "", Capped: t.KeyFile != "" || t.Stock,
		Storage:  len(t.StorageHosts) > 0 || t.StorageViaTarget,
		CallsOff: strings.EqualFold(t.Setting(scenarios.Scenario{}, "WEALD_RELAY_CALLS"), "off"),
	}, allowFail)
	if err != nil {
		return nil, err
	}
	p, engine, err := prepare(runs.Main, opts)
	if err != nil {
		return nil, err
	}
	suite := conform.Suite{OneWorkspace: t.KeyFile != ""}
	// The cap is one relay's, and the probe's one workspace is too few to share out among workers.
	alone := opts
	alone.Workers, alone.RemoteWorkers, alone.NATS = 0, 0, NATS{}
	suite.Slots, err = prepareSide(runs.Slots, alone)
	if err == nil && runs.History != nil {
		suite.History, err = prepareSide(*runs.History, alone)
	}
	if err == nil && t.Started() {
		suite.PresenceOff, err = prepareSide(runs.PresenceOff, opts)
	}
	if err != nil {
		return nil, err
	}
	plans := []*plan.Plan{p, suite.Slots.Plan}
	if suite.History != nil {
		plans = append(plans, suite.History.Plan)
	}
	if err := opts.reserve(plans...); err != nil {
		return nil, err
	}
	rec, err := openRecord(p, opts.outputs())
	if err != nil {
		return nil, err
	}
	rec.Clues.Command, rec.Clues.FixedScenario = opts.Command, true
	if suite.OneWorkspace {
		noteOneWorkspace(rec)
	}
	if err = suite.Run(ctx, rec, engine); err == nil {
		rec.AwaitScrape(ctx)
	}
	return rec.Close(err)
}

func prepareSide(s scenarios.Scenario, opts Options) (*conform.Side, error) {
	p, engine, err := prepare(s, opts)
	return &conform.Side{Plan: p, Engine: engine}, err
}
