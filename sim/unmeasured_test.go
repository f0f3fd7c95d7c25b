package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wealdsim/results"
)

func TestAVirtualRunStoresNullForTheGenerator(t *testing.T) {
	stored := string(must(json.Marshal(runNamed(t, "smoke", Options{Virtual: true}).Summary)))
	const want = `"generator":{"cpu_seconds":null,"peak_rss_bytes":null,"connect_cpu_seconds":null,"idle_rss_bytes":null}`
	if !strings.Contains(stored, want) {
		t.Error(stored)
	}
}

func TestAVirtualRunCannotBeAskedToWatch(t *testing.T) {
	opts := Options{Virtual: true}
	opts.Target.Watch.Relay = "1"
	if err := Check(load(t, "smoke"), opts); !errors.Is(err, ErrUsage) {
		t.Error(err)
	}
}

func TestNaNFromPrometheusLeavesARunInconclusive(t *testing.T) {
	t.Parallel()
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"data": {"result": [{"value": [1, %q]}]}}`, r.FormValue("query"))
	}))
	defer prometheus.Close()
	var opts Options
	opts.Target.Watch.Prometheus = prometheus.URL
	opts.Target.Watch.Queries = map[string]string{"database_cpu": "NaN", "database_memory": "4096"}
	s := runText(t, opts, "{duration: 1s, population: {devices: 3}, writers: {rate: 2/s}, require: no-silent-loss}").Summary
	if s.Verdict != results.Inconclusive || s.Database != nil || s.Relay == nil ||
		!strings.Contains(strings.Join(s.Reasons, " "), "gap in what --query database_cpu measured") {
		t.Errorf("%s, with the relay %+v and the database %+v: %q", s.Verdict, s.Relay, s.Database, s.Reasons)
	}
}
