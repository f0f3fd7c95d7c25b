package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

func TestServiceIsTimely(t *testing.T) {
	const s = time.Second
	among := func(quick, slow int, took time.Duration) func(*history) {
		return func(h *history) {
			h.flows(quick, 10*ms)
			h.flows(slow, took)
		}
	}
	beatTakes := func(took time.Duration) func(*history) {
		return func(h *history) {
			b := h.beats(ann, cat)
			h.wait(took - 2*ms)
			h.forwards(b, bob)
		}
	}
	// back has bob dropped for a minute, with an envelope waiting, and caught up that long afterwards.
	back := func(after time.Duration) func(*history) {
		return func(h *history) {
			h.impairs(bob)
			h.leaves(bob)
			waiting := h.writes(ann, 1, cat)
			h.wait(time.Minute)
			h.heals(bob)
			h.wait(after - 2*ms)
			h.joins(bob, wire.MaxVersion)
			h.fetches(bob, waiting)
		}
	}
	onSlowLinks := func(took time.Duration) func(*history) {
		return func(h *history) {
			emit(h, observe.FaultBegan{Device: ann, OnlyDelays: true, Adds: 2 * s})
			h.flows(1, took)
		}
	}
	// crowded has other work crowd the host for ten seconds from that one on.
	crowded := func(from int, tell func(*history)) func(*history) {
		return func(h *history) {
			h.busy = map[int]float64{}
			for second := range 10 {
				h.busy[from+second] = 1.5
			}
			tell(h)
		}
	}
	judge(t, results.ServiceIsTimely, []story{
		{"one in a hundred is late", pass, "303 of 306", among(99, 1, 5*s)},
		{"two are", fail, "2 of 100 acks were late", among(98, 2, s+2*ms)},
		{"one of a short run's few is", fail, "1 of 10 acks", among(9, 1, 2*s)},
		{"one in a thousand takes over 5 s", fail, "took 5", among(999, 1, 5*s+ms)},
		{"a beat takes 20 s", pass, "", beatTakes(20 * s)},
		{"a beat takes longer", fail, "beat 1 of w0/d0 took 20", beatTakes(20*s + ms)},
		{"back within 15 s", pass, "", back(15 * s)},
		{"back after that", fail, "a connection that has caught up took", back(16 * s)},
		{"never back", fail, "a connection that has caught up", func(h *history) {
			h.impairs(bob)
			h.leaves(bob)
			h.heals(bob)
			h.wait(time.Minute)
			h.interrupted()
		}},
		{"late before the fault began", fail, "past its service level", func(h *history) {
			l := h.writes(ann, 1, cat)
			h.wait(6 * s)
			h.impairs(bob)
			h.heals(bob)
			h.pushes(l, bob)
		}},
		{"late under another device's fault", fail, "were late", func(h *history) {
			h.impairs(dan)
			h.flows(1, 2*s)
		}},
		{"within what a slow link adds", pass, "", onSlowLinks(3 * s)},
		{"past that", fail, "were late", onSlowLinks(4 * s)},
		{"never acknowledged", fail, "the ack of envelope", func(h *history) { h.sends(ann, 0, 1) }},
		{"a SUB is never answered", fail, "the answer to a SUB never arrived", func(h *history) { emit(h, observe.Subscribing{Device: bob}) }},
		{"the run ends while an ack still has time", unsure, "raise drain", func(h *history) {
			h.sends(ann, 0, 1)
			h.interrupted()
		}},
		{"late by our own pause", pass, "", func(h *history) {
			l := h.sends(ann, 0, 1)
			h.pauses()
			h.pushes(h.acks(l), bob, cat)
		}},
		{"late by no more than our own lag", unsure, "own lag", func(h *history) {
			h.lag = 100 * ms
			h.flows(10, 1200*ms)
		}},
		{"late while we stayed behind", unsure, "generator was behind", func(h *history) {
			h.lag = 300 * ms
			h.flows(1, 9*s)
		}},
		{"late on a busy host", unsure, "other work", crowded(0, among(0, 2, 6*s))},
		{"late long before the host was busy", fail, "took", crowded(30, among(0, 2, 6*s))},
		{"never acknowledged on a busy host", fail, "the ack of", crowded(0, func(h *history) { h.sends(ann, 0, 1) })},
	})
}
