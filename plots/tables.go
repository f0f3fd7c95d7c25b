package plots

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

func latencyTable(s results.Summary) display.Block {
	t := display.Block{
		Title: "Latency", Modelled: s.Modelled(),
		Note: "Timed from when a send was due: until its author has the ack, or a reader has the envelope (delivery) or the beat. " +
			"Devices under an injected fault are counted apart. Generator lag is how late the simulator itself ran. " +
			"A percentile marked * rests on few samples.",
		Head: []string{"Measure", "p50", "p99", "p99.9", "Max", "Samples"},
	}
	phases := []struct {
		results.Phase
		label string
	}{
		{results.Calm, "calm"}, {results.Burst, "in a beat burst"}, {results.Busy, "during other events"},
		{results.BesideProbe, "beside a stalled probe"}, {results.Impaired, "under an injected fault"},
	}
	for _, m := range results.Latencies() {
		whole := s.Latency[m.Measure]
		if m.Always || (whole.Count > 0 && m.Label != "") {
			t.Add(latencyRow(m.Label, whole)...)
		}
		for _, p := range phases {
			// A run that was calm throughout would say everything twice.
			if l := s.Latency[m.Measure.In(p.Phase)]; l.Count > 0 && (p.Phase != results.Calm || l.Count != whole.Count) {
				t.Add(latencyRow("– "+p.label, l)...)
			}
		}
	}
	return t
}

func latencyRow(label string, l results.Latency) []string {
	cell := func(ms *float64, oneIn int64) string {
		if ms != nil && l.Count < tailSamples*oneIn {
			return "*" + words.Millis(ms)
		}
		return words.Millis(ms)
	}
	return []string{label, cell(l.P50, 2), cell(l.P99, 100), cell(l.P999, 1000), words.Millis(l.Max), words.Count(l.Count)}
}

// trafficTables are those that the kinds of traffic in a run declare.
func trafficTables(s results.Summary) (all []display.Block) {
	for _, k := range results.Kinds() {
		if !display.Had(s, k) {
			continue
		}
		t := display.Block{Title: words.Capital(k.Name), Modelled: s.Modelled(), Note: k.TableNote}
		for _, r := range k.Table {
			t.Add(r.Label, display.Read(s, r))
		}
		all = append(all, t)
	}
	return all
}

func rosterTable(s results.Summary) display.Block {
	gone, linger := "no samples", s.Roster.Linger
	if share := s.Roster.ShownGone; share != nil {
		gone = fmt.Sprintf("%.2f%%", 100**share)
	}
	note := "What people would have seen of their colleagues."
	if kept := s.Counters[results.RostersKept]; kept > 0 {
		note += fmt.Sprintf(" %s of %s devices kept a roster.", words.Count(kept), words.Count(s.Devices))
	}
	return display.Block{Title: "Rosters", Modelled: s.Modelled(), Note: note, Rows: []display.Row{
		display.Cells("Share of time that a connected colleague is shown as gone", gone),
		display.Cells("How long a departed colleague is still shown, typically (p50)", words.Millis(linger.P50)),
		display.Cells("How long a departed colleague is still shown, at most", words.Millis(linger.Max)),
		display.Cells("Departures timed", words.Count(linger.Count)),
	}}
}

func eventTable(s results.Summary) display.Block {
	t := display.Block{
		Title: "Events", Modelled: s.Modelled(), Head: []string{"Event", "Start", "End"},
		Note: "Numbered as on the plots, where faults are orange and other events blue.",
	}
	faults := slices.ContainsFunc(s.Events, func(e results.Event) bool { return e.Fault })
	if faults {
		t.Head = append(t.Head, "Devices back after", "Rosters full after")
		t.Note += " Recovery is timed from a fault's end; “not seen” means not before the run ended."
	}
	for i, e := range s.Events {
		row := []string{fmt.Sprintf("#%d %s", i, e.Label), seconds(e.Start), seconds(e.End)}
		if e.NotReached {
			row[0] += " (not reached)"
		}
		if faults {
			row = append(row, recoveryTime(e, e.Reconnected), recoveryTime(e, e.RosterFull))
		}
		t.Add(row...)
	}
	return t
}

func recoveryTime(e results.Event, after *float64) string {
	switch {
	case !e.Fault || e.NotReached:
		return ""
	case after == nil:
		return "not seen"
	}
	return seconds(*after)
}

