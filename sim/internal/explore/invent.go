package explore

import (
	"fmt"
	"math/rand/v2"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/plan"
)

// floodVolume fills a queue behind real kernel buffers too, so that a finding can be replayed on sockets.
const floodVolume = 8 << 20

type inventor struct{ *rand.Rand }

func pick[T any](r inventor, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r inventor) seconds(least, most float64) scenarios.Duration {
	return scenarios.Duration(time.Duration((least + r.Float64()*(most-least)) * float64(time.Second)).Truncate(100 * time.Millisecond))
}

// invent returns the scenario of a seed: a small fleet, and a few events of any kind at any time.
func invent(seed uint64) scenarios.Scenario {
	r := inventor{rand.New(rand.NewPCG(seed, 0))}
	for {
		s, _ := scenarios.Load("steady")
		s.Name, s.Description, s.Seed, s.Thresholds = fmt.Sprintf("seed-%d", seed), "", seed, nil
		s.Require, s.Duration, s.Drain = []results.CheckName{results.NoSilentLoss}, r.seconds(20, 90), r.seconds(120, 120)
		s.Population.Devices, s.Population.WorkspaceSize = scenarios.Count(4+r.IntN(37)), scenarios.Count(2+r.IntN(11))
		s.Population.Groups = pick[scenarios.Count](r, 1, 1, 2, 3)
		s.Population.Version1, s.Population.Delegated = pick[scenarios.Share](r, 0, 0, 0.25), pick[scenarios.Share](r, 0, 0.25)
		if r.IntN(3) == 0 {
			s.Population.Channels = []scenarios.Channel{{Name: "some", Count: scenarios.Count(1 + r.IntN(4)), Size: scenarios.Count(2 + r.IntN(4))}}
			s.Population.DevicesPerPerson, s.Beats.In = scenarios.Count(1+r.IntN(2)), pick(r, scenarios.InRoot, scenarios.InAll)
		}
		s.Beats.Every = r.seconds(2, 20)
		s.Writers = scenarios.Writers{Share: pick[scenarios.Share](r, 0.2, 0.5), Rate: pick[scenarios.Rate](r, 0.2, 0.5, 2), Size: pick[scenarios.Size](r, 200, 512, 4096)}
		s.Relay.Presence = r.IntN(12) > 0
		r.otherTraffic(&s)
		for range 1 + r.IntN(5) {
			e := r.event(s.Duration)
			if len(s.Population.Channels) > 0 && e.Do.Takes("channel") {
				e.Channel = pick(r, "", "some")
			}
			s.Events = append(s.Events, e)
		}
		if p, err := plan.New(s); err == nil && check.Requirements(p) == nil {
			return s
		}
	}
}

// otherTraffic adds commits, calls and cursors, each to some of the scenarios.
func (r inventor) otherTraffic(s *scenarios.Scenario) {
	if r.IntN(3) == 0 {
		s.Commits = &scenarios.Commits{
			Rate: pick[scenarios.Rate](r, 0.05, 0.5), Size: pick[scenarios.Size](r, 64, 1024), History: pick[scenarios.Count](r, 0, 0, 3, 300),
		}
	}
	if r.IntN(5) == 0 {
		s.Calls = &scenarios.Calls{
			AtOnce: scenarios.Count(1 + r.IntN(2)), People: pick[scenarios.Count](r, 0, 2, 2), Length: r.seconds(5, 30), JitterBuffer: r.seconds(0.1, 0.2),
		}
	}
	if r.IntN(6) == 0 {
		s.Cursors = &scenarios.Cursors{Share: 0.1, Rate: pick[scenarios.Rate](r, 0.5, 10)}
	}
}

// event fills in the settings that its kind takes. Stalls are drawn more often, as they have many forms.
func (r inventor) event(duration scenarios.Duration) scenarios.Event {
	kind := pick(r, scenarios.Kinds()...)
	// The table is stalls, which are drawn one by one. The slots cannot be probed beside any other event.
	if r.IntN(12) == 0 || kind == scenarios.ProbeQueue || kind == scenarios.ProbeSlots {
		kind = scenarios.StallProbe
	}
	e := scenarios.NewEvent(kind)
	set := func(key string, f func()) {
		if kind.Takes(key) {
			f()
		}
	}
	set("for", func() { e.For = r.seconds(2, 18) })
	if kind != scenarios.RampUp {
		e.At = r.seconds(0, (duration - e.For).D().Seconds())
	}
	set("devices", func() { e.Devices = pick[scenarios.Share](r, 0.1, 0.3, 0.5, 1) })
	set("rate", func() { e.Rate = pick[scenarios.Rate](r, 0.1, 0.5, 2, 10) })
	set("direction", func() { e.Direction = pick(r, scenarios.Up, scenarios.Down, scenarios.Both) })
	set("delay", func() { e.Delay, e.Jitter = r.seconds(0.1, 2), r.seconds(0, 1) })
	set("mid_frame", func() { e.MidFrame = r.IntN(2) == 0 })
	set("away", func() { e.Away = r.seconds(0.1, 10) })
	set("skew", func() { e.Skew = r.seconds(-300, 300) })
	set("bandwidth", func() { e.Bandwidth = pick[scenarios.Bandwidth](r, 256, 4096, 65536) })
	set("among", func() {
		e.Volume, e.Among = floodVolume, pick(r, append(scenarios.Floods(), scenarios.AmongBeats)...)
		if r.IntN(4) > 0 {
			e.Bandwidth = 0
		}
		e.Meanwhile, e.Quiet = pick(r, scenarios.Trials()...), e.Among == scenarios.AmongEnvelopes && r.IntN(2) == 0
		if r.IntN(2) == 0 { // these put something at stake that may not be shed
			e.Meanwhile = pick(r, scenarios.ReceiveEnvelope, scenarios.SendEnvelope, scenarios.SendOversizeBeat, scenarios.ReceiveCommit)
		}
	})
	set("of", func() { e.Of = pick(r, "", scenarios.OfCommits, scenarios.OfSignals, scenarios.OfMedia) })
	return e
}
