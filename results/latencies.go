package results

import (
	"slices"
	"strconv"
	"strings"
)

// Measure names a distribution of durations. Latency runs from the moment that a send was due.
type Measure string

// The measures that belong to no one kind of traffic.
const (
	Connect Measure = "connect"       // a device, from its first try until it is authenticated
	CatchUp Measure = "catch_up"      // and from then until it has subscribed to its groups and fetched what it missed
	Lag     Measure = "generator_lag" // how late the generator itself wakes and reads
	Linger  Measure = "linger"        // how long a departed device stays on a roster
	Overrun Measure = "overrun"       // by how much a frame that was late missed its service level
	Health  Measure = "healthz"       // a request to /healthz
)

// LatencySpec declares a measure.
type LatencySpec struct {
	Measure Measure
	// Label names its row in a report's table of latencies, if it has one.
	Label string
	// Metric names its histogram for Prometheus. A measure that has one is also on the terminal.
	Metric string
	// Phased marks a measure that is divided into phases.
	Phased bool
	// Always marks one that is shown and plotted even without samples, and that runs are compared by.
	// Gates marks one of those that gates a comparison by default.
	Always, Gates bool
	// Level names the service level that holds it, if one does. Done completes "the time within which 99% of".
	Level, Done string
	// Live is its colour if the dashboard draws it.
	Live Ink
}

// trafficLatencies has the gates first, since they are the figures that people look for.
func trafficLatencies() []LatencySpec {
	var gates, others []LatencySpec
	for _, k := range kinds {
		for _, l := range k.Latencies {
			if l.Gates {
				gates = append(gates, l)
			} else {
				others = append(others, l)
			}
		}
	}
	return append(gates, others...)
}

// Latencies lists every measure in the order of a report.
func Latencies() []LatencySpec {
	return append(trafficLatencies(),
		LatencySpec{Measure: Connect, Label: "Connecting", Metric: "connect_latency"},
		LatencySpec{Measure: CatchUp, Label: "Catching up", Metric: "catch_up_latency"},
		LatencySpec{Measure: Lag, Label: "Generator lag", Metric: "generator_lag"},
		LatencySpec{Measure: Health, Label: "/healthz"},
		LatencySpec{Measure: Overrun, Label: "Past the service level, by"},
		LatencySpec{Measure: Linger},
	)
}

// MainLatencies lists the measures that are always shown.
func MainLatencies() []LatencySpec {
	return slices.DeleteFunc(trafficLatencies(), func(l LatencySpec) bool { return !l.Always })
}

// Phase divides a measure by what was going on.
type Phase string

// The phases. A measure with no phase is Calm, Burst and Busy together.
const (
	Calm        Phase = "calm"         // no event
	Burst       Phase = "burst"        // a beat burst
	Busy        Phase = "busy"         // any other event
	Impaired    Phase = "impaired"     // the sender or the reader was under a fault that the run injected
	BesideProbe Phase = "beside_probe" // a healthy reader in a stalled probe's group
)

// In narrows a measure to one phase.
func (m Measure) In(p Phase) Measure { return m + "/" + Measure(p) }

// During narrows a measure to the window of the nth event.
func (m Measure) During(n int) Measure { return m + "@" + Measure(strconv.Itoa(n)) }

// Event undoes During. n is -1 if the measure is of the whole run.
func (m Measure) Event() (whole Measure, n int) {
	name, number, _ := strings.Cut(string(m), "@")
	n, err := strconv.Atoi(number)
	if err != nil {
		return m, -1
	}
	return Measure(name), n
}

// Spec is the declaration of a measure, or nothing if it has none.
func (m Measure) Spec() (spec LatencySpec) {
	if i := slices.IndexFunc(Latencies(), func(l LatencySpec) bool { return l.Measure == m }); i >= 0 {
		spec = Latencies()[i]
	}
	return spec
}

// HeldTo lists the measures that any of those service levels holds.
func HeldTo(levels ...string) (all []Measure) {
	for _, l := range Latencies() {
		if slices.Contains(levels, l.Level) {
			all = append(all, l.Measure)
		}
	}
	return all
}
