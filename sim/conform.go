package sim

import (
	"context"

	"wealdsim/results"
	"wealdsim/sim/internal/conform"
)

// Conform probes each promise, and returns a result whose summary has a line for each.
// A relay that it starts is first run with presence off, and told that it is a second instance.
func Conform(ctx context.Context, opts Options, allowFail ...results.CheckName) (*results.Result, error) {
	main, presenceOff, err := conform.Scenarios(allowFail)
	if err != nil {
		return nil, err
	}
	p, engine, err := prepare(main, opts)
	if err != nil {
		return nil, err
	}
	var restarted *conform.PresenceOff
	if opts.Target.Started() {
		restarted = &conform.PresenceOff{}
		restarted.Plan, restarted.Engine, err = prepare(presenceOff, opts)
		if err != nil {
			return nil, err
		}
	}
	rec, err := openRecord(p, opts.outputs())
	if err != nil {
		return nil, err
	}
	return rec.Close(conform.Run(ctx, rec, engine, restarted))
}
