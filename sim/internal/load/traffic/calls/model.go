package calls

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

// MostByDefault is how many calls a relay carries at once unless it is set to carry more.
const MostByDefault = 8

var model = traffic.Model{
	Name: "calls",
	Steady: func(w demand.Shape) demand.Stretch {
		return forecast(w, float64(w.Scenario.CallsAtOnce())*w.Devices/float64(w.Scenario.Population.Devices))
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.CallBurst {
			return demand.Stretch{}
		}
		hit, _ := w.Aim(e)
		return forecast(w, min(hit, w.Target(e).Seats()/float64(max(w.Scenario.CallSettings().People, 2))))
	},
	Describe: func(s scenarios.Scenario) string {
		if s.CallsAtOnce() == 0 {
			return ""
		}
		return fmt.Sprintf("Calls at any time: %s.", words.Count(s.CallsAtOnce()))
	},
	CostRuns: func(b traffic.Bench) []scenarios.Scenario { return []scenarios.Scenario{costRun(b)} },
	Charge: func(frame []byte) (traffic.Charge, bool) {
		const listeners = 2.5 // on average
		if _, ok := wire.ViewMedia(frame); ok {
			return traffic.Charge{Route: machine.Forwarded, Work: results.Work{Media: listeners}}, true
		}
		f, ok := wire.As[wire.Call](frame)
		return traffic.Charge{Route: machine.Checked, Group: f.Group, Work: results.Work{Beats: 1}}, ok
	},
	Assumes: "a signal costs as much as a beat",
	Invent: func(d traffic.Dice, s *scenarios.Scenario) {
		if d.IntN(5) == 0 {
			s.Calls = &scenarios.Calls{
				AtOnce: scenarios.Count(1 + d.IntN(2)), People: traffic.Pick[scenarios.Count](d, 0, 2, 2),
				Length: d.Seconds(5, 30), JitterBuffer: d.Seconds(0.1, 0.2),
			}
		}
	},
	Frames: []scenarios.Frames{scenarios.OfSignals, scenarios.OfMedia},
	Omit:   func(s *scenarios.Scenario) { s.Calls = nil },
	Simpler: []func(*scenarios.Scenario){func(s *scenarios.Scenario) {
		if c := s.Calls; c != nil {
			s.Calls = &scenarios.Calls{AtOnce: 1, People: 2, Length: c.Length, JitterBuffer: c.JitterBuffer}
		}
	}},
}

// forecast is the work of so many calls at once.
func forecast(w demand.Shape, atOnce float64) (s demand.Stretch) {
	if atOnce == 0 {
		return s
	}
	c := w.Scenario.CallSettings()
	least, most := cmp.Or(int(c.People), 2), cmp.Or(int(c.People), wire.MaxParticipants)
	rate := VoiceRate * atOnce / float64(most-least+1)
	for people := least; people <= most; people++ {
		n := float64(people)
		s.Add(demand.Carried(results.Work{Media: n * (n - 1)}, n, n*(n-1), voiceSize), rate)
	}
	return s
}

func costRun(b traffic.Bench) scenarios.Scenario {
	const deliveries = 2 // roughly what a frame of media costs
	s := b.Quiet("cost-calls", b.Devices, 1)
	if people := min(math.Floor(b.Devices/2), wire.MaxParticipants); people >= 2 && !s.Relay.CallsOff() {
		atOnce := max(min(b.Deliveries/(deliveries*VoiceRate*people*(people-1)), MostByDefault, b.Devices/people/2), 1)
		s.Calls = &scenarios.Calls{
			AtOnce: scenarios.Count(atOnce), People: scenarios.Count(people), Length: 4 * s.Duration, JitterBuffer: scenarios.Duration(time.Second),
		}
	}
	return s
}
