package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// This file has the short tables of a run's figures, for a terminal.

func latencies(s results.Summary) Block {
	b := Block{Head: []string{"Latency", "Samples", "p50", "p99", "Max"}, Medium: TerminalOnly}
	if s.Extrapolated {
		b.Head[0] = "and extrapolated latency"
	}
	for _, spec := range results.Latencies() {
		if l := s.Latency[spec.Measure]; l.Count > 0 && spec.Metric != "" {
			name := strings.ReplaceAll(string(spec.Measure), "_", " ")
			b.Add(name, words.Count(l.Count), words.Millis(l.P50), words.Millis(l.P99), words.Millis(l.Max))
		}
	}
	return b
}

func figures(s results.Summary) Block {
	n := func(c results.Counter) string { return words.Count(s.Counters[c]) }
	b := Block{Title: "Figures", Medium: TerminalOnly}
	b.Add("devices", fmt.Sprintf("%s connected, and %s in probes; %s reconnects",
		n(results.DevicesConnected), n(results.ProbeDevicesConnected), n(results.Reconnects)))
	for _, k := range results.Kinds() {
		if k.Everyday || Had(s, k) {
			b.Add(k.Name, line(s, k))
		}
	}
	if gone := s.Roster.ShownGone; gone != nil {
		text := fmt.Sprintf("a connected colleague is shown as gone %.2f%% of the time", 100**gone)
		if l := s.Roster.Linger; l.Count > 0 {
			text += "; a departed one lingers for " + words.Millis(l.P50)
		}
		if kept := s.Counters[results.RostersKept]; kept > 0 && kept < int64(s.Devices) {
			text += fmt.Sprintf("; %s of %s devices kept one", words.Count(kept), words.Count(s.Devices))
		}
		b.Add("rosters", text)
	}
	for _, r := range s.Restarts {
		if r.Event >= 0 && r.Event < len(s.Events) && (s.Upgrade == nil || s.Upgrade.Event != r.Event) &&
			!slices.ContainsFunc(s.Restores, func(o results.Restore) bool { return o.Event == r.Event }) {
			b.Add(fmt.Sprintf("%s at %g s", cmp.Or(s.Events[r.Event].Name, s.Events[r.Event].Kind), s.Events[r.Event].Start), r.String())
		}
	}
	if s.Counters[results.HealthProbesFailed] > 0 {
		b.Add("/healthz", n(results.HealthProbesFailed)+" of "+n(results.HealthProbes)+" probes failed")
	}
	for i, u := range []*results.Usage{s.Relay, s.Database, s.Proxy, s.Storage, &s.Generator} {
		if u != nil && (u.PeakRSS > 0 || u.CPUSeconds > 0) {
			b.Add([...]string{"relay", "database", "proxy", "storage", "generator"}[i], usageText(*u))
		}
	}
	return b
}

func usageText(u results.Usage) string {
	cpu, memory := "CPU not measured", "memory not measured"
	if u.CPUSeconds > 0 {
		cpu = fmt.Sprintf("%.1f s of CPU", u.CPUSeconds)
	}
	if u.PeakRSS > 0 {
		memory = words.Bytes(u.PeakRSS) + " at peak"
	}
	if u.CPULimit > 0 {
		cpu += fmt.Sprintf(" under a limit of %.3g cores", u.CPULimit)
	}
	if u.ThrottledSeconds > 0 {
		cpu += fmt.Sprintf(", throttled for %.1f s", u.ThrottledSeconds)
	}
	if u.Covers != "" {
		memory += " (" + words.Plain(u.Covers) + ")"
	}
	return cpu + ", " + memory
}
