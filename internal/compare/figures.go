package compare

import (
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// figure is something that every run yields one value of. Zero means that it was not measured.
type figure struct {
	name, unit string
	read       func(results.Summary) float64
}

var figures = []figure{
	latency(results.Ack, "p50"), latency(results.Ack, "p99"),
	latency(results.Delivery, "p50"), latency(results.Delivery, "p99"),
	cpuPerDelivery("relay", func(s results.Summary) *results.Usage { return s.Relay }),
	{"relay_peak_memory", "MiB", func(s results.Summary) float64 {
		if s.Relay == nil {
			return 0
		}
		return float64(s.Relay.PeakRSS) / (1 << 20)
	}},
	latency(results.Beat, "p50"), latency(results.Beat, "p99"),
	cpuPerDelivery("database", func(s results.Summary) *results.Usage { return s.Database }),
	cpuPerDelivery("generator", func(s results.Summary) *results.Usage { return &s.Generator }),
	// The generator does much the same work in every run, so its CPU says how fast the machine then was.
	{"relay_cpu_over_generator", "times", func(s results.Summary) float64 {
		if s.Relay == nil || s.Generator.CPUSeconds == 0 || s.Modelled() {
			return 0
		}
		return s.Relay.CPUSeconds / s.Generator.CPUSeconds
	}},
}

// DefaultGates are the figures that gate unless others are named.
func DefaultGates() []string { return names()[:6] }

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

func latency(m results.Measure, percentile string) figure {
	return figure{string(m) + "." + percentile, "ms", func(s results.Summary) float64 {
		ms := s.Latency[m].P50
		if percentile == "p99" {
			ms = s.Latency[m].P99
		}
		if ms == nil {
			return 0
		}
		return *ms
	}}
}

func cpuPerDelivery(whose string, usage func(results.Summary) *results.Usage) figure {
	return figure{whose + "_cpu_per_delivery", "µs", func(s results.Summary) float64 {
		deliveries := s.Counters[results.BeatsDelivered] + s.Counters[results.EnvelopesDelivered]
		if u := usage(s); u != nil && deliveries > 0 {
			return u.CPUSeconds * 1e6 / float64(deliveries)
		}
		return 0
	}}
}

func (f figure) values(runs Side) []float64 {
	values := []float64{}
	for _, r := range runs {
		if v := f.read(r.Summary); v > 0 {
			values = append(values, v)
		}
	}
	return values
}

func compareFigures(base, changed Side, opts Options) (all []results.Figure) {
	gates := 0
	for _, f := range figures {
		out := results.Figure{Name: f.name, Unit: f.unit, Base: f.values(base), New: f.values(changed), Gates: slices.Contains(opts.Gates, f.name)}
		// The first default gate stays even if nothing was measured, so that no comparison passes on nothing.
		measured := len(out.Base)+len(out.New) > 0 || len(all) == 0
		if len(opts.Gates) == 0 {
			out.Gates = measured && slices.Contains(DefaultGates(), f.name)
		}
		if out.Gates {
			gates++
		}
		if measured || out.Gates {
			all = append(all, out)
		}
	}
	for i := range all {
		// Each gate gets an equal part of the risk of a false alarm, which is Bonferroni's correction.
		estimate(&all[i], risk/float64(gates), opts.Tolerance)
	}
	return all
}
