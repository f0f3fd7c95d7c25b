package learn

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/model/forecast"
)

// office has 200 devices, which arrive from 09:00 within ten minutes on a Monday and within two hours on other working days, and leave at 17:00.
// Its people write most on Tuesdays from 14:00. Its week ends on a Thursday, four days after the clocks of Europe changed.
type office struct {
	zone *time.Location
	days int
	// every is the time between a device's attestations. With a restart, all connect again on Wednesdays at 14:00.
	every   time.Duration
	restart bool
}

func (o office) facts() Facts {
	random, end := rand.New(rand.NewPCG(3, 3)), time.Date(2026, 4, 2, 20, 0, 0, 0, o.zone)
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	var root, channel sample
	for back := range o.days {
		at := func(hour int) time.Time { return time.Date(2026, 4, 2-back, hour, 0, 0, 0, o.zone) }
		weekday, arrival := at(9).Weekday(), 2*time.Hour
		if weekday == time.Monday {
			arrival = 10 * time.Minute
		}
		for device := 0; device < 200 && weekday%6 != 0; device++ {
			for t := at(9).Add(within(arrival)); t.Before(at(17)); {
				root = append(root, row{t.UnixMilli(), 2000 + random.Int64N(100), 1})
				next := t.Add(o.every - 10*time.Second + within(20*time.Second))
				if o.restart && weekday == time.Wednesday && t.Before(at(14)) && next.After(at(14)) {
					next = at(14).Add(within(10 * time.Second))
				}
				t = next
			}
			for range 5 {
				channel = append(channel, row{at(9).Add(within(8 * time.Hour)).UnixMilli(), 500, 1})
				if weekday == time.Tuesday {
					channel = append(channel, row{at(14).Add(within(time.Hour)).UnixMilli(), 500, 1})
				}
			}
		}
	}
	f := relay(200, 100, holding(0, root), holding(100, channel))
	f.weekEnd = end.UnixMilli()
	return f
}

func studied(t *testing.T, f Facts, zone *time.Location, recorded Recorded) (scenarios.Scenario, *Study) {
	t.Helper()
	study, err := f.Study(zone, recorded)
	if err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Parse("learned", study.File())
	if err != nil {
		t.Fatal(err)
	}
	return s, study
}

func TestTheWeekHasItsArrivalAndItsBusiestHourOnTheLocalClock(t *testing.T) {
	const usual = 15 * time.Minute
	for zone, c := range map[string]struct {
		office
		short, unseen string
	}{
		"Europe/Berlin": {office{days: 14, every: usual}, "CEST", ""},
		"Asia/Kolkata":  {office{days: 14, every: usual, restart: true}, "IST", "again at once on Wednesday 14:00"},
		"UTC":           {office{days: 4, every: usual}, "UTC", "only 3.5 days, to Monday 09:00"},
		"Asia/Tokyo":    {office{days: 14, every: 24 * time.Hour}, "JST", ""},
	} {
		c.zone, _ = time.LoadLocation(zone)
		s, study := studied(t, c.facts(), c.zone, nil)
		w, unseen := s.Week, strings.Join(s.Week.Unseen, " ")
		if a := w.Arrival; a == nil || a.At != "Monday 09:00 "+c.short || a.Within.D() != 10*time.Minute || a.Devices < 0.95 ||
			w.Busiest != "Tuesday 14:00 "+c.short || !strings.Contains(unseen, c.unseen) || (c.unseen == "") != (unseen == "") {
			t.Errorf("%s:\n%s", zone, study.File())
		}
	}
}

func TestAWeekWithoutAttestationsSaysThatItSawNoArrival(t *testing.T) {
	s, study := studied(t, relay(50, 25, holding(0, spread(5000, 14*day, fixed(512)))), time.UTC, nil)
	if s.Week.Arrival != nil || !strings.Contains(strings.Join(s.Week.Unseen, ""), "the arrival was not seen") {
		t.Errorf("%s", study.File())
	}
}

func TestTheMeasuredCPUCorrectsTheCosts(t *testing.T) {
	f := office{time.UTC, 14, 15 * time.Minute, true}.facts()
	s, _ := studied(t, f, time.UTC, nil)
	// The relay's CPU follows the office's timetable, at twice the steady costs and five times those of connecting.
	age, costs := s.Aged(), calibration.BuiltIn().Times(2, 5)
	cpu, start := map[int64]float64{}, time.UnixMilli(f.weekEnd-weekLength).UTC()
	for at := start; at.UnixMilli() < f.weekEnd; at = at.Add(Step) {
		var online, arriving float64
		since, arrival := float64(at.Hour()*60+at.Minute()-9*60)+2.5, map[bool]float64{true: 10, false: 120}[at.Weekday() == time.Monday]
		if at.Weekday()%6 != 0 && since > 0 && since < 8*60 {
			if online = min(since/arrival, 1); since < arrival {
				arriving = 1 / arrival / 60
			}
		}
		s.Age = new(age - scenarios.Duration(time.UnixMilli(f.weekEnd).Sub(at)))
		steady, connecting := costs.UsedBy(0, forecast.Of(s).With(online, arriving))
		if cpu[at.Add(Step).Unix()] = 0.01 + steady + connecting; at.Format("Mon 15:04") == "Wed 14:00" {
			cpu[at.Add(Step).Unix()] = 1
		}
	}
	near := func(got scenarios.Number, want float64) bool { return math.Abs(float64(got)/want-1) < 0.1 }
	s, study := studied(t, f, time.UTC, Recorded{results.RelayCPU: cpu, results.RelayCPULimit: {1: 4, 2: 2}})
	if m := s.Week.Relay; !near(m.Steady, 2) || !near(m.Connecting, 5) || !strings.HasPrefix(m.PeakAt, "Monday 09:0") || m.Limit != 2 {
		t.Errorf("%s", study.File())
	}
	dir := t.TempDir()
	if err := study.Draw(dir); err != nil {
		t.Fatal(err)
	} else if _, err := os.Stat(filepath.Join(dir, "plots", "week.png")); err != nil {
		t.Error(err)
	}

	for at := range cpu {
		if at < f.weekEnd/1000-8*3600 {
			delete(cpu, at)
		}
	}
	s, study = studied(t, f, time.UTC, Recorded{results.RelayCPU: cpu})
	unseen := strings.Join(s.Week.Unseen, "")
	if m := s.Week.Relay; !near(m.Steady, 2) || m.Connecting != m.Steady || !strings.Contains(unseen, "159.9 hours") || !strings.Contains(unseen, "No arrival shows") {
		t.Errorf("with a retention of eight hours:\n%s", study.File())
	}
}

func TestAnOldCopyHasTheWeekOfItsLastRows(t *testing.T) {
	rows := spread(1000, 7*day, fixed(1))
	if old, live := endOfWeek(rows, today+30*day), endOfWeek(rows, today+2*day); old < today || old > today+hour || live < today+2*day-step {
		t.Errorf("the weeks end %d and %d ms after the last row", old-today, live-today)
	}
}
