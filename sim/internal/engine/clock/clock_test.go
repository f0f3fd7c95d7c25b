package clock

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestTimersFireByTimeAndThenInTheOrderSet(t *testing.T) {
	type firing struct {
		at time.Duration
		id int
	}
	var c Clock
	var want, got []firing
	rng := rand.New(rand.NewPCG(1, 2))
	var set func()
	set = func() {
		f := firing{c.Now + time.Duration(rng.IntN(50)), len(want)}
		want = append(want, f)
		c.At(f.at, func() {
			if got = append(got, firing{c.Now, f.id}); f.id%2 == 0 {
				set()
			}
		})
	}
	for range 1000 {
		set()
	}
	c.RunUntil(time.Second)
	slices.SortStableFunc(want, func(a, b firing) int { return cmp.Compare(a.at, b.at) })
	if !slices.Equal(got, want) || c.Next() != Never || c.Now != time.Second {
		t.Errorf("%d of %d timers fired, or not in order", len(got), len(want))
	}
}

func offered(loads ...Load) (sends float64) {
	var c Clock
	for _, l := range loads {
		c.Pace(l, func(time.Duration) bool { sends++; return true })
	}
	c.RunUntil(time.Hour)
	return sends
}

func TestPaceOffersTheRate(t *testing.T) {
	const s = time.Second
	fleet := func(writers int, l Load) (loads []Load) {
		for i := range writers {
			l.Offset = (float64(i) + 0.5) / float64(writers)
			loads = append(loads, l)
		}
		return loads
	}
	for name, c := range map[string]struct {
		loads []Load
		want  float64
	}{
		"one writer every 5 ms":       {fleet(1, Load{End: 10 * s, Rate: 200}), 200 * 10},
		"1,000 writers every 100 ms":  {fleet(1000, Load{Start: s, End: 3 * s, Rate: 10}), 10_000 * 2},
		"less than one send a writer": {fleet(1000, Load{End: 5 * s, Rate: 0.05}), 250},
		"a ramp from near zero":       {fleet(10, Load{End: 30 * s, Rate: 1.0 / 60, RampTo: 100}), 10 * 30 * 50},
		"a ramp to near zero":         {fleet(10, Load{End: 30 * s, Rate: 100, RampTo: 1.0 / 60}), 10 * 30 * 50},
		"a slow ramp":                 {fleet(1000, Load{End: 30 * s, Rate: 0.05, RampTo: 0.95}), 1000 * 15},
		"a rate of zero":              {fleet(1, Load{End: s}), 0},
	} {
		if got := offered(c.loads...); math.Abs(got-c.want) > c.want/100 {
			t.Errorf("%s: %v sends, want %v", name, got, c.want)
		}
	}
}

func TestPaceKeepsDueTimesWhenTheEngineIsLate(t *testing.T) {
	c := Clock{Now: time.Minute}
	var due []time.Duration
	c.Pace(Load{End: Never, Rate: 1}, func(at time.Duration) bool { due = append(due, at); return len(due) < 3 })
	c.RunUntil(time.Minute)
	if !slices.Equal(due, []time.Duration{0, time.Second, 2 * time.Second}) {
		t.Errorf("got %v", due)
	}
}

func TestScript(t *testing.T) {
	var c Clock
	var at []time.Duration
	note := func() { at = append(at, c.Now) }
	s := c.Script()
	s.Do(note).Sleep(time.Second).Do(note).Within(time.Hour, func() bool { return c.Now >= 5*time.Second }).Do(note).Do(s.Stop).Do(note)
	s.Start(time.Second)
	c.RunUntil(time.Minute)
	if !slices.Equal(at, []time.Duration{time.Second, 2 * time.Second, 5 * time.Second}) || !s.Finished() {
		t.Errorf("got %v", at)
	}
}
