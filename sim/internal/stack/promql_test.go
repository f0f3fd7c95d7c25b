package stack

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"wealdsim/results"
)

func TestOnlyARatesWindowIsFittedToTheLoad(t *testing.T) {
	for query, want := range map[promQL]struct {
		over        promQL
		rate, fixed time.Duration
	}{
		`sum(rate(cpu{pod=~"a[1-9]}"}[1m30s]))`: {`sum(rate(cpu{pod=~"a[1-9]}"}[30000ms]))`, 90 * time.Second, 0},
		`irate(user[5m]) + rate(system [60])`:   {`rate(user[30000ms]) + rate(system [30000ms])`, 5 * time.Minute, 0},
		`increase(cpu[1m]) / 60`:                {"", 0, time.Minute},
		`rate(cpu[1m] offset 1h)`:               {"", 0, time.Hour},
		`max_over_time(rss[10m:15s])`:           {"", 0, 10 * time.Minute},
		`rss{note="rate(x[1m])"}`:               {"", 0, 0},
	} {
		if want.over == "" {
			want.over = query
		}
		if rate, fixed := query.windows(); query.over(30*time.Second) != want.over || rate != want.rate || fixed != want.fixed {
			t.Errorf("%s: %s, with a rate over %s and a lag of %s", query, query.over(30*time.Second), rate, fixed)
		}
	}
}

func TestACounterOrARecordingRuleIsNoCPU(t *testing.T) {
	for query, good := range map[string]bool{
		`process_cpu_seconds_total`: false, `pod:cpu:sum_irate{pod="a"}`: false, `rate(cpu_total[1m])`: true, `cores{instance="a:1"}`: true,
	} {
		if err := (Watch{Prometheus: "http://127.0.0.1", Queries: map[string]string{"relay_cpu": query}}).Check(); (err == nil) != good {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestAScalarIsAnAnswerAndARangeIsNot(t *testing.T) {
	for data, want := range map[string]float64{
		`{"resultType": "scalar", "result": [1, "16"]}`:                 16,
		`{"resultType": "matrix", "result": [{"values": [[1, "16"]]}]}`: 0,
	} {
		relay := watchedThrough(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"data": %s}`, data) })
		if gauges, err := relay.Polls()[0].Read(t.Context()); gauges[results.RelayCPU] != want || (err != nil) != (want == 0) {
			t.Errorf("%s gives %v, %v", data, gauges, err)
		}
	}
}
