package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"wealdsim/results"
)

func get(address string) string {
	resp, err := http.Get(address)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}

// grafanaQueries are those of the dashboard in the docs, with Grafana's variable filled in.
func grafanaQueries(t *testing.T) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", "examples", "grafana-dashboard.json"))
	if err := errors.Join(err, json.Unmarshal(text, &dashboard)); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("%d panels: %v", len(dashboard.Panels), err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	return queries
}

func TestPrometheusScrapesBothAndAnswersForTheRelay(t *testing.T) {
	t.Parallel()
	prometheus, promtool := needs(t, "prometheus"), needs(t, "promtool")
	hubMetrics, ownMetrics, web := freeAddress(t), freeAddress(t), freeAddress(t)
	_, address := startHub(t, "--metrics-listen", hubMetrics)
	config := filepath.Join(t.TempDir(), "prometheus.yml")
	text := fmt.Sprintf(`{global: {scrape_interval: 1s}, scrape_configs: [
  {job_name: hub, static_configs: [{targets: [%q]}]},
  {job_name: run, static_configs: [{targets: [%q]}]}]}`, hubMetrics, ownMetrics)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	start(t, prometheus, "--config.file", config, "--web.listen-address", web, "--storage.tsdb.path", t.TempDir())
	run := wealdsim(t, tiny, with("--duration", "10min", "--set", "calls={at_once: 1}", "--set", "commits={rate: 1/s}",
		"--target", "http://"+address, "--metrics-listen", ownMetrics,
		"--prometheus", "http://"+web, "--query", `relay_memory=process_resident_memory_bytes{job="hub"}`))
	for _, query := range []string{"wealdsim_hub_deliveries_total > 0", "wealdsim_ack_latency_seconds_count > 0"} {
		eventually(t, query, func() bool {
			return strings.Contains(get("http://"+web+"/api/v1/query?query="+url.QueryEscape(query)), `"value"`)
		})
	}
	for _, query := range grafanaQueries(t) {
		eventually(t, query, func() bool {
			answer := get("http://" + web + "/api/v1/query?query=" + url.QueryEscape(query))
			return strings.Contains(answer, `"value"`) && strings.Count(answer, `"NaN"`) < strings.Count(answer, `"value"`)
		})
	}
	for _, address := range []string{hubMetrics, ownMetrics} {
		lint := exec.Command(promtool, "check", "metrics")
		lint.Stdin = strings.NewReader(get("http://" + address + "/metrics"))
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	}
	eventually(t, "the query's answer reaches the result", func() bool {
		relay := run.result().Summary.Relay
		return relay != nil && relay.PeakRSS > 1<<20
	})
}

func TestARunningRelayIsWatchedAndAcksAreExported(t *testing.T) {
	t.Parallel()
	hub, address := startHub(t)
	run := wealdsim(t, tiny, with("--target", "ws://"+address+"/relay", "--watch-relay", strconv.Itoa(hub.cmd.Process.Pid),
		"--export-acks", "acks.bin")).exits(0)
	s := run.result().Summary
	if s.Relay == nil || s.Relay.CPUSeconds == 0 || s.Counters[results.HealthProbes] == 0 {
		t.Errorf("relay %+v, after %d health probes", s.Relay, s.Counters[results.HealthProbes])
	}
	file, err := os.Open(filepath.Join(run.cmd.Dir, "acks.bin"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var last vegeta.Result
	for decode, n := vegeta.NewDecoder(file), int64(0); ; n++ {
		var r vegeta.Result
		err := decode(&r)
		if errors.Is(err, io.EOF) && n == s.Counters[results.EnvelopesAcked] && n > 0 {
			return
		}
		if err != nil || r.Seq != uint64(n) || r.Timestamp.Before(last.Timestamp) || r.Code != http.StatusOK {
			t.Fatalf("result %d: %+v, %v", n, r, err)
		}
		last = r
	}
}

func TestACgroupIsWatched(t *testing.T) {
	t.Parallel()
	_, address := startHub(t)
	group := t.TempDir()
	err := errors.Join(
		os.WriteFile(group+"/cpu.stat", []byte("usage_usec 5\nuser_usec 3\n"), 0o600),
		os.WriteFile(group+"/memory.current", []byte("4096\n"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	db := wealdsim(t, tiny, with("--target", "ws://"+address, "--watch-database", group)).exits(0).result().Summary.Database
	if db == nil || db.PeakRSS != 4096 {
		t.Errorf("%+v", db)
	}
}
