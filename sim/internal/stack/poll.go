package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

var queryable = []results.Gauge{
	results.RelayCPU, results.RelayMemory, results.DatabaseCPU, results.DatabaseMemory,
	results.RelayCPULimit, results.RelayMemoryLimit, results.DatabaseCPULimit,
}

// Check says what is wrong with the flags that name what to watch.
func (w Watch) Check() error {
	for flag, name := range map[string]string{"--watch-relay": w.Relay, "--watch-database": w.Database, "--watch-proxy": w.Proxy} {
		if name == "" {
			continue
		}
		if _, err := namedMeter(name)(); err != nil {
			return fmt.Errorf("%s %.80q: %w", flag, name, err)
		}
	}
	for gauge, query := range w.Queries {
		if !slices.Contains(queryable, results.Gauge(gauge)) {
			return words.Unknown("gauge for --query", gauge, queryable)
		}
		if why := promQL(query).notCores(); why != "" && strings.HasSuffix(gauge, "_cpu") {
			return fmt.Errorf("--query %s: %s; write it like rate(process_cpu_seconds_total[1m])", gauge, why)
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

var errUnavailable = errors.New("HTTP 503")

func fetchJSON[T any](ctx context.Context, t *Target, address, token string) (v T, err error) {
	resp, err := t.get(ctx, address, token)
	if request, ok := errors.AsType[*url.Error](err); ok {
		return v, request.Err // without the URL, which may hold a password
	} else if err != nil {
		return v, err
	}
	defer resp.Body.Close()
	if address == t.readyURL && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
		return v, fmt.Errorf("HTTP %d: %w", resp.StatusCode, errNoToken)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, 32<<20)).Decode(&v); err != nil {
		if resp.StatusCode == http.StatusServiceUnavailable {
			return v, errUnavailable
		}
		return v, fmt.Errorf("HTTP %d with no JSON of the expected shape", resp.StatusCode)
	}
	return v, nil
}

// Poll is one request for gauges, to the relay's /readyz or to Prometheus.
type Poll struct {
	// Flag is how the user asked for it. It is empty for the /readyz of a relay that the run started, which is polled unasked.
	Flag string
	// Gauge is the CPU, memory or limit that a query stands for. It is empty for /readyz.
	Gauge results.Gauge
	// Optional marks a request whose failure is no gap.
	Optional bool
	// Read may be called from several goroutines at once. Its errors hold no secret.
	Read func(context.Context) (map[results.Gauge]float64, error)

	// Rate is the window of a query's rates, if it has any. Over asks it with another window.
	Rate time.Duration
	Over func(ctx context.Context, window time.Duration) (float64, error)
	// Lag is how far back a query looks in ways that Over does not change.
	Lag time.Duration
	// Age, if set, is how long ago a query's series were scraped, or 0 if that is not known.
	Age func(context.Context) time.Duration
}

// Polls lists the requests to make each second. A query is left out if the process that it is about has a meter.
func (t *Target) Polls() (polls []Poll) {
	if t.readyURL != "" {
		poll := Poll{Read: func(ctx context.Context) (map[results.Gauge]float64, error) {
			gauges, err := t.pollReady(ctx)
			return gauges, t.redact(err)
		}}
		if t.readyURL == t.spec.Watch.ReadyURL {
			poll.Flag = "--readyz"
		}
		polls = append(polls, poll)
	}
	meters := t.Meters()
	for _, gauge := range queryable {
		query, asked := t.spec.Watch.Queries[string(gauge)]
		source := meters.Database
		if strings.HasPrefix(string(gauge), "relay_") {
			source = meters.Relay
		}
		if !asked || source.Read != nil {
			continue
		}
		polls = append(polls, t.queryPoll(gauge, promQL(query)))
	}
	return append(polls, t.cluePolls()...)
}

// readiness is the answer of /readyz. A figure is nil if the release does not have it:
// connections came with 0.1.6 and the pool with 0.1.7.
type readiness struct {
	// Version is in the full answer of every release. Later ones give the full answer only for the operator's token.
	Version   string
	WriteMode string `json:"write_mode"`
	// Database and Storage have a detail only while they fail.
	Database, Storage struct{ Detail string }
	Calls             struct {
		Connections *float64
		Refused     *float64 `json:"connections_refused"`
	} `json:"call_stats"`
	Pool struct {
		Size  *float64
		InUse *float64 `json:"in_use"`
	} `json:"db_pool"`
}

func (t *Target) pollReady(ctx context.Context) (map[results.Gauge]float64, error) {
	ready, err := fetchJSON[readiness](ctx, t, t.readyURL, t.token)
	if err != nil {
		return nil, fmt.Errorf("/readyz: %w", err)
	}
	for sign, detail := range map[results.Sign]string{results.DatabaseDown: ready.Database.Detail, results.StorageDown: ready.Storage.Detail} {
		if detail != "" {
			t.seen.note(sign, results.Sighting{Detail: fmt.Sprintf("/readyz says %.200q", detail)})
		}
	}
	if ready.WriteMode == "read_only" {
		t.seen.note(results.ReadOnlyMode, results.Sighting{Detail: "/readyz says that write_mode is read_only"})
	}
	gauges := map[results.Gauge]float64{}
	for gauge, figure := range map[results.Gauge]*float64{
		results.RelayConnections: ready.Calls.Connections, results.RelayRefusedTotal: ready.Calls.Refused,
		results.PoolSize: ready.Pool.Size, results.PoolInUse: ready.Pool.InUse,
	} {
		if figure != nil {
			gauges[gauge] = *figure
		}
	}
	if len(gauges) == 0 && ready.Version == "" {
		return nil, errNoToken
	}
	return gauges, nil
}
