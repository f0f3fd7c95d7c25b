package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/protocol/wire"
)

func TestStrangersStayOut(t *testing.T) {
	denied := []wire.Error{wire.NotAdmitted}
	// asked is a request that is rightly refused, but for the change.
	asked := func(change func(*history, *refusal.Outcome, *refusal.Exchange)) func(*history) {
		return tried(results.StrangersStayOut, func(h *history, o *refusal.Outcome) {
			o.Exchanges = []*refusal.Exchange{{What: "SUB", Want: refusal.Want{Refusals: denied}, Sent: 1, Errors: denied}}
			change(h, o, o.Exchanges[0])
		})
	}
	but := func(change func(*refusal.Exchange)) func(*history) {
		return asked(func(_ *history, _ *refusal.Outcome, x *refusal.Exchange) { change(x) })
	}
	paused := func(change func(*refusal.Exchange)) func(*history) {
		return asked(func(h *history, _ *refusal.Outcome, x *refusal.Exchange) { h.pauses(); change(x) })
	}
	judgeProbe(t, results.StrangersStayOut, []story{
		{"it is refused", pass, "1 of 1", but(func(*refusal.Exchange) {})},
		{"it is served", fail, "served PUSH", but(func(x *refusal.Exchange) { x.Served = "PUSH" })},
		{"it is served while we are paused", fail, "served PUSH", paused(func(x *refusal.Exchange) { x.Served = "PUSH" })},
		{"it is ignored", fail, "not refused", but(func(x *refusal.Exchange) { x.Errors = nil })},
		{"it seems ignored while we are paused", untested, "paused", paused(func(x *refusal.Exchange) { x.Errors = nil })},
		{"it is refused twice", fail, "2 errors", but(func(x *refusal.Exchange) { x.Errors = append(x.Errors, wire.NotAdmitted) })},
		{"the connection ends", fail, "closed the connection", but(func(x *refusal.Exchange) { x.Closed = true })},
		{"it ends without a word", fail, "did not say why", but(func(x *refusal.Exchange) { x.Then, x.Closed, x.Errors = refusal.Ends, true, nil })},
		{"it may end without one", pass, "", but(func(x *refusal.Exchange) { x.Then, x.Tacit, x.Closed, x.Errors = refusal.Ends, true, true, nil })},
		{"the limit is not stated", fail, "must state the limit", but(func(x *refusal.Exchange) { x.Refusals = []wire.Error{wire.NotAdmitted.Stating(5)} })},
		{"the relay stops answering", untested, "did not answer", but(func(x *refusal.Exchange) { x.Unanswered = true })},
		{"it is stored before the cell is spoiled", fail, "was stored", asked(func(_ *history, o *refusal.Outcome, x *refusal.Exchange) { x.Stored, o.Spoiled = 1, "no listener" })},
		{"one cell is spoiled and another holds", untested, "no listener", func(h *history) {
			but(func(*refusal.Exchange) {})(h)
			asked(func(_ *history, o *refusal.Outcome, _ *refusal.Exchange) { o.Spoiled = "no listener" })(h)
		}},
		{"one is skipped and another holds", pass, "1 of 2", func(h *history) {
			but(func(*refusal.Exchange) {})(h)
			tried(results.StrangersStayOut, func(_ *history, o *refusal.Outcome) { o.Cell.Skipped = true })(h)
		}},
	})
}

func TestDeadlinesAreKept(t *testing.T) {
	timedOut := []wire.Error{wire.RateLimited.After(5)}
	but := func(change func(*refusal.Deadline)) func(*history) {
		return tried(results.DeadlinesAreKept, func(_ *history, o *refusal.Outcome) {
			x := &refusal.Exchange{Want: refusal.Want{Refusals: timedOut, Then: refusal.Ends}, Errors: timedOut, Closed: true}
			o.Deadline = &refusal.Deadline{Earliest: 10 * time.Second, Lasted: 10 * time.Second, Exchange: x}
			change(o.Deadline)
		})
	}
	judgeProbe(t, results.DeadlinesAreKept, []story{
		{"on time", pass, "", but(func(*refusal.Deadline) {})},
		{"never", fail, "still open", but(func(d *refusal.Deadline) { d.Closed = false })},
		{"not by the usual deadline", untested, "none of its cells", but(func(d *refusal.Deadline) { d.Closed, d.Assumed = false, true })},
		{"early", fail, "closed after 5s", but(func(d *refusal.Deadline) { d.Lasted /= 2 })},
		{"before the usual deadline", pass, "", but(func(d *refusal.Deadline) { d.Lasted, d.Assumed = time.Second, true })},
		{"without a word", fail, "not told why", but(func(d *refusal.Deadline) { d.Errors = nil })},
		{"with the wrong word", fail, "and not with quota/rate_limited", but(func(d *refusal.Deadline) { d.Errors = []wire.Error{wire.Malformed} })},
	})
}
