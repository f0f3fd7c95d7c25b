package results

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
)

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
