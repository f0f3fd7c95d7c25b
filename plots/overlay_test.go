package plots

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wealdsim/internal/display"
	"wealdsim/results"
)

func TestTheOverlayShowsWhatFailedAndNoOtherFigure(t *testing.T) {
	dir, side := t.TempDir(), []*results.Result{{}}
	c := &results.Comparison{
		Verdict: results.Fail,
		Faults:  []results.Recurrence{{Name: "no-silent-loss", Verdict: results.Worse, New: []results.Verdict{results.Fail}}},
		Figures: []results.Figure{
			{Name: "ack.p50", Gates: true, Verdict: results.Undecided, Base: []float64{1}, New: []float64{1}},
			{Name: "relay_cpu_per_delivery", Gates: true, Verdict: results.Worse, Base: []float64{1}, New: []float64{2}},
		},
	}
	if err := Comparison(dir, display.Answer{}, side, side, c); err != nil {
		t.Fatal(err)
	}
	svg, err := os.ReadFile(filepath.Join(dir, "plots", "overlay.svg"))
	for name, want := range map[string]bool{"no-silent-loss": true, "relay_cpu_per_delivery is worse": true, "ack.p50": false} {
		if strings.Contains(string(svg), name) != want {
			t.Errorf("%s is drawn: want %v (%v)", name, want, err)
		}
	}
}
