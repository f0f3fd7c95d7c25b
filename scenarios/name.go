package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"wealdsim/internal/words"
	"wealdsim/results"
)

const maxEventName = 60

// Recovers reports whether the event is a fault whose recovery is timed. Churn is too steady to have one.
func (e Event) Recovers() bool {
	family := e.Do.Family()
	return e.Do != Churn && (family == LinkFault || family == FleetFault || family == RelayFault)
}

// EventNamed returns the index of the event with that name, in any letter case, or -1.
func (s Scenario) EventNamed(name string) int {
	return slices.IndexFunc(s.Events, func(e Event) bool { return e.Name != "" && strings.EqualFold(tidy([]byte(e.Name)), tidy([]byte(name))) })
}

func (s Scenario) validateNames(p *problems) {
	var known []string
	for i, e := range s.Events[:min(len(s.Events), maxEvents)] {
		if at := fmt.Sprintf("events.%d.name", i); e.Name != "" {
			p.when(utf8.RuneCountInString(e.Name) > maxEventName, at, fmt.Sprintf("must be %d characters at most", maxEventName))
			p.when(s.EventNamed(e.Name) != i, at, "another event has this name")
			known = append(known, e.Name)
		}
	}
	for i, t := range s.Thresholds {
		switch at, n := fmt.Sprintf("thresholds.%d.during", i), s.EventNamed(t.During); {
		case t.During == "":
		case len(known) == 0:
			p.when(true, at, "no event has a name")
		case n < 0:
			p.note(at, words.Unknown("event", t.During, known))
		default:
			p.note(at, t.suits(s.Events[n]))
		}
	}
}

// suits says why a threshold cannot be narrowed to that event.
func (t Threshold) suits(e Event) error {
	measure, phase, _ := strings.Cut(string(t.Figure.Measure), "/")
	switch {
	case bool(t.Abort):
		return errors.New("abort is for a figure of the whole run")
	case t.Figure.Name == "reconnected_after" || t.Figure.Name == "roster_full_after":
		if !e.Recovers() {
			return fmt.Errorf("%q is a %s, which has no recovery to time", e.Name, e.Do)
		}
	case measure == "" || slices.Contains(names(results.Lag, results.Health, results.Linger, results.Overrun), measure):
		return fmt.Errorf("%s is not measured for one event; latencies such as ack.p99 are, and so are reconnected_after and roster_full_after", t.Figure)
	case phase != "" && phase != string(results.Impaired):
		return fmt.Errorf("an event takes the place of a phase, so write %s with no /%s", measure, phase)
	}
	return nil
}
