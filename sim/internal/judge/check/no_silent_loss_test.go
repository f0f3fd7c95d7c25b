package check

import (
	"bytes"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

func TestNoSilentLoss(t *testing.T) {
	judge(t, results.NoSilentLoss, []story{
		{"delivered and stored", pass, "2 deliveries, and 1 envelopes", func(h *history) {
			h.writes(ann, 1, bob, cat)
			h.audits(h.stored)
		}},
		{"gaps in seq", pass, "", func(h *history) {
			h.writes(ann, 3, bob, cat)
			h.writes(ann, 900, bob, cat)
			h.audits(h.stored)
		}},
		{"pushes out of order and ahead of their acks", pass, "", func(h *history) {
			first, second := h.sends(ann, 0, 1), h.sends(dan, 0, 2)
			h.pushes(second, ann, bob, cat)
			h.acks(second)
			h.acks(first)
			h.pushes(first, bob, cat)
			h.audits(h.stored)
		}},
		{"pushed twice and acknowledged twice under one seq", pass, "", func(h *history) {
			l := h.writes(ann, 1, bob, cat)
			h.pushes(l, bob, ann)
			h.acksAgain(ann, h.stored[0])
			h.audits(h.stored)
		}},
		{"missed, told and fetched", pass, "", func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.told(bob)
			h.writes(ann, 2, bob, cat)
			h.fetches(bob, missed)
			h.audits(h.stored)
		}},
		{"a hole that catch-up fills with no notice", fail, "passed over", func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.writes(ann, 2, bob, cat)
			h.fetches(bob, missed)
			h.audits(h.stored)
		}},
		{"a later beat shows no hole", pass, "", func(h *history) {
			late := h.writes(ann, 1, cat)
			h.beats(ann, bob, cat)
			h.fetches(bob, late)
			h.audits(h.stored)
		}},
		{"an envelope sent before the ack is not later", pass, "", func(h *history) {
			missed, other := h.sends(ann, 0, 1), h.sends(cat, 0, 2)
			h.pushes(h.acks(missed), cat)
			h.pushes(h.acks(other), ann, bob)
			h.rejoins(bob, wire.MaxVersion)
			h.fetches(bob, missed)
			h.audits(h.stored)
		}},
		{"a frame of another group is not later", pass, "", func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.pushes(h.acks(h.sends(ann, 1, 1)), bob, cat)
			h.told(bob)
			h.fetches(bob, missed)
			h.audits(h.stored)
		}},
		{"a disconnect excuses the tail", pass, "", func(h *history) {
			tail := h.writes(ann, 1, cat)
			h.rejoins(bob, wire.MaxVersion)
			h.writes(ann, 2, bob, cat)
			h.fetches(bob, tail)
			h.audits(h.stored)
		}},
		{"a disconnect does not excuse a hole", fail, "passed over", func(h *history) {
			missed := h.writes(ann, 1, cat)
			h.writes(ann, 2, bob, cat)
			h.rejoins(bob, wire.MaxVersion)
			h.fetches(bob, missed)
		}},
		{"catch-up does not bring the tail", fail, "never reached", func(h *history) {
			h.writes(ann, 1, cat)
			h.rejoins(bob, wire.MaxVersion)
			h.fetches(bob)
		}},
		{"a valid envelope is rejected", fail, "refused for good", func(h *history) { h.rejects(h.sends(ann, 0, 1), wire.Malformed) }},
		{"only the audit fetches it", fail, "never reached", func(h *history) {
			h.writes(bob, 1, cat)
			h.audits(h.stored)
		}},
		{"the run could not wait", unsure, "still on their way", func(h *history) {
			h.writes(ann, 1, cat)
			h.interrupted()
		}},
		{"altered", fail, "altered", func(h *history) {
			l := h.writes(ann, 1, cat)
			l.frame.CT = bytes.Clone(l.frame.CT)
			l.frame.CT[50] ^= 1
			h.pushes(l, bob)
		}},
		{"altered and addressed anew, long after", fail, "altered", func(h *history) {
			l := h.writes(ann, 1, cat)
			h.wait(time.Minute)
			h.ticks()
			l.frame = wire.NewEnvelope(l.frame.Group, append(bytes.Clone(l.frame.CT), 0))
			h.pushes(l.as(1), bob)
		}},
		{"pushed to a device that never subscribed", fail, "not subscribed", func(h *history) {
			h.writes(ann, 1, bob, cat, dan)
		}},
		{"missing for less than our patience", unsure, "still on their way", func(h *history) {
			h.writes(ann, 1, cat)
			h.ends(policy.Patience - time.Second)
		}},
	})
}

