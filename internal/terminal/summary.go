// Package terminal writes results for people at a terminal.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// Table writes aligned rows. Whatever a cell holds stays text.
func Table(w io.Writer, rows [][]string) {
	tw := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = words.Plain(cell)
		}
		fmt.Fprintln(tw, "  "+strings.Join(cells, "\t"))
	}
	_ = tw.Flush() // there is nowhere left to report that the terminal is gone
	fmt.Fprintln(w)
}

// Lines writes each text on a line of its own.
func Lines(w io.Writer, texts ...string) {
	for _, text := range texts {
		fmt.Fprintln(w, words.Plain(text))
	}
}

// Summary writes a run's checks, its figures and its verdict.
func Summary(w io.Writer, s results.Summary) {
	if s.NotMade {
		diagnosis(w, s.Diagnosis)
		return
	}
	whatWasRun(w, s)
	diagnosis(w, s.Diagnosis)
	if len(s.Promises) > 0 {
		Table(w, promiseRows(s))
		ledger(w, s)
	} else {
		Table(w, checkRows(s))
		ledger(w, s)
		Table(w, latencyRows(s))
		Table(w, figureRows(s))
	}
	if rows := eventRows(s); len(rows) > 1 && len(s.Promises) == 0 {
		Table(w, rows)
	}
	if rows := gridRows(s); len(rows) > 1 {
		Table(w, rows)
	}
	if s.Upgrade != nil {
		Table(w, append([][]string{{"UPGRADE", ""}}, s.Upgrade.Rows()...))
	}
	conclusion(w, s)
}

func whatWasRun(w io.Writer, s results.Summary) {
	Lines(w, fmt.Sprintf("%s: %s devices for %g s against %s, seed %d",
		s.Scenario, words.Count(s.Devices), s.Duration, s.Target, s.Seed))
	if settings := s.Settings(); len(settings) > 0 {
		Lines(w, "Relay settings: "+strings.Join(settings, " "))
	}
	Lines(w, "")
}

func conclusion(w io.Writer, s results.Summary) {
	for _, c := range s.Checks {
		if c.Verdict != results.Fail || len(c.Witnesses) == 0 || len(c.Witnesses[0].Frames) == 0 {
			continue
		}
		Lines(w, fmt.Sprintf("Witness for %s, %s", c.Name, c.Witnesses[0]))
		var rows [][]string
		for _, f := range c.Witnesses[0].Frames {
			rows = append(rows, []string{fmt.Sprintf("%8.3f s", f.At), f.Device, f.What})
		}
		Table(w, rows)
	}
	Lines(w, s.Notes...)
	verdict := strings.ToUpper(string(s.Verdict))
	if s.Partial {
		verdict += " (partial)"
	}
	if s.Modelled() {
		verdict += " (modelled; digest " + s.Digest + ")"
	}
	if s.Failure != "" {
		verdict += ": " + s.Failure.Words()
	}
	Lines(w, verdict)
	Lines(w, s.Reasons...)
	asides(w, s)
	advice(w, s.Diagnosis)
}

// asides writes what a verdict does not say by itself: what was excused, and what was odd but allowed.
func asides(w io.Writer, s results.Summary) {
	if excuses := s.Excuses(); excuses != "" {
		Lines(w, excuses)
	}
	if len(s.Remarks) > 0 {
		Lines(w, "Also seen:")
	}
	for _, remark := range s.Remarks {
		Lines(w, "  "+remark)
	}
}

func checkVerdict(c results.Check) string {
	if c.Verdict == results.Fail && c.Allowed {
		return "fail (allowed)"
	}
	return string(c.Verdict)
}

var strictNote = []string{"† stricter than the published promises"}

func promiseRows(s results.Summary) [][]string {
	rows := [][]string{{"PROMISE", "CHECK", "VERDICT", "EVIDENCE"}}
	for _, p := range s.Promises {
		c := results.Check{Verdict: p.Verdict}
		for _, other := range s.Checks {
			c.Allowed = c.Allowed || (other.Name == p.Check && other.Allowed)
		}
		rows = append(rows, []string{fmt.Sprintf("%-3s %s", p.Name, p.Says), string(p.Check), checkVerdict(c), p.Evidence})
	}
	return append(rows, strictNote)
}

