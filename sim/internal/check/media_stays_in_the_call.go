package check

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/calls"
)

const (
	seenHeard   = "heard"
	seenUnheard = "unheard"
	// heardShare of the media that is due to healthy listeners must arrive. A relay may shed, and a codec hides a loss this small.
	heardShare = 0.99
	// silence is how many frames of one speaker in a row a listener may miss: a second's worth.
	silence = calls.VoiceRate
)

var mediaStaysInTheCall = rule{
	name: results.MediaStaysInCall,
	says: "Media reaches a call's other participants, unchanged, and nobody else. A signal reaches only its group. " +
		"A healthy listener gets 99% of the media, and never misses a whole second of a speaker.",
	needs: func(p *plan.Plan) string {
		return unless(p.Scenario.CallsAtOnce() > 0 || p.Has(scenarios.ProbeCalls), "calls, or a probe-calls event")
	},
	watch: watchMedia,
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		heard, due := e.Seen[seenHeard], e.Seen[seenHeard]+e.Seen[seenUnheard]
		figures := fmt.Sprintf("%s of %s frames reached the other participants", words.Count(heard), words.Count(due))
		switch {
		case float64(heard) >= heardShare*float64(due):
			return exercised(due, figures+", and none anyone else", "no media was due at a healthy listener")
		case excuse.Behind(m):
			return results.Inconclusive, "only " + figures + ", but the generator was behind" + moreCPU
		}
		return results.Fail, "only " + figures
	},
}

// hearing is one speaker at one listener.
type hearing struct {
	speaker  *calls.Leg
	listener int
}

// gap is the newest frames in a row that a listener has missed.
type gap struct {
	last   uint64
	frames int
}

func watchMedia(e *evidence) {
	if calls.Of(e.Workspace) == nil {
		return
	}
	heard, unheard, gaps := e.counter(seenHeard), e.counter(seenUnheard), map[hearing]gap{}
	observe.On(e.Stream, func(o calls.Arrived) {
		if o.Clear && !o.Reckless {
			*heard++
		}
	})
	observe.On(e.Stream, func(o calls.Missed) {
		if o.Excuse != excuse.None {
			return
		}
		*unheard++
		who := hearing{o.From, o.Listener}
		g := gaps[who]
		if o.Counter != g.last+1 {
			g.frames = 0
		}
		gaps[who] = gap{o.Counter, g.frames + 1}
		if g.frames+1 == silence {
			e.violated(o.Listener, o.From.Group, "a healthy participant heard nothing of a speaker for a whole second",
				slices.Concat(o.Story(), []step{e.now(o.Listener, fmt.Sprintf("has had none of the %d frames up to that one", silence))})...)
		}
	})
	observe.On(e.Stream, func(o calls.Astray) { e.violated(o.Device, o.Group, o.What, o.Story...) })
	observe.On(e.Stream, func(calls.Repeated) { e.Tally.Odd("Frames of a call that came twice, or after they had been given up") })
	observe.On(e.Stream, func(calls.Undecided) { e.doubt("some media may still have been on its way when the run ended") })
	observe.On(e.Stream, func(o calls.Unrung) {
		loss := excuse.Shed{Sender: o.Caller, Reader: o.Callee, From: o.OfferedAt, To: e.Now()}
		if e.Excuses.Shed(loss) == excuse.None {
			e.doubt("some offers never reached the colleague who was called")
		}
	})
	observe.On(e.Stream, func(o calls.Refused) {
		// A relay keeps the call of a device that has gone silent, so a fault can fill its table.
		if e.Layout.Probe == nil && !e.Plan.Faulty() {
			e.doubt("the relay refused calls with " + o.Refusal.String() + "; it carries 8 at once unless WEALD_RELAY_MAX_CONCURRENT_CALLS is raised")
		}
	})
}
