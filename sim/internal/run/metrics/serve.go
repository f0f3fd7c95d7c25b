// Package metrics serves live figures to Prometheus.
package metrics

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// OnLoopback completes an address that names only a port. Listening on every interface must be asked for by name.
func OnLoopback(address string) string {
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		return "127.0.0.1:" + port
	}
	return address
}

// unchecked hides a collector's descriptions from the registry, which then allows its set of metrics to change between scrapes.
type unchecked struct{ prometheus.Collector }

func (unchecked) Describe(chan<- *prometheus.Desc) {}

// Serve serves /metrics, with the process's own figures, until stop is called.
func Serve(address string, c prometheus.Collector) (stop func(), err error) {
	return serve(address, c, &scrapers{seen: map[string]scraper{}})
}

func serve(address string, c prometheus.Collector, scrapers *scrapers) (stop func(), err error) {
	l, err := net.Listen("tcp", OnLoopback(address))
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(unchecked{c}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", scrapers.counting(promhttp.HandlerFor(registry, promhttp.HandlerOpts{})))
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = web.Serve(l) }() // returns when it is closed
	return func() {
		// An answer that is on its way may be the last scrape.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = web.Shutdown(ctx), web.Close()
	}, nil
}