func checkRows(s results.Summary) [][]string {
	rows := [][]string{{"CHECK", "VERDICT", "EVIDENCE"}}
	strict := false
	for _, c := range s.Checks {
		if c.Verdict == results.NotExercised && !c.Required {
			continue
		}
		name := string(c.Name)
		if c.Strict {
			name, strict = name+" †", true
		}
		rows = append(rows, []string{name, checkVerdict(c), c.Detail})
	}
	for _, t := range s.Thresholds {
		rows = append(rows, []string{t.Figure, string(t.Verdict), t.Value + "; must be " + t.Limit})
	}
	if strict {
		rows = append(rows, strictNote)
	}
	return rows
}

func heading(s results.Summary, text string) string {
	if s.Extrapolated {
		return "MODELLED, EXTRAPOLATED " + text
	}
	if s.Modelled() {
		return "MODELLED " + text
	}
	return text
}

func latencyRows(s results.Summary) [][]string {
	rows := [][]string{{heading(s, "LATENCY"), "SAMPLES", "P50", "P99", "MAX"}}
	for _, spec := range results.Latencies() {
		if l := s.Latency[spec.Measure]; l.Count > 0 && spec.Metric != "" {
			name := strings.ReplaceAll(string(spec.Measure), "_", " ")
			rows = append(rows, []string{name, words.Count(l.Count), words.Millis(l.P50), words.Millis(l.P99), words.Millis(l.Max)})
		}
	}
	return rows
}

func figureRows(s results.Summary) [][]string {
	n := func(c results.Counter) string { return words.Count(s.Counters[c]) }
	rows := [][]string{
		{heading(s, "FIGURES"), ""},
		{"devices", fmt.Sprintf("%s connected, and %s in probes; %s reconnects",
			n(results.DevicesConnected), n(results.ProbeDevicesConnected), n(results.Reconnects))},
	}
	for _, k := range results.Kinds() {
		if k.Everyday || display.Had(s, k) {
			line := k.Line
			for _, r := range k.Readings {
				line = strings.Replace(line, "%s", display.Read(s, r), 1)
			}
			rows = append(rows, []string{k.Name, line})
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
		rows = append(rows, []string{"rosters", text})
	}
	for _, r := range s.Restarts {
		if r.Event >= 0 && r.Event < len(s.Events) && (s.Upgrade == nil || s.Upgrade.Event != r.Event) {
			rows = append(rows, []string{fmt.Sprintf("%s at %g s", cmp.Or(s.Events[r.Event].Name, s.Events[r.Event].Kind), s.Events[r.Event].Start), r.String()})
		}
	}
	if s.Counters[results.HealthProbesFailed] > 0 {
		rows = append(rows, []string{"/healthz", n(results.HealthProbesFailed) + " of " + n(results.HealthProbes) + " probes failed"})
	}
	for i, u := range []*results.Usage{s.Relay, s.Database, s.Proxy, s.Storage, &s.Generator} {
		if u != nil && (u.PeakRSS > 0 || u.CPUSeconds > 0) {
			rows = append(rows, []string{[...]string{"relay", "database", "proxy", "storage", "generator"}[i], usageText(*u)})
		}
	}
	return rows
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

// Repeat writes one run of several on a line, and the reasons if it did not pass.
func Repeat(w io.Writer, dir string, s results.Summary) {
	verdict := string(s.Verdict)
	if s.Failure != "" {
		verdict += "; " + s.Failure.Words()
	}
	Lines(w, fmt.Sprintf("%s: %s; %s %s, delivery p99 %s", dir, verdict, strings.ToLower(heading(s, "ack p99")),
		words.Millis(s.Latency[results.Ack].P99), words.Millis(s.Latency[results.Delivery].P99)))
	diagnosis(w, s.Diagnosis)
	Lines(w, s.Reasons...)
	asides(w, s)
}
