package live

import (
	"encoding/json"
	"fmt"
	"net/http"

	"wealdsim/results"
)

// line is one line of a chart, as charts.js takes it: the name of its column in the view, its label and its colour.
type line [3]string

// trafficLines are what the kinds of traffic ask the page to draw.
type trafficLines struct {
	Latencies []line `json:"latencies"`
	Passing   []line `json:"passing"`
	Stored    []line `json:"stored"`
	// Inferred are the counters that are worked out some seconds after the fact, so that their newest values are not known yet.
	Inferred []results.Counter `json:"inferred"`

	measures []results.Measure
	counters []results.Counter
}

var traffic = func() (t trafficLines) {
	for _, l := range results.Latencies() {
		if name := string(l.Measure); l.Live != "" {
			t.Latencies, t.measures = append(t.Latencies, line{name, name, string(l.Live)}), append(t.measures, l.Measure)
		}
	}
	for _, k := range results.Kinds() {
		chart := &t.Passing
		if k.Stored {
			chart = &t.Stored
		}
		for _, c := range k.Counters {
			if c.Inferred {
				t.Inferred = append(t.Inferred, c.Counter)
			}
			if c.Live.Label != "" {
				*chart, t.counters = append(*chart, line{string(c.Counter), c.Live.Label, string(c.Live.Ink)}), append(t.counters, c.Counter)
			}
		}
	}
	return t
}()

// ServeHTTP serves the lines as a script, since the page lays out its charts before it has any state.
func (t trafficLines) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	encoded, _ := json.Marshal(t) // they are only strings
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	fmt.Fprintf(w, "const traffic = %s;\n", encoded)
}
