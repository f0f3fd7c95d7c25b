package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"wealdsim/results"
)

// Figure is a counter, a percentile of a latency, or another figure of a report, which has a Name.
type Figure struct {
	Counter results.Counter
	// Measure may be narrowed to a phase.
	Measure    results.Measure
	Percentile float64
	Name       string
}

var phases = []results.Phase{results.Calm, results.Burst, results.Busy, results.Impaired, results.BesideProbe}

// latencies are all the measures, and phased those of them that are divided into phases.
var latencies, phased = func() (all, phased []results.Measure) {
	for _, l := range results.Latencies() {
		all = append(all, l.Measure)
		if l.Phased {
			phased = append(phased, l.Measure)
		}
	}
	return all, phased
}()

// dimension is what a figure or a limit is expressed in.
type dimension uint8

const (
	counts dimension = 1 << iota
	times
	sizes
	shares
)

// namedFigures are those that are neither counters nor latencies.
var namedFigures = func() map[string]dimension {
	all := map[string]dimension{
		"reconnected_after": times, "roster_full_after": times, "outage": times, "all_back": times, "migration": times,
		"shown_gone": shares, "offered": shares, "stack_peak_memory": sizes,
	}
	for _, process := range []string{"relay", "database", "proxy", "storage", "generator"} {
		all[process+"_cpu"], all[process+"_connect_cpu"] = times|shares, times
		all[process+"_peak_memory"], all[process+"_idle_memory"] = sizes, sizes
	}
	return all
}()

// UnmarshalText reads a name such as beats_shed, ack.p99, delivery/calm.p99 or relay_cpu.
func (f *Figure) UnmarshalText(text []byte) error {
	name := keyName(string(text))
	if slices.Contains(results.CounterNames(), results.Counter(name)) {
		*f = Figure{Counter: results.Counter(name)}
		return nil
	}
	// A gauge's name, such as relay_memory, is accepted for its peak, which is the only thing that a limit on it can mean.
	for _, spelling := range []string{name, strings.Replace(name, "_memory", "_peak_memory", 1)} {
		if namedFigures[spelling] != 0 {
			*f = Figure{Name: spelling}
			return nil
		}
	}
	measures := slices.Clone(latencies)
	for _, m := range phased {
		for _, p := range phases {
			measures = append(measures, m.In(p))
		}
	}
	for _, m := range measures {
		rest, _ := strings.CutPrefix(name, string(m))
		if rest == name || len(rest) < 3 || (rest[0] != '.' && rest[0] != '_') {
			continue
		}
		digits, found := strings.CutPrefix(strings.Replace(rest[1:], "max", "p100", 1), "p")
		if p, err := strconv.ParseFloat(digits, 64); found && err == nil && p > 0 && p <= 100 {
			*f = Figure{Measure: m, Percentile: p}
			return nil
		}
	}
	return unknownFigure(fmt.Sprintf("%.60s", name))
}

// unknownFigure lists the real figures. It suggests one only for what looks like a slip of the finger.
func unknownFigure(name string) error {
	named, counters := slices.Sorted(maps.Keys(namedFigures)), names(results.CounterNames()...)
	valid := slices.Concat(named, counters)
	for _, m := range latencies {
		valid = append(valid, string(m)+".p99", string(m)+".p50", string(m)+".max")
	}
	distance := func(v string) int { return levenshtein.ComputeDistance(name, v) }
	nearest, hint := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) }), "."
	if distance(nearest) <= 2 {
		hint = fmt.Sprintf("; did you mean %q?", nearest)
	}
	list := func(all []string) string { return strings.Join(all, ", ") }
	return fmt.Errorf("unknown figure %q%s A figure is one of these.\n"+
		"  A latency with .p50, .p99, another percentile or .max: %s.\n"+
		"  One of %s in a phase, like delivery/calm.p99: %s.\n  A cost, a recovery or a share: %s.\n  A counter: %s",
		name, hint, list(names(latencies...)), list(names(phased...)), list(names(phases...)), list(named), list(counters))
}

func (f Figure) String() string {
	switch {
	case f.Measure == "":
		return string(f.Counter) + f.Name
	case f.Percentile == 100:
		return string(f.Measure) + ".max"
	}
	return string(f.Measure) + ".p" + decimal(f.Percentile)
}

// MarshalText writes what UnmarshalText reads.
func (f Figure) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// dimensions are those in which the figure can be limited.
func (f Figure) dimensions() dimension {
	switch {
	case f.Name != "":
		return namedFigures[f.Name]
	case f.Counter == "":
		return times
	case f.Counter.Spec().Whole != nil:
		return counts | shares
	}
	return counts
}
