package beats

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	ordinaryClaim = 190 // bytes
	// MostPerSecond is what release 0.1.27 lets one connection send.
	MostPerSecond = 900.0 / 60
)

var model = traffic.Model{
	Name: "beats", Unattended: true,
	Steady: func(w demand.Shape) (s demand.Stretch) {
		s.Add(forecastRound(w), 1/w.Scenario.Beats.Every.D().Seconds())
		return s
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		switch e.Do {
		case scenarios.BeatBurst, scenarios.TypingBurst, scenarios.ReplayBeats, scenarios.ForgeBeats, scenarios.ExpiredCert, scenarios.OverBudget:
			hit, fanOut := w.Aim(e)
			return Forecast(w, hit*min(float64(e.Rate), MostPerSecond), fanOut, float64(e.Size))
		}
		return demand.Stretch{}
	},
	Once: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.BeatsAtOnce {
			return demand.Stretch{}
		}
		hit, fanOut := w.Aim(e)
		return Forecast(w, hit, fanOut, 0)
	},
	// Each device beats at once, and on average half of its colleagues are there to hear it.
	Connecting: func(w demand.Shape) demand.Stretch {
		s := forecastRound(w)
		s.HeardBy(0.5)
		return s
	},
	Describe: func(s scenarios.Scenario) string {
		switch {
		case !bool(s.Relay.Presence):
			return "Presence is off."
		case s.Beats.In == scenarios.InAll:
			return fmt.Sprintf("Each device beats every %s, in every one of its groups (beats.in).", s.Beats.Every)
		}
		return fmt.Sprintf("Each device beats every %s, in the root group alone (beats.in).", s.Beats.Every)
	},
	Charge: func(frame []byte) (traffic.Charge, bool) {
		f, ok := wire.ViewLive(frame)
		return traffic.Charge{Route: machine.Checked, Group: f.Group, Work: results.Work{Beats: 1}}, ok
	},
	Simpler: []func(*scenarios.Scenario){func(s *scenarios.Scenario) { s.Relay.Presence = true }},
}

// Forecast is the work of n claims that each have so many readers. A size of 0 is that of an ordinary claim.
func Forecast(w demand.Shape, n, fanOut, size float64) demand.Stretch {
	if !w.Scenario.Relay.Presence {
		return demand.Stretch{}
	}
	speaking := 1 - float64(w.Scenario.Population.Version1)
	n, fanOut = n*speaking, fanOut*speaking
	return demand.Carried(results.Work{Beats: n, Deliveries: n * fanOut}, n, n*fanOut, max(size, ordinaryClaim))
}

// forecastRound is one beat from every device.
func forecastRound(w demand.Shape) demand.Stretch {
	if w.Scenario.Beats.In == scenarios.InAll {
		return Forecast(w, w.Subscriptions, w.Pairs/w.Subscriptions, 0)
	}
	return Forecast(w, w.Devices, w.Colleagues(), 0)
}
