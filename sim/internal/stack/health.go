package stack

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"wealdsim/results"
)

// healthTimeout is what an orchestrator's usual probe allows.
const healthTimeout = time.Second

func healthURL(relay url.URL) string {
	relay.Scheme, relay.Path = strings.Replace(relay.Scheme, "ws", "http", 1), strings.TrimSuffix(relay.Path, "/relay")+"/healthz"
	return relay.String()
}

// Clock is the time by the relay, or by what stands in front of it, to the second. It is zero if that does not say.
func (t *Target) Clock(ctx context.Context) time.Time {
	ctx, cancel := context.WithTimeout(ctx, 5*healthTimeout)
	defer cancel()
	resp, err := t.get(ctx, healthURL(*t.URLs[0]), "")
	if err != nil {
		return time.Time{}
	}
	defer resp.Body.Close()
	now, _ := http.ParseTime(resp.Header.Get("Date"))
	return now
}

// ProbeHealth requests /healthz once a second, as an orchestrator would, until ctx is done.
func (t *Target) ProbeHealth(ctx context.Context, report func(at time.Time, latency time.Duration, status int)) {
	client := *t.web
	client.Timeout = healthTimeout
	attacker := vegeta.NewAttacker(vegeta.Client(&client), vegeta.Workers(1), vegeta.MaxWorkers(2), vegeta.MaxBody(0))
	targets := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: healthURL(*t.URLs[0])})
	for r := range attacker.Attack(targets, untilDone{vegeta.Rate{Freq: 1, Per: time.Second}, ctx.Done()}, 0, "healthz") {
		if ctx.Err() == nil {
			report(r.Timestamp, r.Latency, int(r.Code))
		}
	}
}

// LookForProxy asks /healthz once, before devices can fill a proxy, to see whether one stands in front of the relay.
// A relay names no server in its answers, and speaks no TLS.
func (t *Target) LookForProxy(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	fronted := t.URLs[0].Scheme == "wss"
	if resp, err := t.get(ctx, healthURL(*t.URLs[0]), ""); err == nil {
		fronted = fronted || resp.Header.Get("Server")+resp.Header.Get("Via") != ""
		_ = resp.Body.Close()
	}
	if fronted {
		t.seen.note(results.Fronted, results.Sighting{})
	}
}

// untilDone does a pacer's waiting itself. An attacker that is told to stop sleeps on, and would hold up the end of every run by a second or more.
type untilDone struct {
	vegeta.Pacer
	done <-chan struct{}
}

func (p untilDone) Pace(elapsed time.Duration, hits uint64) (wait time.Duration, stop bool) {
	wait, stop = p.Pacer.Pace(elapsed, hits)
	select {
	case <-p.done:
		return 0, true
	case <-time.After(wait):
		return 0, stop
	}
}