func frameTable(s results.Summary, w results.Witness) display.Block {
	t := display.Block{Title: "Frames", Prose: true, Modelled: s.Modelled(), Head: []string{"Time (s)", "Device", "What happened"}}
	for _, f := range inTimeOrder(w.Frames) {
		t.Add(fmt.Sprintf("%.3f", f.At), f.Device, f.What)
	}
	return t
}

func counterTable(s results.Summary) display.Block {
	t := display.Block{Title: "Counters", Modelled: s.Modelled(), Folded: true}
	for _, c := range results.CounterNames() {
		// A result from an earlier release lacks the counters that came later.
		if n, recorded := s.Counters[c]; recorded {
			t.Add(strings.ReplaceAll(string(c), "_", " "), words.Count(n))
		}
	}
	return t
}

func usageTable(s results.Summary) display.Block {
	t := display.Block{
		Title: "CPU and memory", Modelled: s.Modelled(), Note: "A process that is not listed could not be sampled.",
		Head: []string{"Process", "CPU under load", "CPU to connect", "Memory when idle", "Peak memory"},
	}
	for i, u := range []*results.Usage{s.Relay, s.Database, s.Proxy, s.Storage, &s.Generator} {
		if u != nil && (u.PeakRSS > 0 || u.CPUSeconds > 0) {
			name := [...]string{"Relay", "Database", "Proxy", "Storage", "Generator"}[i]
			t.Add(
				name, measured(u.CPUSeconds, seconds), measured(u.ConnectCPUSeconds, seconds),
				measured(u.IdleRSS, words.Bytes), measured(u.PeakRSS, words.Bytes),
			)
		}
	}
	return t
}

// measured writes a figure of a results.Usage, in which zero means that there is none.
func measured[N int64 | float64](n N, write func(N) string) string {
	if n == 0 {
		return "not measured"
	}
	return write(n)
}

func machineTable(s results.Summary) display.Block {
	m := s.Machine
	t := display.Block{Title: "This run", Prose: true, Rows: []display.Row{
		display.Cells("Started", s.Started.UTC().Format("2006-01-02 15:04:05 UTC")),
		display.Cells("Generator's machine", fmt.Sprintf("%s, %d cores, %s, %s", m.CPU, m.Cores, words.Bytes(m.Memory), m.OS)),
		display.Cells("Engine", s.Engine),
		display.Cells("wealdsim version", s.Version),
	}}
	if s.Digest != "" {
		t.Add("Digest of its history", s.Digest)
	}
	return t
}

func setupTable(s results.Summary) display.Block {
	t := display.Block{Title: "Settings in force", Prose: true, Note: "The settings of a relay that was running already cannot be seen from here."}
	if len(s.Settings()) > 0 {
		t.Note = "A limit or a switch that is not listed had the relay's own default."
	}
	for _, name := range slices.Sorted(maps.Keys(s.Setup)) {
		t.Add(name, s.Setup[name])
	}
	return t
}

func idleTable(s results.Summary) display.Block {
	t := display.Block{Title: "Checks that were neither required nor exercised", Prose: true, Folded: true}
	for _, c := range s.Checks {
		if display.Idle(c) {
			t.Rows = append(t.Rows, display.Row{{Text: string(c.Name)}, {Text: c.Detail, Hint: "Rule: " + c.Rule}})
		}
	}
	return t
}

func restartTable(s results.Summary) display.Block {
	t := display.Block{
		Title: "Restarts", Modelled: s.Modelled(), Head: []string{"Event", "Devices dropped", "Came back", "Outage", "All back after"},
		Note: "Timed from the first lost connection: the outage until a device was let in again, and all back until the last had caught up. " +
			"Both include the devices' own backoff.",
	}
	seen := func(after *float64) string {
		if after == nil {
			return "not seen"
		}
		return words.Millis(new(1000 * *after))
	}
	for _, r := range s.Restarts {
		name := fmt.Sprintf("#%d", r.Event)
		if r.Event >= 0 && r.Event < len(s.Events) {
			name += " " + s.Events[r.Event].Label
		}
		t.Add(name, words.Count(r.Dropped), words.Count(r.Back), seen(r.Outage), seen(r.AllBack))
	}
	return t
}
