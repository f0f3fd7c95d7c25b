package tally

import (
	"slices"
	"testing"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
)

func newTally() *Tally {
	return New(&clock.Clock{}, func(time.Duration) results.Phase { return results.Calm })
}

func TestLatencyUnderOurOwnFaultsStaysOutOfTheOverallFigure(t *testing.T) {
	tally := newTally()
	for phase, d := range []time.Duration{Calm: 1, Burst: 1, Busy: 1, Impaired: 1000, BesideProbe: 1000} {
		tally.Latency(results.Ack).Record(Phase(phase), d*time.Millisecond)
	}
	h := tally.Measurements().Histograms
	if all := h[results.Ack]; all.Count() != 3 || all.Percentile(100) != time.Millisecond || h[results.Ack.In(results.Impaired)].Count() != 1 {
		t.Errorf("got %v", h)
	}
}

func TestEachCountIsSampledOnceInItsOwnSecond(t *testing.T) {
	tally := newTally()
	tally.Count(results.BeatsSent, 3)
	tally.CountAt(results.BeatsShed, 2500*time.Millisecond)
	first, second := tally.Samples(9), tally.Samples(10)
	if len(first) != 2 || first[0].Counts[results.BeatsSent] != 3 || first[1].Second != 2 || len(second) != 1 || len(second[0].Counts) != 0 {
		t.Errorf("got %+v, then %+v", first, second)
	}
	if total := tally.Measurements().Counters; total[results.BeatsSent] != 3 || total[results.BeatsShed] != 1 {
		t.Errorf("got %v", total)
	}
}

func TestARecordersBucketsAreThoseOfHdrHistogram(t *testing.T) {
	for digits, r := range map[int]*Recorder{2: {Coarse: true}, 3: {}} {
		hdr := hdrhistogram.New(1, longest.Microseconds(), digits)
		for us := int64(0); us <= longest.Microseconds(); us += 1 + us/5000 {
			r.Record(time.Duration(us) * time.Microsecond)
			_ = hdr.RecordValue(us)
		}
		var want results.Histogram
		for _, bar := range hdr.Distribution() {
			if bar.Count > 0 {
				want = append(want, [2]int64{bar.To, bar.Count})
			}
		}
		if !slices.Equal(r.Take(), want) {
			t.Errorf("the buckets for %d digits differ", digits)
		}
		if r.Record(longest); r.Take().Count() != 1 {
			t.Error("samples that were taken came back")
		}
	}
}

func TestARecorderDropsNoSample(t *testing.T) {
	var r Recorder
	r.Record(-time.Second)
	r.Record(clock.Never)
	if h := r.Take(); h.Count() != 2 || h.Percentile(100) < longest || r.Take() != nil {
		t.Errorf("got %v", h)
	}
}
