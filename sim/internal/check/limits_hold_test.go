package check

import (
	"slices"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

func TestLimitsHold(t *testing.T) {
	// probed is a relay with a budget of 60, but for the change.
	probed := func(change func(l *Limits)) func(*history) {
		return func(h *history) {
			w := h.watches()
			l := Limits{
				Largest: h.beats(h.ann, h.bob).Beat, OverSize: []wire.Error{wire.TooLarge},
				Sent: 70, Budget: slices.Repeat([]wire.Error{wire.RateLimited.Stating(60)}, 10), OneWindow: true,
				Last: h.beats(h.ann, h.bob).Beat, Flushed: true,
			}
			change(&l)
			w.JudgeLimits(l)
		}
	}
	judge(t, results.LimitsHold, []story{
		{"as published", pass, "budget is 60", probed(func(*Limits) {})},
		{"a larger budget", pass, "budget is 900", probed(func(l *Limits) { l.Sent, l.Budget = 901, []wire.Error{wire.RateLimited.Stating(900)} })},
		{"a smaller budget", fail, "only 59", probed(func(l *Limits) { l.Sent, l.Budget = 60, []wire.Error{wire.RateLimited.Stating(59)} })},
		{"not the stated budget", fail, "61 beats passed", probed(func(l *Limits) { l.Sent++ })},
		{"we were too slow to count it", untested, "more than a minute", probed(func(l *Limits) { l.Sent, l.OneWindow = 130, false })},
		{"no budget found", untested, "none of 70", probed(func(l *Limits) { l.Budget = nil })},
		{"the budget does not return", fail, "not returned", probed(func(l *Limits) { l.Afterwards = l.Budget })},
		{"4,096 bytes are refused", fail, "4,096 bytes was refused", probed(func(l *Limits) { l.AtSize = l.OverSize })},
		{"4,096 bytes vanish", fail, "not delivered", probed(func(l *Limits) { l.Largest = &Beat{} })},
		{"4,097 bytes are taken", fail, "not refused", probed(func(l *Limits) { l.OverSize = nil })},
		{"presence is off", untested, "presence is off", probed(func(l *Limits) { l.AtSize = []wire.Error{wire.Unsupported} })},
		{"no answer", untested, "did not answer", probed(func(l *Limits) { l.Flushed = false })},
		{"4,097 bytes are forwarded", fail, "4097 bytes was forwarded", func(h *history) {
			h.forwards(h.seals(h.ann, h.claim(h.ann), wire.MaxBeat+1, false), h.bob)
		}},
	})
}
