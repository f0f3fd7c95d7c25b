package watch

import (
	"maps"
	"testing"
	"time"

	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/host"
)

func TestCrowdedSecondsCountFromTheStartOfTheLoad(t *testing.T) {
	const ms = time.Millisecond
	// reading takes the totals so far of a machine with two processors, in milliseconds.
	reading := func(at, work, pressure, ours time.Duration) hostReading {
		times := host.Times{Processors: 2, Work: work * ms, Idle: (2*at - work) * ms, Pressure: pressure * ms}
		return hostReading{at * ms, times, times, ours * ms}
	}
	whole, unseen, remote := stack.Footprint{Local: true, Whole: true}, stack.Footprint{Local: true}, stack.Footprint{}
	saturated := []hostReading{reading(1000, 0, 0, 0), reading(2000, 2000, 0, 500), reading(3000, 4000, 0, 1000), reading(4000, 4500, 0, 1500)}
	pressed := []hostReading{reading(2000, 0, 0, 0), reading(3000, 1500, 500, 500)}
	// The processors are read at 2 s, and our own time only at 2.4 s.
	heldUp := reading(2400, 4800, 0, 4800)
	heldUp.at, heldUp.before = 2000*ms, reading(2000, 4000, 0, 0).before
	for name, c := range map[string]struct {
		footprint stack.Footprint
		readings  []hostReading
		want      map[int]float64
	}{
		"saturated before the load and in it": {whole, saturated, map[int]float64{0: 1.5}},
		"beside an unwatched relay":           {unseen, saturated, map[int]float64{0: 1.5}},
		"with a remote relay":                 {remote, saturated, nil},
		"pressed":                             {whole, pressed, map[int]float64{0: 1}},
		"pressed by an unwatched relay":       {unseen, pressed, nil},
		"our own load, read late":             {whole, []hostReading{heldUp, reading(3000, 6000, 0, 6000)}, nil},
		"our time has fallen":                 {whole, []hostReading{reading(2000, 0, 0, 900), reading(3000, 2000, 0, 800)}, nil},
		"a late watcher": {
			whole, []hostReading{reading(3000, 0, 0, 0), reading(5900, 5800, 0, 0), reading(6000, 6000, 0, 0), reading(7000, 8000, 0, 1100)},
			map[int]float64{1: 2, 2: 2, 3: 1, 4: 1},
		},
		"the drain's last half second": {whole, []hostReading{reading(14000, 0, 0, 0), reading(14500, 1000, 0, 0)}, map[int]float64{12: 2}},
	} {
		n := neighbours{footprint: c.footprint, crowded: map[int]float64{}}
		for _, r := range c.readings {
			n.add(r, Load{2 * time.Second, 12 * time.Second})
		}
		if !maps.Equal(n.crowded, c.want) {
			t.Errorf("%s: %v, want %v", name, n.crowded, c.want)
		}
	}
}
