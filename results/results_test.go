package results

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestMergedPercentilesAreThoseOfAllSamples(t *testing.T) {
	merged := Histogram{{1000, 9990}}.Merge(Histogram{{1_000_000, 10}})
	if p99, most := merged.Percentile(99), merged.Percentile(100); p99 != time.Millisecond || most != time.Second || merged.Count() != 10_000 {
		t.Errorf("p99 %s and max %s of %d", p99, most, merged.Count())
	}
	if l := (Histogram{}).Latency(); l.P50 != nil || l.Count != 0 {
		t.Errorf("no samples gives %+v", l)
	}
}

func TestALongSeriesHasBoundedPointsAndLosesNoCount(t *testing.T) {
	const day = 86_400
	s, total := NewSeries(day), int64(0)
	for second := -7; second < day; second++ {
		s.Add(Sample{Second: second, Counts: map[Counter]int64{BeatsSent: 1}, Gauges: map[Gauge]float64{Online: 5}})
	}
	for _, p := range s.Points {
		total += p.Counts[BeatsSent]
	}
	if len(s.Points) > maxPoints+1 || total != day+7 || s.Points[9].Gauges[Online] != 5 {
		t.Errorf("%d points count %d, and one has %v online", len(s.Points), total, s.Points[9].Gauges[Online])
	}
}

const hostile = "<b>&\"]]>\x1b"

func stored(t *testing.T, partial bool) (string, *Result) {
	t.Helper()
	dir, counts := t.TempDir(), map[Counter]int64{BytesReceived: 7}
	r := &Result{Scenario: []byte("name: x\n"), Series: NewSeries(2), Summary: Summary{
		Format: Format, Scenario: hostile, Duration: 2, Partial: partial, Verdict: Fail, Counters: map[Counter]int64{BytesReceived: 14},
		Checks: []Check{{Name: NoSilentLoss, Verdict: Fail, Detail: hostile}, {Name: LimitsHold, Verdict: NotExercised, Required: true}},
	}}
	f, err := Create(dir)
	for second := 0; second < 2 && err == nil; second++ {
		r.Series.Add(Sample{Second: second, Counts: counts})
		err = f.Append(Sample{Second: second, Counts: counts})
	}
	if err := errors.Join(err, f.Save(r), f.Close()); err != nil {
		t.Fatal(err)
	}
	return dir, r
}

func TestAFolderOpensAsItWasSavedAndIsNeverOverwritten(t *testing.T) {
	dir, want := stored(t, false)
	if got, err := Open(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Create(dir); !errors.Is(err, ErrOccupied) {
		t.Errorf("a second run there: %v", err)
	}
}

func TestTruncationIsNoticed(t *testing.T) {
	for _, c := range []struct {
		file    string
		keep    float64
		partial bool
		opens   bool
	}{{summaryFile, 0.5, false, false}, {measurementsFile, 0.5, false, false}, {journalFile, 0.5, false, false}, {journalFile, 0.8, false, false}, {journalFile, 0.8, true, true}} {
		dir, _ := stored(t, c.partial)
		info, _ := os.Stat(filepath.Join(dir, c.file))
		if err := os.Truncate(filepath.Join(dir, c.file), int64(c.keep*float64(info.Size()))); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(dir); (err == nil) != c.opens || (err != nil && !strings.Contains(err.Error(), c.file+" is truncated")) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAStoredRateForADayKeepsItsTwentyFourHours(t *testing.T) {
	dir, _ := stored(t, false)
	const then = "description: \"rate: 2/day\"\nfiles:\n  rate: 2/day\nevents:\n  - ramp_to: 0.5/day\ncommits:\n  rate: 1/workday\n"
	const now = "description: \"rate: 2/day\"\nfiles:\n  rate: 2/24h\nevents:\n  - ramp_to: 0.5/24h\ncommits:\n  rate: 1/workday\n"
	if err := os.WriteFile(filepath.Join(dir, scenarioFile), []byte(then), 0o600); err != nil {
		t.Fatal(err)
	}
	if r, err := Open(dir); err != nil || string(r.Scenario) != now {
		t.Errorf("%v:\n%s", err, r.Scenario)
	}
}
