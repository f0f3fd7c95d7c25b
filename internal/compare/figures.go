package compare

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// role is what a figure does in a comparison whose gates are not named.
type role int

const (
	absent role = iota
	shown
	// A lenient gate fails the comparison if it is worse, but need not be decided for a pass.
	lenient
	gated
)

// figure is something that a run yields one value of.
type figure struct {
	name, unit string
	// subject is as in results.Figure.
	subject string
	// byKind is its role if the scenario has costs_by_kind, and plain its role in any other.
	plain, byKind role
	// read returns zero if the run did not measure the figure. Such a run gives no value.
	read func(*results.Result) float64
	// due, if set, says whether a run ought to have measured it. It is then a default gate if it was due in the base, whether or not it was measured.
	due func(*results.Result) bool
	// measure is set for a percentile, which gives a value only if the run has that many samples of it.
	measure results.Measure
	samples int64
	// floor is a change that is too small to count, unless the user gives another. spill, if set, gives one that other figures' changes could explain.
	floor float64
	spill func(base, changed Side) float64
}

// memoryFloor is in MiB. An allocator moves a small process's peak by that much for no reason that matters.
const memoryFloor = 4

var figures = slices.Concat(cpuByKind(), memoryByKind, latencies(true), []figure{
	// Where the kinds are told apart, this would only repeat a regression under the wrong name.
	cpuPerDelivery("relay", gated, absent, func(s results.Summary) *results.Usage { return s.Relay }),
	{name: "relay_peak_memory", unit: "MiB", plain: gated, byKind: gated, floor: memoryFloor, read: func(r *results.Result) float64 {
		if r.Summary.Relay == nil {
			return 0
		}
		return float64(r.Summary.Relay.PeakRSS) / (1 << 20)
	}},
}, latencies(false), []figure{
	cpuPerDelivery("database", shown, absent, func(s results.Summary) *results.Usage { return s.Database }),
	cpuPerDelivery("generator", shown, absent, func(s results.Summary) *results.Usage { return &s.Generator }),
	// The generator does much the same work in every run, so its CPU says how fast the machine then was.
	{name: "relay_cpu_over_generator", unit: "times", plain: shown, read: func(r *results.Result) float64 {
		s := r.Summary
		if s.Relay == nil || s.Generator.CPUSeconds == 0 || s.Modelled() {
			return 0
		}
		return s.Relay.CPUSeconds / s.Generator.CPUSeconds
	}},
})

func (f figure) role(byKind bool) role {
	if byKind {
		return f.byKind
	}
	return f.plain
}

func names() (all []string) {
	for _, f := range figures {
		all = append(all, f.name)
	}
	return all
}

// CheckGates refuses a name that is no figure's.
func CheckGates(gates []string) error {
	for _, gate := range gates {
		if !slices.Contains(names(), gate) {
			return words.Unknown("figure", gate, names())
		}
	}
	return nil
}

// latencies are the figures of the latencies that gate in every scenario, or of the others. A second of each kind of work is too
// short to pin down a p99, or every median. Those are lenient gates there, since a relay can also grow slower by waiting, which costs no CPU.
func latencies(gates bool) (all []figure) {
	for _, l := range results.Latencies() {
		median := percentile(l.Measure, "p50", 20, func(l results.Latency) *float64 { return l.P50 })
		p99 := percentile(l.Measure, "p99", 100, func(l results.Latency) *float64 { return l.P99 })
		switch {
		case l.Gates != gates:
		case l.Gates:
			median.plain, median.byKind, p99.plain, p99.byKind = gated, lenient, gated, lenient
			if l.Measure == results.Ack { // It is always a gate, so that no comparison passes on nothing.
				median.byKind, median.due = gated, func(*results.Result) bool { return true }
			}
			all = append(all, median, p99)
		case l.Always:
			median.plain, median.byKind, p99.plain = shown, lenient, shown
			all = append(all, median, p99)
		case l.Phased || l.Measure == results.Connect || l.Measure == results.CatchUp:
			median.byKind = lenient
			all = append(all, median)
		}
	}
	return all
}

func percentile(m results.Measure, name string, samples int64, pick func(results.Latency) *float64) figure {
	return figure{name: string(m) + "." + name, unit: "ms", measure: m, samples: samples, read: func(r *results.Result) float64 {
		if ms := pick(r.Summary.Latency[m]); ms != nil {
			return *ms
		}
		return 0
	}}
}

