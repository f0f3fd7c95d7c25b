package capacity

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// ErrStopped means that a search was interrupted. Running it again with the same folder resumes it.
var ErrStopped = errors.New("the search was stopped; run it again with the same --out to resume it")

// run makes one run: a trial at that load, or a cost run if load is 0. Its result is nil if the devices could not connect.
func (x *search) run(ctx context.Context, name string, s scenarios.Scenario, load float64) (results.Trial, *results.Result, error) {
	opts := x.Run
	opts.Out = filepath.Join(opts.Out, name)
	// Whatever is there is of a run that was stopped, since finished ones are never made again.
	if err := os.RemoveAll(opts.Out); err != nil {
		return results.Trial{}, nil, err
	}
	r, err := sim.Run(ctx, s, opts)
	t := results.Trial{Load: load, Verdict: results.Fail}
	refused, _ := errors.AsType[sim.ConnectError](err)
	switch {
	case ctx.Err() != nil:
		return t, nil, ErrStopped
	case refused.AtCap:
		t.Bottleneck, t.Reason = results.ByConnectionCap, err.Error()
		t.Work.Connections = float64(refused.Connected - (refused.Of - int(s.Population.Devices)))
		t.Evidence = fmt.Sprintf("the relay let in %s connections and answered the rest with HTTP 503: that is WEALD_RELAY_MAX_CONNECTIONS", words.Count(refused.Connected))
	case refused.OwnLimit:
		t.Verdict, t.Bottleneck, t.Reason, t.Evidence = results.Inconclusive, results.ByGenerator, err.Error(), err.Error()
	case refused.Connected > 0:
		t.Bottleneck, t.Reason, t.Evidence = results.ByUnknown, err.Error(), err.Error()
	case err != nil:
		return t, nil, err
	default:
		if t, err = x.measure(r, load); err != nil {
			return t, nil, err
		}
		t.Folder = name
	}
	if x.Report != nil {
		x.Report(name, t)
	}
	return t, r, nil
}

func (x *search) measure(r *results.Result, load float64) (results.Trial, error) {
	s := r.Summary
	x.found.Engine, x.found.Target, x.found.Machine = s.Engine, s.Target, s.Machine
	x.found.Extrapolated = x.found.Extrapolated || (s.Extrapolated && s.Verdict == results.Pass)
	t := results.Trial{
		Load: load, Verdict: s.Verdict, Reason: strings.Join(s.Reasons, " "), Ack: s.Latency[results.Ack], Delivery: s.Latency[results.Delivery],
		Work: s.Work(), Seconds: s.Duration, Relay: s.Relay, Database: s.Database, Own: s.Generator, PoolSize: int(mean(r, results.PoolSize)),
	}
	if s.Partial {
		t.Seconds = float64(len(loaded(r)) * r.Series.Step)
	}
	if t.Verdict == results.Pass {
		return t, nil
	}
	t.Bottleneck, t.Evidence = diagnose(r, x.found.RelayCores)
	if t.Verdict == results.Inconclusive && t.Bottleneck == results.ByUnknown && load > 0 {
		return t, fmt.Errorf("at %s the run was inconclusive, and load does not explain it: %s", x.vary.describe(load), t.Reason)
	}
	return t, nil
}
