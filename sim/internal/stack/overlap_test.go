package stack

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
)

func TestOnlySeriesOfDifferentThingsAreAdded(t *testing.T) {
	for name, c := range map[string]struct {
		a, b  labelSet
		added bool
	}{
		"two pods":                {labelSet{"pod": "r", "id": "/k/pod1"}, labelSet{"pod": "r2", "id": "/k/pod12"}, true},
		"two containers of a pod": {labelSet{"pod": "r", "container": "POD"}, labelSet{"pod": "r", "container": "relay"}, true},
		"two hosts":               {labelSet{"instance": "a", "id": "/pg"}, labelSet{"instance": "b", "id": "/pg", "zone": "z"}, true},
		"user and system time":    {labelSet{"mode": "user"}, labelSet{"mode": "system"}, true},
		"a pod and its container": {labelSet{"pod": "r", "id": "/k/pod1"}, labelSet{"pod": "r", "id": "/k/pod1/c", "container": "relay"}, false},
		"an empty label":          {labelSet{"pod": "r", "container": ""}, labelSet{"pod": "r", "container": "relay"}, false},
		"the root cgroup":         {labelSet{"id": "/"}, labelSet{"id": "/docker/c"}, false},
		"a total and one core":    {labelSet{"cpu": "total"}, labelSet{"cpu": "cpu00"}, false},
		"one target in two jobs":  {labelSet{"job": "a", "instance": "r"}, labelSet{"job": "b", "instance": "r"}, false},
		"two exporters":           {labelSet{"job": "a", "instance": "r:1", "id": "/c"}, labelSet{"job": "b", "instance": "r:2", "id": "/c"}, false},
		"two Prometheuses":        {labelSet{"prometheus_replica": "0"}, labelSet{"prometheus_replica": "1"}, false},
		"two measures of memory":  {labelSet{"__name__": "rss"}, labelSet{"__name__": "working_set"}, false},
	} {
		if c.a.apartFrom(c.b) != c.added || c.b.apartFrom(c.a) != c.added {
			t.Errorf("%s: want added to be %t", name, c.added)
		}
	}
}

func TestAnOverlapStopsARunEvenInsideASum(t *testing.T) {
	relay := watchedThrough(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.FormValue("query"), "sum") {
			fmt.Fprint(w, `{"data": {"result": [{"value": [1, "2"]}]}}`)
			return
		}
		fmt.Fprint(w, `{"data": {"result": [{"metric": {"pod": "r"}, "value": [1, "1"]}, {"metric": {"pod": "r", "container": "c"}, "value": [1, "1"]}]}}`)
	})
	if _, err := relay.Polls()[0].Read(t.Context()); !errors.Is(err, errOverlap) {
		t.Errorf("a poll gives %v", err)
	}
	for _, query := range []string{`cores`, `sum(cores{a=")"})`, `2 * sum by (pod) (rate(cpu[1m]))`} {
		relay.spec.Watch.Queries["relay_cpu"] = query
		if err := relay.AwaitQueries(t.Context()); err == nil || !strings.Contains(err.Error(), `{container="c"}`) {
			t.Errorf("%s gives %v", query, err)
		}
	}
	if got := promQL(`sum(rate(a{b="sum(("}[1m])) + sum(c) by (d)`).summed(); !slices.Equal(got, []promQL{`rate(a{b="sum(("}[1m])`, "c"}) {
		t.Errorf("the sums are of %q", got)
	}
}

func TestARecordedWeekKeepsItsGapsAndCountsASeriesThatWasRenamedOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("query") != "rate(cpu[300000ms])" {
			fmt.Fprint(w, `{"data": {"resultType": "matrix", "result": []}}`)
			return
		}
		fmt.Fprint(w, `{"data": {"resultType": "matrix", "result": [{"metric": {"job": "old"}, "values": [[300, "1"], [600, "1"]]},
			{"metric": {"job": "new"}, "values": [[600, "1"], [900, "NaN"], [1500, "2"]]}]}}`)
	}))
	defer server.Close()
	w := Watch{Prometheus: server.URL, Queries: map[string]string{"relay_cpu": "irate(cpu[1m])", "database_cpu": "none"}}
	got, err := w.Recorded(t.Context(), time.Unix(0, 0), time.Unix(1500, 0), 5*time.Minute)
	if !errors.Is(err, ErrNoSeries) || !maps.Equal(got[results.RelayCPU], map[int64]float64{300: 1, 600: 1, 1500: 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}
