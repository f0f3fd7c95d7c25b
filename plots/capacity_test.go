package plots

import (
	"strings"
	"testing"

	"wealdsim/results"
)

func TestAnInconclusiveTrialIsNotDrawnAsAFailure(t *testing.T) {
	spoiled := results.Trial{Load: 100, Verdict: results.Inconclusive, Seconds: 20, Ack: results.Latency{P99: new(900.0)}}
	d := drawn(t.TempDir())
	if err := Capacity(string(d), &results.Capacity{Finished: true, AtLeast: true, Trials: []results.Trial{spoiled}}); err != nil {
		t.Fatal(err)
	}
	wantAll(t, d.read(t, "report.html"), `class="opening inconclusive"`, "Capacity: not known", "not measured")
	if legend := d.lettering(t, "latency"); !strings.Contains(legend, "inconclusive") || strings.Contains(legend, "did not hold") {
		t.Errorf("the plot says %q", legend)
	}
}
