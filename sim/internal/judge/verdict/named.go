package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
)

// reading is a figure in the units of a limit's Value.
type reading struct {
	value float64
	// atLeast says that what was waited for had not come when the watching ended, so that the true value is greater.
	atLeast bool
	// missing says why there is no value.
	missing string
}

// judgeReading holds a share, a cost or a recovery to its limits.
func judgeReading(t scenarios.Threshold, in narrowed, r *results.Result, partial bool) (results.Verdict, string) {
	unit := cmp.Or(t.Max, t.Min)
	got := read(t.Figure, *unit, in, r)
	if got.missing != "" {
		return results.Inconclusive, notMeasured + ", as " + got.missing
	}
	value := got.text(t.Figure, *unit)
	over, under := t.Max != nil && got.value > float64(t.Max.Value), t.Min != nil && got.value < float64(t.Min.Value)
	switch {
	case partial:
		return results.Inconclusive, value
	case over || (under && !got.atLeast):
		return results.Fail, value
	case got.atLeast:
		return results.Inconclusive, value
	}
	return results.Pass, value
}

func (got reading) text(f scenarios.Figure, unit scenarios.Limit) string {
	switch {
	case got.atLeast:
		return "not seen in the " + words.Duration(time.Duration(got.value)) + " for which it was awaited"
	case unit.IsTime:
		return words.Duration(time.Duration(got.value))
	case unit.IsSize:
		return words.Bytes(got.value)
	case strings.HasSuffix(f.Name, "_cpu"):
		return fmt.Sprintf("%.1f%% of a core", 100*got.value/scenarios.WholeShare)
	}
	return fmt.Sprintf("%.4g%%", 100*got.value/scenarios.WholeShare)
}

func read(f scenarios.Figure, unit scenarios.Limit, in narrowed, r *results.Result) reading {
	s := r.Summary
	switch f.Name {
	case "":
		return shareOf(f.Counter, r.Measurements.Counters)
	case "offered":
		return scaled(s.Offered, scenarios.WholeShare, "nothing was due")
	case "shown_gone":
		return scaled(s.Roster.ShownGone, scenarios.WholeShare, "no roster was sampled")
	case "stack_peak_memory":
		got := cost("relay_peak_memory", unit, s)
		for _, u := range []*results.Usage{s.Database, s.Proxy, s.Storage} {
			got.value += float64(cmp.Or(u, &results.Usage{}).PeakRSS)
		}
		return got
	case "migration":
		if s.Upgrade == nil {
			return reading{missing: "no upgrade was rehearsed"}
		}
		return scaled(s.Upgrade.Migration, float64(time.Second), "the new release never served")
	case "reconnected_after":
		return slowestRecovery(r, in, func(e results.Event) *float64 { return e.Reconnected })
	case "roster_full_after":
		if s.Roster.ShownGone == nil {
			return reading{missing: "no roster was sampled"}
		}
		return slowestRecovery(r, in, func(e results.Event) *float64 { return e.RosterFull })
	case "outage":
		return slowestRestart(r, func(x results.Restart) *float64 { return x.Outage })
	case "all_back":
		return slowestRestart(r, func(x results.Restart) *float64 { return x.AllBack })
	}
	return cost(f.Name, unit, s)
}

func scaled(v *float64, factor float64, otherwise string) reading {
	if v == nil {
		return reading{missing: otherwise}
	}
	return reading{value: *v * factor}
}

func shareOf(c results.Counter, n map[results.Counter]int64) reading {
	var whole int64
	for _, part := range c.Spec().Whole {
		whole += n[part]
	}
	if whole == 0 {
		return reading{missing: "there was nothing for it to be a share of"}
	}
	return reading{value: scenarios.WholeShare * float64(n[c]) / float64(whole)}
}

func cost(name string, unit scenarios.Limit, s results.Summary) reading {
	process, what, _ := strings.Cut(name, "_")
	var u results.Usage
	if watched := map[string]*results.Usage{"relay": s.Relay, "database": s.Database, "proxy": s.Proxy, "storage": s.Storage, "generator": &s.Generator}[process]; watched != nil {
		u = *watched
	}
	value := map[string]float64{
		"cpu": u.CPUSeconds * float64(time.Second), "connect_cpu": u.ConnectCPUSeconds * float64(time.Second),
		"peak_memory": float64(u.PeakRSS), "idle_memory": float64(u.IdleRSS),
	}[what]
	switch {
	case value == 0 && s.Modelled():
		return reading{missing: "this virtual run has no such cost"}
	case value == 0:
		return reading{missing: fmt.Sprintf("the %[1]s was not watched throughout (see --watch-%[1]s)", process)}
	case unit.IsShare:
		value = scenarios.WholeShare * u.CPUSeconds / s.Duration
	}
	return reading{value: value}
}

// worsen keeps the longer of the reading and one more wait, in seconds. If took is nil, that wait had not ended after awaited seconds.
func (got *reading) worsen(took *float64, awaited float64) {
	if took != nil {
		awaited = *took
	}
	*got = reading{value: max(got.value, awaited*float64(time.Second)), atLeast: got.atLeast || took == nil}
}

// watchedUntil is the last second at which the devices were counted.
func watchedUntil(r *results.Result) (until float64) {
	for _, p := range r.Series.Points {
		if _, counted := p.Gauges[results.Online]; counted {
			until = float64(p.Second + 1)
		}
	}
	return until
}

func slowestRecovery(r *results.Result, in narrowed, after func(results.Event) *float64) reading {
	// Beats stop with the load, so a recovery is not expected after that.
	got, until := reading{missing: "no fault was injected"}, min(watchedUntil(r), r.Summary.Duration)
	for n, e := range r.Summary.Events {
		if e.Fault && (in == wholeRun || in.event == n) {
			got.worsen(after(e), max(min(until, aloneUntil(e, r.Summary.Events))-e.End, 0))
		}
	}
	return got
}

func slowestRestart(r *results.Result, took func(results.Restart) *float64) reading {
	got := reading{missing: "no restart dropped a device"}
	for n, d := range r.Measurements.Downtimes {
		if d.Dropped > 0 {
			got.worsen(took(d.Restart(n)), max(watchedUntil(r)-d.FirstDropped, 0))
		}
	}
	return got
}
