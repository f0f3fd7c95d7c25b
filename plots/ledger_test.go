package plots

import (
	"math"
	"strings"
	"testing"
)

func TestAKneeNeedsSlowSecondsAtTheHighestLoads(t *testing.T) {
	for name, c := range map[string]struct {
		slow func(load float64) bool
		knee float64
	}{
		"slow from 20 on":       {func(load float64) bool { return load >= 20 }, 20},
		"never slow":            {func(float64) bool { return false }, 0},
		"a stall in the middle": {func(load float64) bool { return load >= 14 && load < 18 }, 0},
		"two slow seconds":      {func(load float64) bool { return load >= 29 }, 0},
	} {
		var points []point
		for load := 1.0; load <= 30; load++ {
			points = append(points, point{load, map[bool]float64{false: 5, true: 400}[c.slow(load)]})
		}
		if at, found := knee(points); at != c.knee || found != (c.knee > 0) {
			t.Errorf("%s: the knee is at %g, want %g", name, at, c.knee)
		}
	}
}

func TestALineThatIsAlwaysZeroIsNotInTheColourOfFaults(t *testing.T) {
	zero, some := curve{label: "broken", pen: vermilionPen, points: []point{{0, 0}, {1, 0}}}, curve{pen: vermilionPen, points: []point{{0, 0}, {1, math.Pi}}}
	got := figure{panels: []panel{{curves: []curve{zero, some}}}}.drawable()[0].curves
	if got[0].pen.ink != grey || !strings.Contains(got[0].label, "none") || got[1].pen.ink != vermilion {
		t.Errorf("%+v", got)
	}
}
