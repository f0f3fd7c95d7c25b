package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

// reaches is n beats that both of ann's colleagues get.
func (h *history) reaches(n int) {
	for range n {
		h.beats(h.ann, h.bob, h.cat)
	}
}

func TestBeatsReachHealthyReaders(t *testing.T) {
	missedBefore := func(fault func(h *history)) func(*history) {
		return func(h *history) {
			h.beats(h.ann, h.cat)
			h.wait(5 * time.Second)
			h.reaches(1)
			fault(h)
		}
	}
	judge(t, results.BeatsReachReaders, []story{
		{"exactly 99.9%", pass, "999 of 1,000", func(h *history) {
			h.reaches(499)
			h.beats(h.ann, h.cat)
		}},
		{"just under", fail, "997 of 998", func(h *history) {
			h.reaches(498)
			h.beats(h.ann, h.cat)
		}},
		{"a beat vanishes", fail, "0 of 2", func(h *history) { h.beats(h.ann) }},
		{"missed while the generator was late throughout", unsure, "not keeping up", func(h *history) {
			h.lag = 300 * time.Millisecond
			h.beats(h.ann, h.cat)
		}},
		{"missed while the generator was behind", unsure, "not keeping up", func(h *history) {
			h.lag = 2 * time.Second
			h.beats(h.ann, h.cat)
		}},
		{"missed in a burst", untested, "", func(h *history) {
			h.phase = results.Burst
			h.beats(h.ann, h.cat)
		}},
		{"missed under our fault", pass, "1 of 1", func(h *history) {
			h.bob.Impair()
			h.beats(h.ann, h.cat)
			h.bob.Heal()
		}},
		{"in flight when our fault began", pass, "1 of 1", func(h *history) {
			h.beats(h.ann, h.cat)
			h.bob.Impair()
			h.bob.Disconnected(false)
		}},
		{"missed well before our fault on the reader", fail, "3 of 4", missedBefore(func(h *history) { h.bob.Impair() })},
		{"missed well before our fault on the sender", fail, "3 of 4", missedBefore(func(h *history) { h.ann.Impair() })},
		{"missed well before a disconnect", fail, "3 of 4", missedBefore(func(h *history) { h.bob.Disconnected(true) })},
		{"missed after recovery", fail, "1 of 2", func(h *history) {
			h.bob.Impair()
			h.bob.Heal()
			h.wait(recovery)
			h.beats(h.ann, h.cat)
		}},
		{"not due to a version 1 client", pass, "1 of 1", func(h *history) {
			h.rejoins(h.bob, 1)
			h.beats(h.ann, h.cat)
		}},
		{"refused over budget", pass, "120 of 120", func(h *history) {
			h.reaches(60)
			h.beats(h.ann)
			h.ann.Refused(wire.RateLimited.Stating(60), true)
		}},
		{"refused within budget", fail, "20 of 22", func(h *history) {
			h.reaches(10)
			h.beats(h.ann)
			h.ann.Refused(wire.RateLimited.Stating(10), true)
		}},
		{"the run could not wait", unsure, "still on their way", func(h *history) {
			h.beats(h.ann, h.cat)
			h.interrupted()
		}},
	})
}
