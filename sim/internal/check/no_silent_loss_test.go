package check

import (
	"bytes"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

func TestNoSilentLoss(t *testing.T) {
	judge(t, results.NoSilentLoss, []story{
		{"delivered and stored", pass, "2 deliveries, and 1 envelopes", func(h *history) {
			h.writes(h.ann, 1, h.bob, h.cat)
			h.audits(h.stored)
		}},
		{"gaps in seq", pass, "", func(h *history) {
			h.writes(h.ann, 3, h.bob, h.cat)
			h.writes(h.ann, 900, h.bob, h.cat)
			h.audits(h.stored)
		}},
		{"pushes out of order and ahead of their acks", pass, "", func(h *history) {
			first, second := h.sends(h.ann, 0, 1), h.sends(h.dan, 0, 2)
			h.pushes(second, h.ann, h.bob, h.cat)
			h.acks(second)
			h.acks(first)
			h.pushes(first, h.bob, h.cat)
			h.audits(h.stored)
		}},
		{"pushed twice and acknowledged twice under one seq", pass, "", func(h *history) {
			l := h.writes(h.ann, 1, h.bob, h.cat)
			h.pushes(l, h.bob, h.ann)
			h.ann.AckedAgain(h.stored[0])
			h.audits(h.stored)
		}},
		{"missed, told and fetched", pass, "", func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.told(h.bob)
			h.writes(h.ann, 2, h.bob, h.cat)
			h.fetches(h.bob, missed)
			h.audits(h.stored)
		}},
		{"a hole that catch-up fills with no notice", fail, "passed over", func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.writes(h.ann, 2, h.bob, h.cat)
			h.fetches(h.bob, missed)
			h.audits(h.stored)
		}},
		{"a hole that a later beat shows", fail, "passed over", func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.beats(h.ann, h.bob, h.cat)
			h.fetches(h.bob, missed)
		}},
		{"a frame sent before the ack is not later", pass, "", func(h *history) {
			missed := h.sends(h.ann, 0, 1)
			beat := h.beats(h.cat, h.ann)
			h.pushes(h.acks(missed), h.cat)
			h.forwards(beat, h.bob)
			h.rejoins(h.bob, wire.MaxVersion)
			h.fetches(h.bob, missed)
			h.audits(h.stored)
		}},
		{"a frame of another group is not later", pass, "", func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.pushes(h.acks(h.sends(h.ann, 1, 1)), h.bob, h.cat)
			h.told(h.bob)
			h.fetches(h.bob, missed)
			h.audits(h.stored)
		}},
		{"a disconnect excuses the tail", pass, "", func(h *history) {
			tail := h.writes(h.ann, 1, h.cat)
			h.rejoins(h.bob, wire.MaxVersion)
			h.writes(h.ann, 2, h.bob, h.cat)
			h.fetches(h.bob, tail)
			h.audits(h.stored)
		}},
		{"a disconnect does not excuse a hole", fail, "passed over", func(h *history) {
			missed := h.writes(h.ann, 1, h.cat)
			h.writes(h.ann, 2, h.bob, h.cat)
			h.rejoins(h.bob, wire.MaxVersion)
			h.fetches(h.bob, missed)
		}},
		{"catch-up does not bring the tail", fail, "never reached", func(h *history) {
			h.writes(h.ann, 1, h.cat)
			h.rejoins(h.bob, wire.MaxVersion)
			h.fetches(h.bob)
		}},
		{"the reader is away at the end", unsure, "still on their way", func(h *history) {
			h.writes(h.ann, 1, h.cat)
			h.bob.Disconnected(false)
			h.audits(h.stored)
		}},
		{"the run could not wait", unsure, "still on their way", func(h *history) {
			h.writes(h.ann, 1, h.cat)
			h.interrupted()
		}},
		{"altered", fail, "altered", func(h *history) {
			l := h.writes(h.ann, 1, h.cat)
			l.frame.CT = bytes.Clone(l.frame.CT)
			l.frame.CT[50] ^= 1
			h.pushes(l, h.bob)
		}},
		{"altered and addressed anew, long after", fail, "altered", func(h *history) {
			l := h.writes(h.ann, 1, h.cat)
			h.wait(time.Minute)
			h.Sweep()
			l.frame = wire.NewEnvelope(l.frame.Group, append(bytes.Clone(l.frame.CT), 0))
			h.pushes(l.as(1), h.bob)
		}},
		{"pushed to a device that never subscribed", fail, "not subscribed", func(h *history) {
			h.writes(h.ann, 1, h.bob, h.cat, h.dan)
		}},
	})
}

func TestOneSeqForEachEnvelope(t *testing.T) {
	judge(t, results.NoSilentLoss, []story{
		{"pushed under another seq than its ack", fail, "came again as seq 2", func(h *history) {
			h.pushes(h.writes(h.ann, 1, h.cat).as(2), h.bob)
		}},
		{"renumbered once everyone has it", fail, "another seq", func(h *history) {
			h.pushes(h.writes(h.ann, 1, h.bob, h.cat).as(2), h.bob)
		}},
		{"backfilled with no seq", fail, "another seq", func(h *history) {
			h.fetches(h.bob, h.writes(h.ann, 1, h.bob, h.cat).as(0))
		}},
		{"renumbered into a sealed stretch", fail, "another seq", func(h *history) {
			h.flows(300, 2*ms)
			h.Sweep()
			h.pushes(h.writes(h.ann, 301, h.bob, h.cat).as(5), h.bob)
		}},
		{"a resend is given a new seq", fail, "another seq", func(h *history) {
			h.ann.AckedAgain(wire.Item{Seq: 2, Hash: h.writes(h.ann, 1, h.bob, h.cat).hash})
		}},
		{"a resend is given a seq that another group has sealed", fail, "another seq", func(h *history) {
			h.flows(300, 2*ms)
			h.Sweep()
			l := h.acks(h.sends(h.ann, 1, 1))
			h.pushes(l, h.bob, h.cat)
			h.ann.AckedAgain(wire.Item{Seq: 2, Hash: l.hash})
		}},
		{"two envelopes under one seq", fail, "not free", func(h *history) {
			h.writes(h.ann, 1, h.bob, h.cat)
			h.writes(h.ann, 1, h.bob, h.cat)
		}},
	})
}

func TestFinalAudit(t *testing.T) {
	judge(t, results.NoSilentLoss, []story{
		{"never made", untested, "", func(h *history) { h.flows(3, 2*ms) }},
		{"never answered", unsure, "did not answer", func(h *history) {
			h.flows(3, 2*ms)
			h.ann.Audited(0, nil)
		}},
		{"an envelope is gone", fail, "is not stored", func(h *history) {
			h.flows(3, 2*ms)
			h.audits(h.stored[:2])
		}},
		{"a long log is whole", pass, "1,000 envelopes", func(h *history) {
			h.flows(1000, 2*ms)
			h.Sweep()
			h.audits(h.stored)
		}},
		{"an envelope is gone from a sealed stretch", fail, "from seq 1 on", func(h *history) {
			h.flows(1000, 2*ms)
			h.Sweep()
			h.audits(h.stored[1:])
		}},
		{"an envelope whose ack was lost lies among the rest", unsure, "never acknowledged", func(h *history) {
			unacked := h.sends(h.dan, 0, 1)
			h.writes(h.ann, 2, h.bob, h.cat)
			h.audits(wire.Items{{Seq: 1, Hash: unacked.hash}, h.stored[0]})
		}},
	})
}
