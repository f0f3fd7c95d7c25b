package search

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
	"wealdsim/sim/internal/judge/diagnose"
	"wealdsim/sim/internal/model/forecast"
)

// errStopped means that a search was interrupted. Running it again with the same folder resumes it.
var errStopped = errors.New("the search was stopped; run it again with the same --out to resume it")

// trial runs the scenario at that load, in the next numbered folder.
func (x *search) trial(ctx context.Context, load float64) (results.Trial, error) {
	s, err := x.scenarioAt(load)
	if err != nil {
		return results.Trial{}, fmt.Errorf("at %s: %w", x.vary.describe(load), err)
	}
	t, _, err := x.run(ctx, results.TrialName(len(x.found.Trials)+len(x.found.SetAside)+1), s, load)
	return t, err
}

// run makes one run: a trial at that load, or a cost run if load is 0. Its result is nil if the devices could not connect.
func (x *search) run(ctx context.Context, name string, s scenarios.Scenario, load float64) (results.Trial, *results.Result, error) {
	opts := x.Run
	opts.Out, opts.Part = filepath.Join(opts.Out, name), name
	opts.Dashboard.Amend(name, func(p *results.CommandPart) { p.Note = x.found.PartOf(name, results.Trial{Load: load}).Note })
	if opts.Command != "" {
		opts.Command += " " + words.ShellWord(filepath.Join(opts.Out, "scenario.yaml"))
	}
	// Anything in that folder is from a run that the search does not count, such as one that was stopped.
	if err := os.RemoveAll(opts.Out); err != nil {
		return results.Trial{}, nil, err
	}
	if name == rowRun {
		opts.Target.CPUs = "" // the limit that is looked for is the one that more cores do not raise
	}
	stopWatching := x.watchSlowness()
	r, err := x.simulate(ctx, s, opts)
	slowness := stopWatching()
	var t results.Trial
	refused, _ := errors.AsType[sim.ConnectError](err)
	switch {
	case ctx.Err() != nil:
		return t, nil, errStopped
	case refused.OwnLimit || refused.AtCap || refused.Connected > 0:
		t = unconnected(s, refused, err.Error())
		if r, err := results.Open(opts.Out); err == nil && t.Bottleneck == results.ByUnknown {
			t.Bottleneck, t.Evidence = bottleneck(r, x.found.RelayCores)
		}
	case err != nil:
		return t, nil, err
	default:
		t = x.measure(s, r)
		t.Folder = name
	}
	if err := x.checkIdentity(); err != nil {
		return t, nil, err
	}
	t.Load, t.Slowness = load, slowness
	x.runs++
	// What the search makes of a run may differ from the run's own verdict.
	opts.Dashboard.Amend(name, func(p *results.CommandPart) {
		judged := x.found.PartOf(name, t)
		if judged.Verdict == results.Fail {
			judged.Failure, judged.Failed = p.Failure, p.Failed
		}
		*p = judged
	})
	if x.Report != nil {
		x.Report(name, t)
	}
	return t, r, nil
}

// unconnected returns the trial for a run whose devices could not all connect.
func unconnected(s scenarios.Scenario, refused sim.ConnectError, reason string) results.Trial {
	t := results.Trial{Verdict: results.Fail, Bottleneck: results.ByUnknown, Reason: reason, Evidence: reason}
	switch {
	case refused.OwnLimit:
		t.Verdict, t.Bottleneck = results.Inconclusive, results.ByGenerator
	case refused.AtFilter:
		t.Verdict, t.Bottleneck = results.Inconclusive, results.ByFilter
	case refused.AtCap:
		probes := refused.Of - int(s.Population.Devices)
		t.Bottleneck, t.Work.Connections = results.ByConnectionCap, float64(refused.Connected-probes)
		t.Evidence = fmt.Sprintf("the relay let in %s connections and answered the rest with HTTP 503: "+
			"that is WEALD_RELAY_MAX_CONNECTIONS",
			words.Count(refused.Connected))
	}
	return t
}

// bottleneck says what gave out in a run that did not pass, and what shows it.
// pinned is how many cores the relay was held to, or 0 if it shared the machine.
func bottleneck(r *results.Result, pinned int) (results.Bottleneck, string) {
	d := r.Summary.Diagnosis
	if d == nil {
		d = new(diagnose.Of(r, diagnose.Clues{Pinned: pinned}))
	}
	evidence := words.Clause(d.Evidence)
	if d.Cause == results.ByNothing { // in a search, ByNothing means that its greatest load held
		return results.ByUnknown, evidence
	}
	return d.Cause, evidence
}

// measure turns a run's result into a trial. The trial is inconclusive if the run passed on too few samples, or if what gave out was not the relay.
func (x *search) measure(scenario scenarios.Scenario, r *results.Result) results.Trial {
	s := r.Summary
	x.found.Engine, x.found.Target, x.found.Machine = s.Engine, s.Target, s.Machine
	x.found.Extrapolated = x.found.Extrapolated || (s.Extrapolated && s.Verdict == results.Pass)
	t := results.Trial{
		Verdict: s.Verdict, Reason: strings.Join(s.Reasons, " "), Ack: s.Latency[results.Ack], Delivery: s.Latency[results.Delivery],
		Work: s.Work(), Seconds: s.Duration, Relay: s.Relay, Database: s.Database, Proxy: s.Proxy, Storage: s.Storage, Own: s.Generator,
		PoolSize: int(diagnose.Loaded(r).Mean(results.PoolSize)),
	}
	load := forecast.Of(scenario)
	t.Subscribed, t.Replayed, t.Reconciled = load.Storm.Subscriptions, load.Storm.Replays, load.Storm.ReconRows
	t.Footprint = load.Footprint(scenario.Duration.D().Seconds())
	if t.Verdict != results.Pass {
		t.Bottleneck, t.Evidence = bottleneck(r, x.found.RelayCores)
	}
	switch {
	case s.Partial:
		t.Seconds = float64(len(diagnose.Loaded(r).Points) * r.Series.Step)
	case t.Verdict == results.Pass || (t.Verdict == results.Inconclusive && t.Bottleneck == results.ByUnknown):
		shortage := x.checkSamples(scenario, r)
		if shortage != "" {
			t.Verdict, t.Bottleneck, t.Evidence = results.Inconclusive, results.ByUnknown, shortage
			t.Reason = strings.TrimSpace(t.Reason + " " + shortage + ".")
		}
	}
	if excuse := notTheRelays[t.Bottleneck]; t.Verdict == results.Fail && excuse != "" {
		t.Verdict, t.Reason = results.Inconclusive, excuse+", so this is not held against the relay: "+t.Reason
	}
	return t
}

// notTheRelays words the bottlenecks that say nothing of the relay's own limit.
var notTheRelays = map[results.Bottleneck]string{
	results.ByGenerator:  "The generator gave out",
	results.ByBusyHost:   "Other work crowded the machine",
	results.ByFilter:     "A filter turned connections away",
	results.ByProxyLimit: "The proxy met a limit of its own",
	results.ByProxy:      "A filter turned connections away",
}