func TestOneSeqForEachEnvelope(t *testing.T) {
	judge(t, results.NoSilentLoss, []story{
		{"pushed under another seq than its ack", fail, "came again as seq 2", func(h *history) {
			h.pushes(h.writes(ann, 1, cat).as(2), bob)
		}},
		{"renumbered once everyone has it", fail, "another seq", func(h *history) {
			h.pushes(h.writes(ann, 1, bob, cat).as(2), bob)
		}},
		{"backfilled with no seq", fail, "another seq", func(h *history) {
			h.fetches(bob, h.writes(ann, 1, bob, cat).as(0))
		}},
		{"renumbered into a sealed stretch", fail, "another seq", func(h *history) {
			h.flows(300, 2*ms)
			h.ticks()
			h.pushes(h.writes(ann, 301, bob, cat).as(5), bob)
		}},
		{"a resend is given a new seq", fail, "another seq", func(h *history) {
			h.acksAgain(ann, wire.Item{Seq: 2, Hash: h.writes(ann, 1, bob, cat).Hash})
		}},
		{"a resend is given a seq that another group has sealed", fail, "another seq", func(h *history) {
			h.flows(300, 2*ms)
			h.ticks()
			l := h.acks(h.sends(ann, 1, 1))
			h.pushes(l, bob, cat)
			h.acksAgain(ann, wire.Item{Seq: 2, Hash: l.Hash})
		}},
		{"two envelopes under one seq", fail, "not free", func(h *history) {
			h.writes(ann, 1, bob, cat)
			h.writes(ann, 1, bob, cat)
		}},
	})
}

func TestFinalAudit(t *testing.T) {
	judge(t, results.NoSilentLoss, []story{
		{"never made", untested, "", func(h *history) { h.flows(3, 2*ms) }},
		{"never answered", unsure, "did not answer", func(h *history) {
			h.flows(3, 2*ms)
			h.auditedBy(func(int, int, []wire.Range) []wire.Range { return nil })
		}},
		{"an envelope is gone", fail, "is not stored", func(h *history) {
			h.flows(3, 2*ms)
			h.audits(h.stored[:2])
		}},
		{"a long log is whole", pass, "1,000 envelopes", func(h *history) {
			h.flows(1000, 2*ms)
			h.ticks()
			h.audits(h.stored)
		}},
		{"an envelope is gone from a sealed stretch", fail, "from seq 1 on", func(h *history) {
			h.flows(1000, 2*ms)
			h.ticks()
			h.audits(h.stored[1:])
		}},
		{"the relay says that it holds nothing", fail, "is not stored", func(h *history) {
			h.flows(3, 2*ms)
			h.audits(nil)
		}},
		{"it agrees to anything", fail, "wrong fingerprint", func(h *history) {
			h.flows(3, 2*ms)
			h.auditedBy(func(int, int, []wire.Range) []wire.Range { return agreement })
		}},
		{"it holds hashes and serves no envelope", fail, "cannot be fetched", func(h *history) {
			h.flows(3, 2*ms)
			h.auditedBy(func(_, _ int, question []wire.Range) []wire.Range {
				return wire.RelayAnswer(question, h.stored.Between, func(wire.ID) bool { return true })
			})
		}},
		{"it denies what it then serves", fail, "denied holding", func(h *history) {
			h.flows(3, 2*ms)
			var admitted wire.Items
			h.auditedBy(func(asker, g int, question []wire.Range) []wire.Range {
				answer := h.holding(admitted)(asker, g, question)
				admitted = h.stored
				return answer
			})
		}},
		{"an envelope whose ack was lost lies among the rest", pass, "2 envelopes found stored", func(h *history) {
			unacked := h.sends(dan, 0, 1)
			h.pushes(unacked, readers...)
			h.writes(ann, 2, bob, cat)
			h.audits(wire.Items{{Seq: 1, Hash: unacked.Hash}, h.stored[0]})
		}},
	})
}

func TestTheHeadInASubAck(t *testing.T) {
	// answered has seq 5 acknowledged before bob's SUB, and seq 6 while that is on its way.
	answered := func(head uint64) func(*history) {
		return func(h *history) {
			h.writes(ann, 5, bob, cat)
			emit(h, observe.Subscribing{Device: bob})
			h.writes(ann, 6, bob, cat)
			emit(h, observe.Subscribed{Device: bob, Head: head})
			h.audits(h.stored)
		}
	}
	judge(t, results.NoSilentLoss, []story{
		{"too low", fail, "head at 4", answered(4)},
		{"as it was when the SUB was sent", pass, "", answered(5)},
		{"higher", pass, "", answered(7)},
	})
}
