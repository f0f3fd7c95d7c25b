package plots

import (
	"math"
	"strings"
	"testing"

	"wealdsim/results"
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

func TestARunThatWasNeverInTimeIsOverloadedThroughout(t *testing.T) {
	for ms, want := range map[int64]bool{50_000: true, 50: false} {
		line := timeline{Series: results.Series{Step: 1}, margins: results.Margins{results.DeliveryLevel: {Limit: 1000, Measured: new(float64(ms))}}}
		for second := range 30 {
			line.Points = append(line.Points, results.Sample{
				Second: second, Debts: results.Balance{Owed: int64(1 + second)}, Latency: map[results.Measure]results.Histogram{results.Delivery: {{1000 * ms, 10}}},
			})
		}
		if caption := loadPlot(line, 30).caption; strings.Contains(caption, "too slow") != want {
			t.Errorf("at %d ms: %s", ms, caption)
		}
	}
}

func TestTheLimitsAreLinesBesideWhatWasMeasured(t *testing.T) {
	p := panel{curves: []curve{{points: []point{{2, 0.5}, {gap, gap}, {9, 0.4}}}}}
	margins := results.Margins{results.AckLevel: {Limit: 1000}, "ack.p99": {Limit: 250}}
	for want, got := range map[float64]panel{
		250: p.withLevels(margins, results.Ack),
		1:   p.withCores(results.Summary{Relay: &results.Usage{Cores: 1}, Machine: results.Machine{Cores: 8}}),
		8:   p.withCores(results.Summary{Relay: &results.Usage{}, Machine: results.Machine{Cores: 8}}),
	} {
		if line := got.curves[len(got.curves)-1].points; line[0] != (point{2, want}) || line[1] != (point{9, want}) {
			t.Errorf("the line at %g is %v", want, line)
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
