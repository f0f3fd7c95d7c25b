package check

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is how a check reads the ledger.

const undecided = "some frames were still on their way when the run ended"

// onMissed calls read for each debt of those kinds that was broken or left undecided, or for those of every kind if none is named. If a probe's subject
// missed a commit and stayed connected, its debts are skipped until it reconnects, since the cell already reports that failure.
func (e *evidence) onMissed(read func(ledger.Missed), debts ...results.Debt) {
	forsaken := false
	if e.Layout.Probe != nil {
		observe.On(e.Stream, func(o probe.Cell) { forsaken = o.Commit != nil && o.CommitFate == probe.Never && !o.Cut })
		observe.On(e.Stream, func(o observe.Connected) { forsaken = forsaken && o.Device != plan.Subject })
	}
	observe.On(e.Stream, func(o ledger.Missed) {
		mine := len(debts) == 0 || slices.Contains(debts, o.Debt())
		if mine && (o.Excuse == excuse.None || o.Cause == ledger.Undecided) && (!forsaken || o.Reader != plan.Subject) {
			read(o)
		}
	})
}

// answersFor makes the check responsible for the debts of those kinds, and calls broken for each that is broken. A debt that is
// undecided, or may only be slow, just keeps this check from passing. Slowness is for service-is-timely to fail.
func (e *evidence) answersFor(broken func(ledger.Missed), debts ...results.Debt) {
	e.onMissed(func(o ledger.Missed) {
		if o.Cause == ledger.Undecided || o.Cause == ledger.Slow {
			e.doubt(undecided)
		} else {
			broken(o)
		}
	}, debts...)
}

// broke records a broken debt as a violation. what completes a sentence that begins with the frame's name.
func (e *evidence) broke(o ledger.Missed, what string) {
	story := e.storyOf(o)
	w := e.witness(o.Reader, o.Group, e.nameOf(o.Entry, o.Reader)+" "+what, story)[0]
	w.Cell, w.Busy = e.cellOf(o.Reader, story), !o.Delivered() && o.Refusal.Class == wire.ClassRetry
	e.add(w)
}

func (e *evidence) nameOf(frame *ledger.Entry, reader int) string {
	if frame.Sender == reader {
		return frame.Frame.String()
	}
	return frame.Frame.String() + " of " + e.Name(frame.Sender)
}

func (e *evidence) storyOf(o ledger.Missed) []step {
	if len(o.Also) > 0 {
		return slices.Concat(o.Frame.Story(), o.Also)
	}
	return append(o.Frame.Story(), e.now(o.Reader, "has not had it"))
}

// neverCame says what became of a frame that was lost.
func neverCame(o ledger.Missed) string {
	switch {
	case o.Cause == ledger.Cut:
		return "had not arrived when its connection ended"
	case o.Refusal.Class != "":
		return "never arrived, after a refusal with " + o.Refusal.String()
	}
	return "never arrived"
}
