package results

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wealdsim/internal/junit"
	"wealdsim/internal/words"
)

func (s Summary) writeJUnit(w io.Writer) error {
	suite := junit.Suite{Name: "wealdsim " + s.Scenario}
	if s.Modelled() {
		suite.Name += " (modelled)"
	}
	for _, c := range s.Checks {
		var body strings.Builder
		for _, witness := range c.Witnesses {
			fmt.Fprintln(&body, witness)
		}
		switch {
		case c.Verdict == Pass:
			suite.Add(string(c.Name), junit.Passed, "", "")
		case c.Verdict == Fail && c.Allowed:
			suite.Add(string(c.Name), junit.Skipped, "fails, as allowed: "+c.Detail, body.String())
		case c.Verdict == Fail:
			suite.Add(string(c.Name), junit.Failed, c.Detail, body.String())
		case c.Required:
			suite.Add(string(c.Name), junit.Errored, string(c.Verdict)+": "+c.Detail, "")
		default:
			suite.Add(string(c.Name), junit.Skipped, string(c.Verdict)+": "+c.Detail, "")
		}
	}
	outcome := map[Verdict]junit.Outcome{Pass: junit.Passed, Fail: junit.Failed, Inconclusive: junit.Errored}
	for _, t := range s.Thresholds {
		suite.Add(t.Figure+" "+t.Limit, outcome[t.Verdict], "was "+t.Value, "")
	}
	diagnosis := ""
	if d := s.Diagnosis; d != nil {
		diagnosis = strings.Join([]string{d.What + " " + d.When(), d.Evidence, d.Try, d.Command}, "\n")
	}
	reasons := s.Reasons
	if s.Failure != "" {
		reasons = slices.Concat([]string{words.Capital(s.Failure.Words()) + "."}, reasons)
	}
	suite.Add("verdict", outcome[s.Verdict], strings.Join(reasons, " "), diagnosis)
	return suite.Write(w)
}

// String is the witness on one line.
func (w Witness) String() string {
	s := fmt.Sprintf("at %.3f s", w.At)
	if w.Device != "" {
		s += ", " + w.Device
	}
	if w.Group != "" {
		s += ", group " + w.Group
	}
	return s + ": " + w.What
}

func (s Series) writeCSV(w io.Writer) error {
	seen := map[Gauge]float64{}
	for _, p := range s.Points {
		maps.Copy(seen, p.Gauges)
	}
	counters, gauges, measures := CounterNames(), slices.Sorted(maps.Keys(seen)), csvMeasures()
	row := []string{"second"}
	for _, c := range counters {
		row = append(row, string(c))
	}
	for _, g := range gauges {
		row = append(row, string(g))
	}
	for _, m := range measures {
		row = append(row, string(m)+"_p50_ms", string(m)+"_p99_ms")
	}
	rows := [][]string{row}
	for _, p := range s.Points {
		row = []string{strconv.Itoa(p.Second)}
		for _, c := range counters {
			row = append(row, strconv.FormatInt(p.Counts[c], 10))
		}
		for _, g := range gauges {
			if v, ok := p.Gauges[g]; ok {
				row = append(row, cell(&v))
			} else {
				row = append(row, "")
			}
		}
		for _, m := range measures {
			l := p.Latency[m].Latency()
			row = append(row, cell(l.P50), cell(l.P99))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvMeasures is in the order of the columns, on which scripts may rely.
func csvMeasures() (all []Measure) {
	for _, l := range trafficLatencies() {
		all = append(all, l.Measure)
	}
	return slices.Insert(all, len(MainLatencies()), Lag)
}

func cell(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'f', -1, 64)
}
