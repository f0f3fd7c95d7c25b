package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"wealdsim/results"
)

// rateLimited is the URL of a filter that lets a few connections through to a hub, and answers the rest with HTTP 429.
func rateLimited(t *testing.T, hub string) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: hub})
	var seen atomic.Int32
	filter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/relay" && seen.Add(1) > 6 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(filter.Close)
	return strings.Replace(filter.URL, "http", "ws", 1)
}

func TestWorkersBehindARateLimitReportWhatOneProcessDoes(t *testing.T) {
	t.Parallel()
	_, hub := startHub(t)
	var runs, searches []*program
	for _, workers := range []string{"0", "2"} {
		runs = append(runs, wealdsim(t, tiny, with("--target", rateLimited(t, hub), "--workers", workers, "--loops", "1")))
		searches = append(searches, wealdsim(t, with("capacity", "--out", "out", "--target", rateLimited(t, hub), "--workers", workers)))
	}
	var diagnoses []*results.Diagnosis
	for i, run := range runs {
		searches[i].exits(3, "gate", "HTTP 429")
		r := run.exits(3, "5 of 20 devices connected: ", "Of the attempts so far").result()
		var inSeries int64
		for _, p := range r.Series.Points {
			inSeries += p.Counts[results.ConnectsRateLimited]
		}
		if n := r.Summary.Counters; n[results.DevicesConnected] != 5 || n[results.ConnectsRateLimited] < 15 || inSeries < 15 {
			t.Errorf("run %d has %d refusals in its series, and counts %v", i, inSeries, n)
		}
		diagnoses = append(diagnoses, r.Summary.Diagnosis)
	}
	if a, b := diagnoses[0], diagnoses[1]; a.Cause != b.Cause || a.What != b.What || a.Try != b.Try {
		t.Errorf("one process says %+v, and workers say %+v", a, b)
	}
}
