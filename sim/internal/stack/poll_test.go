package stack

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"wealdsim/results"
)

func TestAFigureThatAReleaseLacksIsLeftOut(t *testing.T) {
	type gauges = map[results.Gauge]float64
	const calls = `"call_stats": {"connections": 7, "connections_refused": 0}`
	for answer, want := range map[string]gauges{
		`{"version": "0.1.5", "ready": true}`: {},
		`{"version": "0.1.6", ` + calls + `}`: {results.RelayConnections: 7, results.RelayRefusedTotal: 0},
		`{"version": "0.1.27", ` + calls + `, "db_pool": {"size": 8, "in_use": 0}}`: {
			results.RelayConnections: 7, results.RelayRefusedTotal: 0, results.PoolSize: 8, results.PoolInUse: 0,
		},
		`{"call_stats": {"connections": 7, "connections_refused": null}, "db_pool": null}`: {results.RelayConnections: 7},
		// This is what a relay says to a request without its token.
		`{"ok": true, "ready": true}`: nil,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		got, err := (&Target{web: server.Client(), readyURL: server.URL}).Polls()[0].Read(t.Context())
		server.Close()
		if !maps.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s gives %v, %v", answer, got, err)
		}
	}
}
