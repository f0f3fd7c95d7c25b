package compare

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// figure is something that a run yields one value of.
type figure struct {
	name, unit string
	// read returns zero if the run did not measure the figure. Such a run gives no value.
	read func(results.Summary) float64
	// measure is set for a percentile, which gives a value only if the run has that many samples of it.
	measure results.Measure
	samples int64
}

var figures = slices.Concat(defaultGates, latencies(false), otherCosts)

var defaultGates = append(latencies(true), []figure{
	cpuPerDelivery("relay", func(s results.Summary) *results.Usage { return s.Relay }),
	{name: "relay_peak_memory", unit: "MiB", read: func(s results.Summary) float64 {
		if s.Relay == nil {
			return 0
		}
		return float64(s.Relay.PeakRSS) / (1 << 20)
	}},
}...)

var otherCosts = []figure{
	cpuPerDelivery("database", func(s results.Summary) *results.Usage { return s.Database }),
	cpuPerDelivery("generator", func(s results.Summary) *results.Usage { return &s.Generator }),
	// The generator does much the same work in every run, so its CPU says how fast the machine then was.
	{name: "relay_cpu_over_generator", unit: "times", read: func(s results.Summary) float64 {
		if s.Relay == nil || s.Generator.CPUSeconds == 0 || s.Modelled() {
			return 0
		}
		return s.Relay.CPUSeconds / s.Generator.CPUSeconds
	}},
}

// DefaultGates are the figures that gate unless others are named.
func DefaultGates() []string { return names()[:len(defaultGates)] }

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

// latencies are the figures of the main latencies that gate by default, or of those that do not.
func latencies(gates bool) (all []figure) {
	for _, l := range results.MainLatencies() {
		if l.Gates == gates {
			all = append(all, median(l.Measure), p99(l.Measure))
		}
	}
	return all
}

func median(m results.Measure) figure {
	return percentile(m, "p50", 20, func(l results.Latency) *float64 { return l.P50 })
}

func p99(m results.Measure) figure {
	return percentile(m, "p99", 100, func(l results.Latency) *float64 { return l.P99 })
}

func percentile(m results.Measure, name string, samples int64, pick func(results.Latency) *float64) figure {
	return figure{name: string(m) + "." + name, unit: "ms", measure: m, samples: samples, read: func(s results.Summary) float64 {
		if ms := pick(s.Latency[m]); ms != nil {
			return *ms
		}
		return 0
	}}
}

func cpuPerDelivery(whose string, usage func(results.Summary) *results.Usage) figure {
	return figure{name: whose + "_cpu_per_delivery", unit: "µs", read: func(s results.Summary) float64 {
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
		switch v, short := f.read(r.Summary), f.samples-r.Summary.Latency[f.measure].Count; {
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
	gates := 0
	var ungated []string
	var shown []figure
	for i, f := range figures {
		before, after := f.readAll(base), f.readAll(changed)
		out := results.Figure{Name: f.name, Unit: f.unit, Base: before.values, New: after.values}
		if paired {
			b, c := whole(base, changed, func(r *results.Result) bool { return len(f.readAll(Side{r}).values) > 0 })
			out.Base, out.New = f.readAll(b).values, f.readAll(c).values
		}
		measured := before.missing < len(base) || after.missing < len(changed)
		byDefault := len(opts.Gates) == 0 && slices.Contains(DefaultGates(), f.name)
		// The first default gate stays even if it was not measured, so that no comparison passes on nothing.
		out.Gates = slices.Contains(opts.Gates, f.name) || (byDefault && (measured || i == 0))
		if !measured && !out.Gates {
			if byDefault {
				ungated = append(ungated, f.name)
			}
			continue
		}
		if out.Gates {
			gates++
		}
		shown = append(shown, f)
		all, warnings = append(all, out), slices.Concat(warnings, f.gaps(before, "base"), f.gaps(after, "new"))
	}
	if len(ungated) > 0 {
		warnings = append(warnings, "No run measured these default gates, so they were not checked: "+strings.Join(ungated, ", ")+".")
	}
	// Each gate gets an equal part of the risk of a false alarm, which is Bonferroni's correction.
	risk := opts.Risk / float64(gates)
	for i, f := range shown {
		out := &all[i]
		estimate(out, paired, risk, opts.allowance(f))
		out.CouldHide = max(out.High, 0)
		if out.Verdict == results.TooFewRuns || out.Verdict == results.Worse || len(base)+len(changed) == len(allBase)+len(allNew) {
			continue
		}
		worst := f.atWorst(allBase, allNew, paired, *out)
		estimate(&worst, paired, risk, opts.allowance(f))
		out.CouldHide = max(out.CouldHide, worst.High)
		out.Clouded = worst.Verdict == results.Worse || (worst.Verdict == results.Undecided && out.Verdict != results.Undecided)
	}
	return all, warnings
}
