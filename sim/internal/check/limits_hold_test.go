package check

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/probe"
	"wealdsim/sim/internal/wire"
)

func TestLimitsHold(t *testing.T) {
	// probed is a relay with a budget of 60, but for the change.
	probed := func(change func(l *probe.Limits)) func(*history) {
		return func(h *history) {
			one := probe.Volley{Sent: 1, Delivered: 1}
			l := probe.Limits{
				Trial: h.tries(), Largest: one, Oversize: probe.Volley{Sent: 1, Refusals: []wire.Error{wire.TooLarge}},
				Burst: volley(59, 10, 60), Took: 100 * ms, Afterwards: one,
			}
			change(&l)
			emit(h, l)
		}
	}
	bucket := func(paced int) func(*history) {
		return probed(func(l *probe.Limits) { l.Burst, l.Paced = volley(9, 55, 60), volley(paced, 59-paced, 60) })
	}
	judge(t, results.LimitsHold, []story{
		{"as published", pass, "budget is 60", probed(func(*probe.Limits) {})},
		{"a larger budget", pass, "budget is 900", probed(func(l *probe.Limits) { l.Burst = volley(899, 1, 900) })},
		{"a smaller budget", fail, "only 59", probed(func(l *probe.Limits) { l.Burst = volley(58, 1, 59) })},
		{"not the stated budget", fail, "61 beats passed", probed(func(l *probe.Limits) { l.Burst = volley(60, 9, 60) })},
		{"less than is stated", fail, "states 900", probed(func(l *probe.Limits) { l.Burst = volley(59, 9, 900) })},
		{"a token bucket", pass, "only 10 of them may come at once", bucket(59)},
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
			probed(func(l *probe.Limits) { l.Burst.Delivered = 19 })(h)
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

// volley is beats of which so many are delivered, and the rest refused with a budget stated.
func volley(delivered, refused, stated int) probe.Volley {
	refusals := slices.Repeat([]wire.Error{wire.RateLimited.Stating(stated)}, refused)
	return probe.Volley{Sent: delivered + refused, Delivered: delivered, Refusals: refusals}
}
