package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// An orchestrator's usual probe allows a second.
const healthTimeout = time.Second

var queryable = []results.Gauge{results.RelayCPU, results.RelayMemory, results.DatabaseCPU, results.DatabaseMemory}

func (w Watch) check() error {
	for flag, name := range map[string]string{"--watch-relay": w.Relay, "--watch-database": w.Database} {
		if name == "" {
			continue
		}
		if _, err := namedMeter(name, false)(); err != nil {
			return fmt.Errorf("%s %.80q: %w", flag, name, err)
		}
	}
	for gauge := range w.Queries {
		if !slices.Contains(queryable, results.Gauge(gauge)) {
			return words.Unknown("gauge for --query", gauge, queryable)
		}
	}
	if (w.Prometheus == "") != (len(w.Queries) == 0) {
		return errors.New("--prometheus and --query go together")
	}
	for flag, text := range map[string]string{"--prometheus": w.Prometheus, "--readyz": w.ReadyURL} {
		if u, err := url.Parse(text); text != "" && (err != nil || (u.Scheme != "http" && u.Scheme != "https")) {
			return fmt.Errorf("%s must be an http:// or https:// URL", flag)
		}
	}
	return nil
}

func fetchJSON[T any](ctx context.Context, t *Target, address, token string) (v T, err error) {
	resp, err := t.get(ctx, address, token)
	if request, ok := errors.AsType[*url.Error](err); ok {
		return v, request.Err // without the URL, which may hold a password
	} else if err != nil {
		return v, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&v); err != nil {
		return v, fmt.Errorf("HTTP %d with no JSON of the expected shape", resp.StatusCode)
	}
	return v, nil
}

// Poll reads the gauges that the relay and Prometheus report. An error leaves out only those that it concerns.
func (t *Target) Poll(ctx context.Context) (map[results.Gauge]float64, error) {
	gauges := map[results.Gauge]float64{}
	var err error
	if t.readyURL != "" {
		err = t.pollReady(ctx, gauges)
	}
	for _, gauge := range slices.Sorted(maps.Keys(t.spec.Watch.Queries)) {
		value, failed := t.query(ctx, t.spec.Watch.Queries[gauge])
		if failed != nil {
			err = fmt.Errorf("the query for %s: %w", gauge, failed)
			continue
		}
		gauges[results.Gauge(gauge)] = value
	}
	return gauges, t.redact(err)
}

func (t *Target) pollReady(ctx context.Context, gauges map[results.Gauge]float64) error {
	ready, err := fetchJSON[struct {
		Calls *struct {
			Connections float64
			Refused     float64 `json:"connections_refused"`
		} `json:"call_stats"`
		Pool struct {
			Size  float64
			InUse float64 `json:"in_use"`
		} `json:"db_pool"`
	}](ctx, t, t.readyURL, t.token)
	if err != nil {
		return fmt.Errorf("/readyz: %w", err)
	}
	if ready.Calls == nil {
		return errors.New("/readyz gave no figures; set WEALD_RELAY_OPERATOR_TOKEN to the relay's")
	}
	gauges[results.RelayConnections], gauges[results.RelayRefusedTotal] = ready.Calls.Connections, ready.Calls.Refused
	gauges[results.PoolSize], gauges[results.PoolInUse] = ready.Pool.Size, ready.Pool.InUse
	return nil
}

// query returns the sum of an instant query's series.
func (t *Target) query(ctx context.Context, query string) (sum float64, err error) {
	address := strings.TrimSuffix(t.spec.Watch.Prometheus, "/") + "/api/v1/query?" + url.Values{"query": {query}}.Encode()
	answer, err := fetchJSON[struct {
		Error string
		Data  struct {
			Result []struct{ Value [2]json.Number }
		}
	}](ctx, t, address, "")
	if err != nil {
		return 0, err
	}
	if len(answer.Data.Result) == 0 {
		return 0, fmt.Errorf("no series %.200q", answer.Error)
	}
	for _, series := range answer.Data.Result {
		value, err := strconv.ParseFloat(series.Value[1].String(), 64)
		if err != nil || math.IsInf(value, 0) {
			return 0, errors.New("a value that is not a number")
		}
		sum += value
	}
	return sum, nil
}

// ProbeHealth requests /healthz once a second, as an orchestrator would, until ctx is done.
func (t *Target) ProbeHealth(ctx context.Context, report func(at time.Time, latency time.Duration, status int)) {
	health := *t.URLs[0]
	health.Scheme, health.Path = strings.Replace(health.Scheme, "ws", "http", 1), strings.TrimSuffix(health.Path, "/relay")+"/healthz"
	client := *t.web
	client.Timeout = healthTimeout
	attacker := vegeta.NewAttacker(vegeta.Client(&client), vegeta.Workers(1), vegeta.MaxWorkers(2), vegeta.MaxBody(0))
	defer context.AfterFunc(ctx, func() { attacker.Stop() })()
	targets := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: health.String()})
	for r := range attacker.Attack(targets, vegeta.Rate{Freq: 1, Per: time.Second}, 0, "healthz") {
		if ctx.Err() == nil {
			report(r.Timestamp, r.Latency, int(r.Code))
		}
	}
}
