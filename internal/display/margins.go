package display

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// marginWords names the figure of a margin, and explains it to someone who has not met a percentile.
func marginWords(name string, m results.Margin) (figure, means string) {
	within := m.Of.Spec().Done
	switch name {
	case results.WorstLevel, results.BeatLevel:
		return "the slowest " + string(m.Of), "the longest that any device under no fault waited for one"
	case results.ReturnLevel:
		return "the return from a fault", "how long after a fault's end 99% of the devices were back"
	case results.AckLevel, results.DeliveryLevel, results.SoundLevel, string(m.Of) + ".p99":
		if within != "" {
			return string(m.Of) + " p99", "the time within which 99% of " + within
		}
	}
	return name, "a figure on which the scenario has a threshold"
}

// Limit writes a limit as a scenario would state it, without the trailing zeros of a measurement.
func Limit(value float64, unit results.Unit) string {
	switch {
	case unit != results.InMillis:
		return amount(value, unit)
	case value >= 1000:
		return words.Number(value/1000) + " s"
	}
	return words.Number(value) + " ms"
}

func amount(value float64, unit results.Unit) string {
	switch unit {
	case results.InMillis:
		return words.Millis(&value)
	case results.InBytes:
		return words.Bytes(value)
	case results.InPercent:
		return fmt.Sprintf("%.4g%%", value)
	}
	return words.Number(value)
}

// closeAt is the share of a limit from which a margin is called close.
const closeAt = 0.8

// room says what a margin leaves. It rounds down, so that it never promises more than there is.
func room(m results.Margin) string {
	used := m.Used()
	switch spare := math.Floor(100*(1-used) + 1e-9); {
	case used >= 2:
		return words.Number(math.Round(10*used)/10) + " times the limit"
	case used > 1:
		return fmt.Sprintf("%.0f%% over", -spare)
	case spare == 0:
		return "under 1% to spare"
	default:
		return fmt.Sprintf("%.0f%% to spare", spare)
	}
}

// tightest words a run's tightest margin, after that opening. It is empty if the run measured none.
func tightest(opening string, s results.Summary) string {
	ranked := s.Margins.Ranked()
	if len(ranked) == 0 {
		return ""
	}
	m := s.Margins[ranked[0]]
	figure, means := marginWords(ranked[0], m)
	if !strings.HasSuffix(figure, " p99") {
		figure += " was"
	}
	if s.Partial {
		opening += " so far"
	}
	text := fmt.Sprintf("%s: %s %s, of the %s allowed (%s). That is %s.", opening, figure, amount(*m.Measured, m.Unit), Limit(m.Limit, m.Unit), room(m), means)
	ours := slices.ContainsFunc(s.Why, func(r results.Reason) bool {
		return r.Kind == results.GeneratorBehind || r.Kind == results.OwnLag || r.Kind == results.BusyHost
	})
	cores, _ := s.StackCores()
	busy := results.Trial{Seconds: s.Duration, Relay: s.Relay, Database: s.Database, Proxy: s.Proxy, Storage: s.Storage}.Cores()
	switch passed := s.Verdict == results.Pass; {
	case ours:
		text += " It may include delay that was not the relay's."
	case passed && m.Used() > 1:
		text += " The verdict leaves out the delay that the run itself caused."
	case passed && m.Used() >= closeAt:
		text += " This is close, so a little more load may fail."
	case passed && cores > 0 && busy >= closeAt*cores: // latency stays low until the cores are nearly full
		text += fmt.Sprintf(" But the stack used %.0f%% of its CPU, so a little more load may fail.", 100*busy/cores)
	}
	return text
}

// used is the share of its limit that a run's tightest margin used, or -1 if it has none.
func used(s results.Summary) float64 {
	return s.Margins[append(s.Margins.Ranked(), "")[0]].Used()
}

func margins(s results.Summary) Block {
	b := Block{ID: "margins", Title: "Margins", Head: []string{"Margin", "Measured", "Allowed", "Room"}}
	for _, name := range s.Margins.Ranked() {
		m := s.Margins[name]
		figure, means := marginWords(name, m)
		if figure != name && strings.HasSuffix(name, ".p99") {
			figure += " (threshold)"
		}
		b.Add(figure, amount(*m.Measured, m.Unit), Limit(m.Limit, m.Unit), room(m))
		b.Rows[len(b.Rows)-1][0].Hint = words.Capital(means) + "."
	}
	return b
}

// held says what a trial of a search had to do to hold, by the limits of one of them, which may be nil.
func held(trial *results.Summary) string {
	text := "A load held if a trial at that load passed every check"
	if trial == nil || len(trial.Margins) == 0 {
		return text + " and threshold."
	}
	var limits []string
	plural := map[results.Measure]string{results.Ack: "acks", results.Delivery: "deliveries", results.Beat: "beats"}
	for _, m := range []results.Measure{results.Ack, results.Delivery, results.Beat} {
		// Beats decide only where nothing is written.
		if ms := trial.Margins.InForce(m); ms > 0 && trial.Latency[m].Count > 0 && (m != results.Beat || limits == nil) {
			limits = append(limits, fmt.Sprintf("99%% of %s within %s", plural[m], Limit(ms, results.InMillis)))
		}
	}
	if text += fmt.Sprintf(" and threshold for %g s", trial.Duration); limits != nil {
		text += ", with " + words.List(limits)
	}
	return text + "."
}
