package check

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

// spends has dan's beats refused for budget, then sends three envelopes, of which so many are acknowledged.
func (h *history) spends(acked int, refusals ...wire.Error) {
	h.enters(results.Busy)
	episode := h.tries()
	episode.Refusals = append([]wire.Error{wire.RateLimited.Stating(60)}, refusals...)
	if slices.ContainsFunc(refusals, wire.Backpressure.Is) {
		episode.Spoiled = "the relay asked for a retry meanwhile"
	}
	o := probe.SpentBudget{Episode: episode, BeatRefusals: 1, Bytes: 240}
	for i := range 3 {
		l := h.sends(dan, 0, uint64(len(h.stored)+1))
		o.Envelopes = append(o.Envelopes, l.Envelope)
		if i < acked {
			h.pushes(h.acks(l), readers...)
		}
	}
	emit(h, o)
}

func (h *history) bursts(calm, burst time.Duration) {
	h.flows(100, calm)
	h.enters(results.Burst)
	h.flows(100, burst)
}

func TestStarvationBudget(t *testing.T) {
	spending := func(acked int, refusals ...wire.Error) func(*history) {
		return func(h *history) {
			h.bursts(10*ms, 10*ms)
			h.spends(acked, refusals...)
		}
	}
	judge(t, results.NoStarvation, []story{
		{"budgets apart", pass, "3 envelopes passed", spending(3)},
		{"one budget for both", fail, "was refused", spending(0, wire.RateLimited.Stating(60))},
		{"beats took part of the allowance", fail, "was refused", spending(2, wire.RateLimited.Stating(62))},
		{"an operator's lower allowance", pass, "2 envelopes passed", spending(2, wire.RateLimited.Stating(2))},
		{"envelopes vanish", fail, "only 1 of", spending(1)},
		{"the database was slow", untested, "asked for a retry", spending(1, wire.Backpressure)},
		{"no beat was refused", untested, "no beat was refused", func(h *history) { h.bursts(10*ms, 10*ms) }},
		{"no burst", untested, "samples", func(h *history) { h.spends(3) }},
	})
}

func TestStarvationLatency(t *testing.T) {
	took := func(calm, burst, lag time.Duration) func(*history) {
		return func(h *history) {
			h.lag = lag
			h.bursts(calm, burst)
			h.spends(3)
		}
	}
	unacked := func(n int) func(*history) {
		return func(h *history) {
			took(10*ms, 10*ms, 0)(h)
			h.enters(results.Burst)
			for range n {
				h.sends(ann, 0, 0)
			}
		}
	}
	judge(t, results.NoStarvation, []story{
		{"just within twice calm plus 50 ms", pass, "", took(10*ms, 68*ms, 0)},
		{"just over", fail, "over the bound", took(10*ms, 71*ms, 0)},
		{"within twice calm, and over a second", fail, "over the bound of 1.00 s", took(800*ms, 1010*ms, 0)},
		{"one in a hundred never acknowledged", pass, "", unacked(1)},
		{"more never acknowledged", fail, "ack p99 20.0", unacked(2)},
		{"our lag could explain the burst", unsure, "own lag could explain it", took(10*ms, 200*ms, 60*ms)},
		{"our lag could not", fail, "", took(10*ms, 900*ms, 60*ms)},
		{"our lag loosened the bound", unsure, "the calm figure", took(100*ms, 200*ms, 90*ms)},
		{"slow only under our own fault", pass, "", func(h *history) {
			took(10*ms, 10*ms, 0)(h)
			h.impairs(ann)
			h.flows(100, 5*time.Second)
		}},
	})
}
