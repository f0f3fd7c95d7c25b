package check

import (
	"cmp"
	"slices"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

// This file is the table of probes: what fills a queue, against what happens meanwhile. Each cell counts for one check.

// owner is the check whose promise a cell puts to the test.
func owner(among scenarios.Flood, meanwhile scenarios.Action) results.CheckName {
	switch {
	case meanwhile == scenarios.ReceiveCommit || meanwhile == scenarios.SendCommit:
		return results.HandshakesInOrder
	case meanwhile == scenarios.SendOversizeBeat:
		return results.RefusalKeepsOpen
	case among == scenarios.AmongEnvelopes:
		return results.DowngradeIsTold
	case among == scenarios.AmongMedia:
		return results.CallsNeverStarve
	case meanwhile == scenarios.ReceiveEnvelope || meanwhile == scenarios.SendEnvelope:
		return results.NoDisplacement
	}
	return results.SheddingNoDowngrade
}

// stallName says what filled the queue and what happened next, as in beats/receive-envelope.
func stallName(stall scenarios.Event) string {
	next := string(stall.Meanwhile)
	if stall.Quiet {
		next = strings.TrimPrefix(next+"-quiet", "-")
	}
	return string(stall.Among) + "/" + cmp.Or(next, "nothing")
}

func hasCell(p *plan.Plan, check results.CheckName) bool {
	return p.Stalls(func(e scenarios.Event) bool { return owner(e.Among, e.Meanwhile) == check })
}

func needsCell(check results.CheckName, needs string) func(*plan.Plan) string {
	return func(p *plan.Plan) string { return unless(hasCell(p, check), needs) }
}

// judgeCells has a check judge the cells that count for it, and keeps the outcome of each for the report's grid.
func (e *evidence) judgeCells(judge func(probe.Cell) finding) {
	if e.Layout.Probe == nil {
		return
	}
	observe.On(e.Stream, func(o probe.Cell) {
		if owner(o.Among, o.Meanwhile) != e.check {
			return
		}
		cell := results.Cell{Among: string(o.Among), Meanwhile: string(o.Meanwhile), Check: e.check, Verdict: results.Pass}
		f := unproven(o.Spoiled)
		if !o.RelayFault && o.Spoiled == "" {
			f, cell.State = judge(o), state(o)
		}
		// The subject is meant to be slow, so a little delay of the generator's changes nothing.
		if o.RelayFault || (f.broken != "" && e.Excuses.Paused(o.Began, e.Now())) {
			f.unproven = e.excuseFor(o.Episode)
		}
		switch {
		case f.unproven != "":
			cell.Verdict, cell.Detail = results.NotExercised, f.unproven
			e.unproven(f.unproven)
		case f.broken != "":
			story := slices.Concat(o.Story, f.steps)
			cell.Verdict, cell.Detail, cell.Witness = results.Fail, f.broken, &e.witness(plan.Subject, 0, f.broken, story)[0]
			cell.Witness.Cell = *e.stall + "/" + string(cell.State)
			e.add(*cell.Witness)
		default:
			e.seen(seenProbes, 1)
		}
		e.Tally.Cell(cell)
	})
}

func lacks(e *envelopes.Envelope) bool { return e != nil && (!e.Acked() || e.Lacks(plan.Subject)) }

func state(o probe.Cell) results.CellState {
	switch {
	case o.Cut:
		return results.Disconnected
	case o.Ignored || lacks(o.Envelope) || lacks(o.FreshEnvelope) || (o.Commit != nil && o.CommitFate == probe.Never):
		return results.Untold
	case o.Notices > 0:
		return results.Told
	}
	return results.Whole
}

// onlyShed judges a stall in which the subject's queue was offered only frames that a relay may shed. who names the subject in the finding.
func onlyShed(o probe.Cell, who string) finding {
	// No promise is broken by a relay that hangs up because its answer to one of these does not fit.
	asked := o.Meanwhile == scenarios.Subscribe || o.Meanwhile == scenarios.Reconcile || o.Meanwhile == scenarios.RequestFile
	switch {
	case o.Notices > 0:
		return broken(who + " was downgraded")
	case o.Meanwhile == scenarios.SendBeat && o.FreshBeat == nil:
		return unproven("presence is off")
	case len(o.Refusals) > 0:
		return broken(who + " was sent the error " + o.Refusals[0].String())
	case o.Cut && !asked:
		return broken(who + " was disconnected")
	case o.Cut:
	case o.Unanswered || o.FreshEnvelope == nil || !o.FreshEnvelope.Acked():
		return unproven(noAnswer)
	case o.Ignored:
		return broken(who + " made a request, and had neither an answer nor a close")
	case o.FreshBeat != nil && !o.FreshBeat.Delivered():
		return unproven("the fresh beat reached nobody")
	case lacks(o.FreshEnvelope) || (o.FreshBeat != nil && o.FreshBeat.Lacks(plan.Subject)):
		return broken(who+" no longer got fresh frames once it had drained", o.FreshEnvelope.Story()...)
	}
	return filled(o)
}

// notDisplaced judges one envelope that went to or from a reader whose queue was full of frames that a relay may shed. strict prefixes
// the findings about the reader. Pass "† " if the published promises do not cover even its getting the envelope.
func notDisplaced(o probe.Cell, strict string) finding {
	full := "whose queue was full of " + string(o.Among)
	switch own, story := o.Envelope.Sender == plan.Subject, o.Envelope.Story(); {
	case o.Cut && own && o.Envelope.AckAt > o.CutAt:
		return broken("† a device "+full+" sent one envelope, got no ack and was disconnected", story...)
	case o.Cut:
		return broken(strict+"a reader "+full+" was disconnected over one envelope", story...)
	case o.Notices > 0:
		return broken(strict+string(o.Among)+" took the place of one small envelope, and the reader was downgraded", story...)
	case o.Unanswered:
		return unproven(noAnswer)
	case lacks(o.Envelope):
		return broken("one small envelope did not get past a queue full of "+string(o.Among), story...)
	}
	return filled(o)
}

// filled is the finding for a cell in which nothing went wrong: the rule held, unless the queue was never shown to be full.
func filled(o probe.Cell) finding {
	if o.Unfilled {
		return unproven(notFilled)
	}
	return finding{}
}
