package explore

import (
	"fmt"
	"math/rand/v2"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/kinds"
)

// floodVolume fills a queue behind real kernel buffers too, so that a finding can be replayed on sockets.
const floodVolume = 8 << 20

// invent returns the scenario of a seed: a small fleet, and a few events of any kind at any time.
func invent(seed uint64) scenarios.Scenario {
	r := traffic.Dice{Rand: rand.New(rand.NewPCG(seed, 0))}
	for {
		s, _ := scenarios.Load("steady")
		s.Name, s.Description, s.Seed, s.Thresholds = fmt.Sprintf("seed-%d", seed), "", seed, nil
		s.Require, s.Duration, s.Drain = []results.CheckName{results.NoSilentLoss}, r.Seconds(20, 90), r.Seconds(120, 120)
		s.Population.Devices, s.Population.WorkspaceSize = scenarios.Count(4+r.IntN(37)), scenarios.Count(2+r.IntN(11))
		s.Population.Groups = traffic.Pick[scenarios.Count](r, 1, 1, 2, 3)
		s.Population.Version1, s.Population.Delegated = traffic.Pick[scenarios.Share](r, 0, 0, 0.25), traffic.Pick[scenarios.Share](r, 0, 0.25)
		if r.IntN(3) == 0 {
			s.Population.Channels = []scenarios.Channel{{Name: "some", Count: scenarios.Count(1 + r.IntN(4)), Size: scenarios.Count(2 + r.IntN(4))}}
			s.Population.DevicesPerPerson, s.Beats.In = scenarios.Count(1+r.IntN(2)), traffic.Pick(r, scenarios.InRoot, scenarios.InAll)
		}
		s.Beats.Every = r.Seconds(2, 20)
		s.Writers = scenarios.Writers{Share: traffic.Pick[scenarios.Share](r, 0.2, 0.5), Rate: traffic.Pick[scenarios.Rate](r, 0.2, 0.5, 2), Size: traffic.Pick[scenarios.Size](r, 200, 512, 4096)}
		s.Relay.Presence = r.IntN(12) > 0
		for _, m := range kinds.Models {
			if m.Invent != nil {
				m.Invent(r, &s)
			}
		}
		for range 1 + r.IntN(5) {
			e := inventEvent(r, s.Duration)
			if len(s.Population.Channels) > 0 && e.Do.Takes("channel") {
				e.Channel = traffic.Pick(r, "", "some")
			}
			if e.Do == scenarios.Restore {
				s.Events = append(s.Events, scenarios.Event{Do: scenarios.BackUp, At: r.Seconds(0, e.At.D().Seconds())})
			}
			s.Events = append(s.Events, e)
		}
		if p, err := plan.New(s); err == nil &&
			check.Requirements(p) == nil {
			return s
		}
	}
}

// inventEvent fills in the settings that its kind takes. Stalls are drawn more often, as they have many forms.
func inventEvent(r traffic.Dice, duration scenarios.Duration) scenarios.Event {
	kind := traffic.Pick(r, scenarios.Kinds()...)
	// A probe-queue is only a series of stalls, and a probe-slots cannot run beside any other event, so a single stall replaces both.
	if r.IntN(12) == 0 || kind == scenarios.ProbeQueue || kind == scenarios.ProbeSlots {
		kind = scenarios.StallProbe
	}
	e := scenarios.NewEvent(kind)
	set := func(key string, f func()) {
		if kind.Takes(key) {
			f()
		}
	}
	frames, stakes := []scenarios.Frames{""}, []scenarios.Action{}
	for _, m := range kinds.Models {
		frames, stakes = append(frames, m.Frames...), append(stakes, m.Stakes...)
	}
	set("for", func() { e.For = r.Seconds(2, 18) })
	if kind != scenarios.RampUp {
		e.At = r.Seconds(0, (duration - e.For).D().Seconds())
	}
	set("devices", func() { e.Devices = traffic.Pick[scenarios.Share](r, 0.1, 0.3, 0.5, 1) })
	set("rate", func() { e.Rate = traffic.Pick[scenarios.Rate](r, 0.1, 0.5, 2, 10) })
	set("readers", func() {
		e.Readers, e.Size = traffic.Pick[scenarios.Share](r, 0.3, 1), traffic.Pick[scenarios.Size](r, 1, 16<<10)
	})
	set("direction", func() { e.Direction = traffic.Pick(r, scenarios.Up, scenarios.Down, scenarios.Both) })
	set("delay", func() { e.Delay, e.Jitter = r.Seconds(0.1, 2), r.Seconds(0, 1) })
	set("mid_frame", func() { e.MidFrame = r.IntN(2) == 0 })
	set("away", func() { e.Away = r.Seconds(0.1, 10) })
	set("skew", func() { e.Skew = r.Seconds(-300, 300) })
	set("bandwidth", func() { e.Bandwidth = traffic.Pick[scenarios.Bandwidth](r, 256, 4096, 65536) })
	if kind == scenarios.ProbeRemoval {
		e.Volume = floodVolume
	}
	if kind == scenarios.CallBurst {
		e.Devices = 0.1 // more would pass a relay's limit on calls
	}
	if kind == scenarios.ProbeAnswers {
		e.Envelopes, e.Size = 300, 4<<10
	}
	set("among", func() {
		e.Volume, e.Among = floodVolume, traffic.Pick(r, append(scenarios.Floods(), scenarios.AmongBeats)...)
		if r.IntN(4) > 0 {
			e.Bandwidth = 0
		}
		e.Meanwhile, e.Quiet = traffic.Pick(r, scenarios.Actions()...), e.Among == scenarios.AmongEnvelopes && r.IntN(2) == 0
		if r.IntN(2) == 0 { // these put something at stake that may not be shed
			e.Meanwhile = traffic.Pick(r, stakes...)
		}
	})
	set("of", func() { e.Of = traffic.Pick(r, frames...) })
	return e
}
