package hub

import (
	"github.com/prometheus/client_golang/prometheus"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/server"
	"wealdsim/sim/internal/run/metrics"
)

func serveMetrics(address string, s *server.Server) (stop func(), err error) {
	return metrics.Serve(address, prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		var all []prometheus.Metric
		add := func(kind prometheus.ValueType, name, help string, value int64) {
			all = append(all, prometheus.MustNewConstMetric(prometheus.NewDesc("wealdsim_hub_"+name, help, nil, nil), kind, float64(value)))
		}
		refusals := prometheus.NewDesc("wealdsim_hub_refusals_total", "Requests refused, by class and code.", []string{"code"}, nil)
		s.Inspect(func(stats relay.Stats) {
			add(prometheus.GaugeValue, "connections", "Open connections.", int64(stats.Connections))
			add(prometheus.GaugeValue, "queued_frames", "Frames in all send queues.", int64(stats.QueuedFrames))
			add(prometheus.CounterValue, "beats_total", "Beats accepted.", stats.Beats)
			add(prometheus.CounterValue, "envelopes_total", "Envelopes stored.", stats.Envelopes)
			add(prometheus.CounterValue, "deliveries_total", "Beats and envelopes queued for a subscriber.", stats.Delivered)
			add(prometheus.CounterValue, "beats_shed_total", "Beats dropped for a subscriber.", stats.Shed)
			add(prometheus.CounterValue, "downgrades_total", "Subscriptions downgraded to reconciliation.", stats.Downgrades)
			for code, n := range stats.Refusals {
				all = append(all, prometheus.MustNewConstMetric(refusals, prometheus.CounterValue, float64(n), code))
			}
		})
		for _, m := range all {
			out <- m
		}
	}))
}
