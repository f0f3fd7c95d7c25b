package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

func TestConnectionsStayUp(t *testing.T) {
	const hungUp = "hung up on a healthy device"
	cutAfter := func(before func(h *history)) func(*history) {
		return func(h *history) {
			before(h)
			h.wait(ms)
			h.cuts(bob)
			h.joins(bob, wire.MaxVersion)
		}
	}
	healed := func(ago time.Duration) func(*history) {
		return cutAfter(func(h *history) {
			h.impairs(bob)
			h.heals(bob)
			h.beats(ann, bob, cat)
			h.wait(ago)
		})
	}
	underFault := func(cuts int) func(*history) {
		return func(h *history) {
			h.impairs(bob)
			for range cuts {
				cutAfter(func(*history) {})(h)
			}
		}
	}
	judge(t, results.ConnectionsStayUp, []story{
		{"nobody is put out", pass, "none of 4", func(*history) {}},
		{"we reconnect", pass, "none of 5", func(h *history) { h.rejoins(bob, wire.MaxVersion) }},
		{"a healthy device is put out", fail, hungUp, cutAfter(func(*history) {})},
		{"after a refusal", fail, hungUp, cutAfter(func(h *history) { h.refuses(bob, wire.Backpressure) })},
		{"under load", fail, hungUp, cutAfter(func(h *history) { h.enters(results.Burst) })},
		{"under another device's fault", fail, hungUp, cutAfter(func(h *history) { h.impairs(cat) })},
		{"on a slow link", fail, hungUp, cutAfter(func(h *history) { emit(h, observe.FaultBegan{Device: bob, OnlyDelays: true}) })},
		{"after the generator's pause", pass, "", cutAfter((*history).pauses)},
		{"just after our fault", pass, "", healed(0)},
		{"once it has recovered", fail, hungUp, healed(policy.Settling)},
		{"twice under one fault", pass, "", underFault(2)},
		{"again and again under one fault", unsure, "too often to excuse", underFault(3)},
		{"on the connection with which it came back", fail, hungUp, cutAfter(func(h *history) {
			h.impairs(bob)
			h.leaves(bob)
			h.heals(bob)
			h.joins(bob, wire.MaxVersion)
		})},
		{"an answer to nothing", fail, "the relay sent a SUB_ACK", func(h *history) {
			emit(h, observe.Malformed{Device: bob, Why: "a SUB_ACK that no SUB asked for", Unasked: true})
		}},
	})
}
