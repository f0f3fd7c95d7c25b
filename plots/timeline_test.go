package plots

import (
	"reflect"
	"testing"

	"wealdsim/results"
)

func TestCountsBecomeRatesAndUnreadGaugesGaps(t *testing.T) {
	online := map[results.Gauge]float64{results.Online: 7}
	tl := timeline{Series: results.Series{Step: 4, Points: []results.Sample{
		{Second: 0, Gauges: online, Counts: map[results.Counter]int64{results.BeatsSent: 40}},
		{Second: 4},
		{Second: 8, Gauges: online},
		{Second: 20, Gauges: online},
	}}}
	for _, c := range []struct {
		curve curve
		want  [][]point
	}{
		{tl.rate("rate", bluePen, results.BeatsSent), [][]point{{{2, 10}, {6, 0}, {10, 0}}, {{22, 0}}}},
		{tl.level("level", bluePen, results.Online, 1), [][]point{{{1, 7}}, {{9, 7}}, {{21, 7}}}},
	} {
		if got := c.curve.runs(axis{}, axis{}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s is %v, want %v", c.curve.label, got, c.want)
		}
	}
}

func TestPercentilesEndWhereSamplesRunOut(t *testing.T) {
	for samples, wantP99 := range map[int64]bool{9: false, 499: false, 500: true} {
		reached := false
		for _, p := range distribution("", bluePen, results.Histogram{{100, samples}}).points {
			reached = reached || p.x >= 100
		}
		if reached != wantP99 {
			t.Errorf("with %d samples, p99 drawn is %v", samples, reached)
		}
	}
}