func cpuPerDelivery(whose string, plain, byKind role, usage func(results.Summary) *results.Usage) figure {
	return figure{name: whose + "_cpu_per_delivery", unit: "µs", plain: plain, byKind: byKind, read: func(r *results.Result) float64 {
		s := r.Summary
		deliveries := s.Counters[results.BeatsDelivered] + s.Counters[results.EnvelopesDelivered]
		if u := usage(s); u != nil && deliveries > 0 {
			return u.CPUSeconds * 1e6 / float64(deliveries)
		}
		return 0
	}}
}

// readings are a figure's values in some runs, and a count of the runs that gave none.
type readings struct {
	values []float64
	// missing runs did not measure the figure. thin runs had too few samples of it, and the thinnest was short by shortfall.
	missing, thin int
	shortfall     int64
}

func (f figure) readAll(runs Side) readings {
	all := readings{values: []float64{}}
	for _, r := range runs {
		switch v, short := f.read(r), f.samples-r.Summary.Latency[f.measure].Count; {
		case v <= 0:
			all.missing++
		case short > 0:
			all.thin, all.shortfall = all.thin+1, max(all.shortfall, short)
		default:
			all.values = append(all.values, v)
		}
	}
	return all
}

// gaps says which of a side's runs gave the figure no value, and why.
func (f figure) gaps(r readings, side string) (warnings []string) {
	runs := len(r.values) + r.missing + r.thin
	if r.missing > 0 {
		warnings = append(warnings, fmt.Sprintf("%s was not measured in %d of the %d conclusive %s runs.", f.name, r.missing, runs, side))
	}
	if r.thin > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"%s needs %d samples, and is left out of %d of the %d conclusive %s runs, which need up to %d more. Lengthen the runs.",
			f.name, f.samples, r.thin, runs, side, r.shortfall))
	}
	return warnings
}

// compareFigures estimates the change in each figure that was measured or that gates, and warns of the values that are lacking.
func compareFigures(allBase, allNew Side, paired bool, opts Options) (all []results.Figure, warnings []string) {
	base, changed := allBase.only(sound), allNew.only(sound)
	if paired {
		base, changed = whole(allBase, allNew, isSound)
	}
	var strict, others float64
	var ungated []string
	var listed []figure
	for _, f := range figures {
		role, named := f.role(opts.byKind), slices.Contains(opts.Gates, f.name)
		if role == absent && !named {
			continue
		}
		before, after := f.readAll(base), f.readAll(changed)
		out := results.Figure{Name: f.name, Unit: f.unit, Subject: f.subject, Base: before.values, New: after.values}
		if paired {
			b, c := whole(base, changed, func(r *results.Result) bool { return len(f.readAll(Side{r}).values) > 0 })
			out.Base, out.New = f.readAll(b).values, f.readAll(c).values
		}
		measured := before.missing < len(base) || after.missing < len(changed)
		byDefault := len(opts.Gates) == 0 && role >= lenient
		if f.due == nil {
			out.Gates = named || (byDefault && measured)
		} else {
			out.Gates = named || (byDefault && slices.ContainsFunc(allBase, f.due))
		}
		out.Lenient = out.Gates && !named && role == lenient && !opts.RequireDecision
		if !measured && !out.Gates {
			if byDefault && role == gated {
				ungated = append(ungated, f.name)
			}
			continue
		}
		if out.Lenient {
			others++
		} else if out.Gates {
			strict++
		}
		listed = append(listed, f)
		all, warnings = append(all, out), slices.Concat(warnings, f.gaps(before, "base"), f.gaps(after, "new"))
	}
	if len(ungated) > 0 {
		warnings = append(warnings, "No run measured these default gates, so they were not checked: "+strings.Join(ungated, ", ")+".")
	}
	// Each gate gets an equal part of the risk of a false alarm, which is Bonferroni's correction. The lenient ones share one part.
	part := opts.Risk / (strict + min(others, 1))
	for i, f := range listed {
		out, allowed, risk := &all[i], opts.allowance(f), part
		if out.Lenient {
			risk /= others
		}
		if f.spill != nil {
			allowed.Spill = f.spill(base, changed)
		}
		twice := paired && f.subject != "" && len(out.Base) >= minTrimmed
		if twice {
			risk /= 2
		}
		if estimate(out, paired, risk, allowed); twice {
			retry(out, risk)
		}
		out.CouldHide = max(out.High, 0)
		if out.Verdict == results.TooFewRuns || out.Verdict == results.Worse || len(base)+len(changed) == len(allBase)+len(allNew) {
			continue
		}
		worst := f.atWorst(allBase, allNew, paired, *out)
		estimate(&worst, paired, risk, allowed)
		out.CouldHide = max(out.CouldHide, worst.High)
		out.Clouded = worst.Verdict == results.Worse || (worst.Verdict == results.Undecided && out.Verdict != results.Undecided)
	}
	return all, warnings
}
