package check

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

func TestLimitsHold(t *testing.T) {
	// probed is a relay with a budget of 60, but for the change.
	probed := func(change func(l *probe.Limits)) func(*history) {
		return func(h *history) {
			one := probe.Volley{Sent: 1, Delivered: 1}
			l := probe.Limits{
				Kind:    probe.KindOf(scenarios.OfBeats),
				Episode: h.tries(), Largest: one, Oversize: probe.Volley{Sent: 1, Refusals: []wire.Error{wire.TooLarge}},
				Burst: volley(59, 10, 60), Took: 100 * ms, Afterwards: one,
			}
			change(&l)
			emit(h, l)
		}
	}
	bucket := func(paced int) func(*history) {
		return probed(func(l *probe.Limits) { l.Burst, l.Paced = volley(9, 55, 60), volley(paced, 59-paced, 60) })
	}
	judgeProbe(t, results.LimitsHold, []story{
		{"as published", pass, "budget is 60", probed(func(*probe.Limits) {})},
		{"a larger budget", pass, "budget is 900", probed(func(l *probe.Limits) { l.Burst = volley(899, 1, 900) })},
		{"commits, as published", pass, "120 commits", probed(func(l *probe.Limits) {
			l.Kind, l.Burst = probe.KindOf(scenarios.OfCommits), volley(119, 9, 120)
		})},
		{"an oversize commit is charged", pass, "120 commits", probed(func(l *probe.Limits) {
			l.Kind, l.Burst = probe.KindOf(scenarios.OfCommits), volley(118, 9, 120)
		})},
		{"too few signals", fail, "only 60 signals", probed(func(l *probe.Limits) { l.Kind = probe.KindOf(scenarios.OfSignals) })},
		{"a smaller budget", fail, "only 59", probed(func(l *probe.Limits) { l.Burst = volley(58, 1, 59) })},
		{"not the stated budget", fail, "61 beats passed", probed(func(l *probe.Limits) { l.Burst = volley(60, 9, 60) })},
		{"less than is stated", fail, "states 900", probed(func(l *probe.Limits) { l.Burst = volley(59, 9, 900) })},
		{"a token bucket", pass, "only 10 beats may come at once", bucket(59)},
		{"a bucket that refills too slowly", fail, "only 40", bucket(30)},
		{"a bucket that refills while it is emptied", pass, "budget is 60", probed(func(l *probe.Limits) {
			l.Burst, l.Took = volley(61, 3, 60), 3*time.Second
		})},
		{"we were too slow to count it", untested, "more than a minute", probed(func(l *probe.Limits) {
			l.Burst, l.Took = volley(119, 10, 60), 61*time.Second
		})},
		{"no budget found", untested, "none of 70", probed(func(l *probe.Limits) { l.Burst = volley(69, 0, 60) })},
		{"the budget does not return", fail, "not returned", probed(func(l *probe.Limits) { l.Afterwards = volley(0, 1, 60) })},
		{"4,096 bytes are refused", fail, "4,096 bytes was refused", probed(func(l *probe.Limits) { l.Largest = l.Oversize })},
		{"4,096 bytes vanish", fail, "not delivered", probed(func(l *probe.Limits) { l.Largest.Delivered = 0 })},
		{"4,097 bytes are taken", fail, "not refused", probed(func(l *probe.Limits) { l.Oversize.Refusals = nil })},
		{"presence is off", untested, "presence is off", probed(func(l *probe.Limits) {
			l.Refusals = []wire.Error{wire.Unsupported}
			l.Largest = probe.Volley{Sent: 1, Refusals: l.Refusals}
		})},
		{"no answer", untested, "did not answer", probed(func(l *probe.Limits) { l.Unanswered = true })},
		{"the probe is cut off", untested, "connection was closed", probed(func(l *probe.Limits) { l.Cut = true })},
		{"beats 21 to 60 vanish", fail, "40 of the 61", probed(func(l *probe.Limits) { l.Burst.Delivered = 19 })},
		{"they vanish under load", untested, "added load", func(h *history) {
			h.enters(results.Burst)
			probed(func(l *probe.Limits) {
				h.piles(int(policy.Crowd), bob, func() {})
				l.Burst.Delivered = 19
			})(h)
		}},
		{"refused beats are forwarded", fail, "10 beats were refused and", probed(func(l *probe.Limits) { l.Burst.Delivered += 10 })},
		{"an ordinary beat is forwarded, then refused", fail, "forwarded too", func(h *history) {
			h.reaches(61)
			h.refusesBeat(ann, wire.RateLimited.Stating(60))
		}},
		{"it is refused, then forwarded", fail, "forwarded too", func(h *history) {
			h.reaches(60)
			b := h.beats(ann)
			h.refusesBeat(ann, wire.RateLimited.Stating(60))
			h.forwards(b, bob)
		}},
		{"4,097 bytes are forwarded", fail, "4097 bytes was forwarded", func(h *history) {
			h.forwards(h.seals(ann, h.claim(ann), wire.MaxBeat+1, false), bob)
		}},
	})
}

func TestLimitsOfMediaHold(t *testing.T) {
	probed := func(change func(l *probe.MediaLimits)) func(*history) {
		return func(h *history) {
			one := probe.Volley{Sent: 1, Delivered: 1}
			l := probe.MediaLimits{Episode: h.tries(), Largest: one, Oversize: volley(0, 1, 1500), Burst: volley(60, 1, 60), Afterwards: one}
			change(&l)
			emit(h, l)
		}
	}
	judgeProbe(t, results.LimitsHold, []story{
		{"as published", pass, "60 frames a second", probed(func(*probe.MediaLimits) {})},
		{"the burst straddles two seconds", pass, "", probed(func(l *probe.MediaLimits) { l.Burst.Delivered = 120 })},
		{"too few pass", fail, "only 59", probed(func(l *probe.MediaLimits) { l.Burst.Delivered = 59 })},
		{"too many pass", fail, "240 frames", probed(func(l *probe.MediaLimits) { l.Burst = volley(240, 0, 0) })},
		{"1,501 bytes pass", fail, "was forwarded", probed(func(l *probe.MediaLimits) { l.Oversize.Delivered = 1 })},
		{"1,500 bytes do not", fail, "was refused", probed(func(l *probe.MediaLimits) { l.Largest = l.Oversize })},
		{"the budget does not return", fail, "not returned", probed(func(l *probe.MediaLimits) { l.Afterwards.Delivered = 0 })},
	})
}

// volley is beats of which so many are delivered, and the rest refused with a budget stated.
func volley(delivered, refused, stated int) probe.Volley {
	refusals := slices.Repeat([]wire.Error{wire.RateLimited.Stating(stated)}, refused)
	return probe.Volley{Sent: delivered + refused, Delivered: delivered, Refusals: refusals}
}
