package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	seenUnheard = "unheard"
	// silence is how many frames of one speaker in a row a listener may miss: a second's worth.
	silence = calls.VoiceRate
)

var mediaStaysInTheCall = rule{
	name: results.MediaStaysInCall,
	says: "Media reaches a call's other participants, unchanged, and nobody else. A signal reaches all of its group, and nobody else. " +
		"A healthy listener gets 99% of the media, and never misses a whole second of a speaker.",
	needs: func(p *plan.Plan) string {
		return unless(p.Scenario.CallsAtOnce() > 0 || p.Has(scenarios.CallBurst) || p.Has(scenarios.ProbeCalls), "calls, or a probe-calls event")
	},
	required: func(p *plan.Plan) bool { return p.Scenario.CallsAtOnce() > 0 },
	watch:    watchMedia,
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		media := m.Ledger[results.OwedMedia]
		heard := media.Paid + media.Late
		due := heard + e.Seen[seenUnheard]
		figures := fmt.Sprintf("%s of %s frames reached the other participants", words.Count(heard), words.Count(due))
		switch {
		case float64(heard) >= (1-policy.LateShare)*float64(due):
			return exercised(due, figures+", and none anyone else", "no media was due at a healthy listener")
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
	gaps := map[hearing]gap{}
	e.answersFor(func(o ledger.Missed) {
		f := o.Frame.(*calls.Frame)
		who := hearing{f.From, o.Reader}
		g := gaps[who]
		if f.Number != g.last+1 {
			g.frames = 0
		}
		gaps[who] = gap{f.Number, g.frames + 1}
		// Media that was held up comes all at once, and is then dropped for its rate. So its loss can be a busy host's doing.
		e.slow(o.Reader, o.Group, o.Due, g.frames+1 == silence, seenUnheard, func() (string, []step) {
			if g.frames+1 == silence {
				return "a healthy participant heard nothing of a speaker for a whole second",
					append(f.Story(), e.now(o.Reader, fmt.Sprintf("has had none of the %d frames up to that one", silence)))
			}
			return e.nameOf(o.Entry, o.Reader) + " " + neverCame(o), e.storyOf(o)
		})
	}, results.OwedMedia)
	e.answersFor(func(o ledger.Missed) {
		if o.Refusal.Is(wire.Unsupported) {
			e.doubt("the relay carries no calls; if that is meant, leave them out of the scenario")
		} else {
			e.broke(o, neverCame(o))
		}
	}, results.OwedSignals)
	observe.On(e.Stream, func(o calls.Astray) { e.violated(o.Device, o.Group, o.What, o.Story...) })
	observe.On(e.Stream, func(o calls.Repeated) {
		e.violated(o.Device, o.Group, o.What+" arrived more often than it was sent", e.now(o.Device, "has it again"))
	})
	observe.On(e.Stream, func(o calls.Refused) {
		// A relay keeps the call of a device that has gone silent, so a fault can fill its table.
		if e.Layout.Probe == nil && !e.Plan.Faulty() && calls.Full(o.Refusal) {
			e.doubt("the relay refused calls with " + o.Refusal.String() + "; it carries 8 at once unless WEALD_RELAY_MAX_CONCURRENT_CALLS is raised")
		}
	})
}
