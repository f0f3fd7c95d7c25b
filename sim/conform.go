package sim

import (
	"context"
	_ "embed"
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/target"
)

//go:embed conform.yaml
var conformScenario []byte

// Conform probes each promise, and returns a result whose summary has a line for each.
// A relay that it starts is first run with presence off, and told that it is a second instance.
func Conform(ctx context.Context, opts Options, allowFail ...results.CheckName) (*results.Result, error) {
	s, err := scenarios.Parse("conform", conformScenario)
	if err != nil {
		return nil, err
	}
	s.Require, s.AllowFail = results.CheckNames(), allowFail
	rec, err := open(s, opts)
	if err != nil {
		return nil, err
	}
	const running = "only a relay that wealdsim starts can be started again"
	off := results.Promise{Name: "P9", Says: "With presence off, every beat is refused.", Verdict: results.NotExercised, Evidence: running}
	second := results.Promise{Name: "P9", Says: "A declared second instance will not start.", Verdict: results.NotExercised, Evidence: running}
	if opts.Target.Started() {
		if err := probeSettings(ctx, rec, opts, &off, &second); err != nil {
			return rec.close(err)
		}
	}
	rec.annotations = append(rec.annotations, func(s *results.Summary) { s.Promises = promises(s, off, second) })
	return rec.close(run(ctx, rec, opts))
}

// probeSettings makes the short run with presence off, and hands what it proves to the main run's record.
func probeSettings(ctx context.Context, rec *record, opts Options, off, second *results.Promise) error {
	s, err := scenarios.Load("presence-off", "population.devices=50", "beats.every=1s", "writers.rate=2/s", "duration=3s")
	if err != nil {
		return err
	}
	opts.Out, opts.MetricsListen, second.Evidence = "", "", "virtual time starts no process"
	opts.afterwards = func(t *target.Target) {
		refused, evidence, err := t.RefusesSecondInstance(ctx)
		switch {
		case err != nil:
			second.Verdict, second.Evidence = results.Inconclusive, err.Error()
			rec.doubt(fmt.Sprintf("The second instance could not be probed: %v.", err))
		case refused:
			second.Verdict, second.Evidence = results.Pass, evidence
		default:
			// Devices on the other instance would be shown as offline, with nothing to say that presence is unavailable.
			second.Verdict, second.Evidence = results.Fail, evidence
			rec.own.Add(results.Measurements{Evidence: map[results.CheckName]results.Evidence{
				results.UnavailableIsApart: {Violations: 1, Witnesses: []results.Witness{{What: evidence}}},
			}})
		}
	}
	r, err := Run(ctx, s, opts)
	if err != nil {
		return err
	}
	c := check.Judge(results.UnavailableIsApart, r.Measurements)
	off.Check, off.Verdict, off.Evidence = c.Name, c.Verdict, c.Detail
	for name, e := range r.Measurements.Evidence {
		// The main run must exercise each check by itself.
		rec.own.Add(results.Measurements{Evidence: map[results.CheckName]results.Evidence{name: {Violations: e.Violations, Witnesses: e.Witnesses}}})
	}
	if r.Summary.Verdict == results.Inconclusive {
		rec.doubt("With presence off: " + r.Summary.Reasons[0])
	}
	return nil
}

func promises(s *results.Summary, off, second results.Promise) []results.Promise {
	checked := func(name, says string, check results.CheckName) results.Promise {
		c := s.Checks[slices.Index(results.CheckNames(), check)]
		return results.Promise{Name: name, Says: says, Check: check, Verdict: c.Verdict, Evidence: c.Detail}
	}
	// These are a receiver's promises. The probe shows that the claims crossed the relay and met wealdsim's own rosters.
	rostered := func(name, says string, counter results.Counter, what string) results.Promise {
		p := results.Promise{Name: name, Says: says, Verdict: results.NotExercised, Evidence: "no such beat was delivered"}
		if n := s.Counters[counter]; n > 0 {
			p.Verdict, p.Evidence = results.Pass, "wealdsim's own rosters "+fmt.Sprintf(what, words.Count(n))
		}
		return p
	}
	return []results.Promise{
		checked("P1", "The relay cannot make up or alter a claim.", results.PresenceIsAuthentic),
		rostered("P1", "Only a device's own key vouches for it.", results.BeatsRejected, "rejected %s forged or expired claims"),
		checked("P2", "Beats travel in LIVE, from version 2 on.", results.BeatsReachReaders),
		checked("P3", "A beat leaves nothing behind.", results.BeatsLeaveNoTrace),
		rostered("P4", "A replayed beat changes nothing.", results.BeatsStale, "ignored %s replays"),
		rostered("P5", "A ttl is believed for 120 s at most.", results.BeatsClamped, "cut %s claims of a year to 120 s"),
		checked("P6", "Beats have a size limit and a budget.", results.LimitsHold),
		checked("P6", "Presence cannot starve a durable write.", results.NoStarvation),
		checked("P7", "A refused beat costs only that frame.", results.RefusalKeepsOpen),
		checked("P8", "A full queue sheds beats, and never downgrades.", results.SheddingNoDowngrade),
		checked("P8", "A missed envelope is told, † promptly.", results.DowngradeIsTold),
		checked("P8", "† Beats never take an envelope's place.", results.NoDisplacement),
		checked("P8", "A slow reader harms only itself.", results.SlowIsIsolated),
		checked("P8", "No envelope is lost in silence.", results.NoSilentLoss),
		off,
		second,
		checked("P10", "Unavailable is not shown as offline.", results.UnavailableIsApart),
	}
}
