package sim

import (
	"context"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/conform"
)

// Conform probes each promise, and returns a result whose summary has a line for each.
// A relay that it starts is first run with presence off, and told that it is a second instance.
func Conform(ctx context.Context, opts Options, allowFail ...results.CheckName) (*results.Result, error) {
	main, presenceOff, err := conform.Scenarios(allowFail)
	if err != nil {
		return nil, err
	}
	suite := conform.Suite{OneWorkspace: opts.Target.KeyFile != ""}
	if suite.OneWorkspace || opts.Target.Stock {
		var stalls scenarios.Scenario
		main, stalls = conform.UnderStockCap(main)
		suite.Stalls, err = prepareSide(stalls, opts)
		if err != nil {
			return nil, err
		}
	}
	p, engine, err := prepare(main, opts)
	if err != nil {
		return nil, err
	}
	if opts.Target.Started() {
		suite.PresenceOff, err = prepareSide(presenceOff, opts)
		if err != nil {
			return nil, err
		}
	}
	rec, err := openRecord(p, opts.outputs())
	if err != nil {
		return nil, err
	}
	if suite.OneWorkspace {
		noteOneWorkspace(rec)
	}
	return rec.Close(suite.Run(ctx, rec, engine))
}

func prepareSide(s scenarios.Scenario, opts Options) (*conform.Side, error) {
	p, engine, err := prepare(s, opts)
	return &conform.Side{Plan: p, Engine: engine}, err
}
