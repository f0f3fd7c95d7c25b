package check

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/clock"
)

const (
	seenProbes = "probes"
	// missLife is how long after catch-up fetched an envelope a notice may still be for it,
	// once newer frames flow. A notice that is owed goes out ahead of those.
	missLife = 5 * time.Second
)

var sheddingNeverDowngrades = rule{
	says: "Only a missed envelope downgrades a reader. One that stalls among beats loses beats and nothing else.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes],
			fmt.Sprintf("%s beats were shed from stalled probes, and none was downgraded", words.Count(e.Seen[seenBeats])),
			"no probe was shown to have missed beats")
	},
}

// matchNotice pairs a notice with a miss, or leaves it for catch-up to find one.
func (m *Member) matchNotice(g int) {
	if t := m.subs[g].troubled(); t.misses > 0 {
		t.misses--
		m.matched(g)
	} else {
		t.unmatched = append(t.unmatched, m.ledger.clock.Now)
	}
}

// fetched notes an envelope that first arrived during catch-up, so that fan-out may have missed it.
func (m *Member) fetched(e *Envelope) {
	s := &m.subs[e.group]
	if e.ackAt < s.askedAt {
		return // fanned out before this connection subscribed
	}
	t := s.troubled()
	if i := slices.IndexFunc(t.unmatched, func(noticeAt time.Duration) bool { return e.sentAt <= noticeAt }); i >= 0 {
		t.unmatched = slices.Delete(t.unmatched, i, i+1)
		m.matched(e.group)
		return
	}
	t.misses++
	t.missedAt = m.ledger.clock.Now
}

// judgeNotices fails the notices that no envelope, fetched or still missing, accounts for.
func (m *Member) judgeNotices(g int) {
	l, s := m.ledger, &m.subs[g]
	if s.trouble == nil {
		return
	}
	used := 0
	for _, noticeAt := range s.unmatched {
		missing := 0
		for _, e := range l.envelopes {
			if e.group == g && e.awaiting.has(m.index) && e.sentAt <= noticeAt && e.ackAt >= s.askedAt {
				missing++
			}
		}
		if missing > used {
			used++
			m.matched(g)
			continue
		}
		m.violated(results.SheddingNoDowngrade, g, "the reader was downgraded although it had missed no envelope",
			step{s.askedAt, m, "SUB"}, step{noticeAt, m, "downgrade notice"}, step{l.clock.Now, m, "has no envelope to fetch"})
	}
	s.unmatched = nil
}

// BeatStall is how a probe came out of a stall among beats alone.
type BeatStall struct {
	// Beat and Envelope were sent to it once it had drained, or are nil if it never did.
	Beat     *Beat
	Envelope *Envelope
	// Flushed says that the probe has had an answer to a request made after both were handled.
	Flushed bool
}

// JudgeBeatStall ends a trial in which nothing but beats was sent to a stalled probe.
func (w *Watch) JudgeBeatStall(s BeatStall) {
	const check = results.SheddingNoDowngrade
	missed := w.missed(0, clock.Never)
	switch {
	case w.void(check):
	case w.Notices > 0:
		w.fail(check, "a probe that stalled among beats alone was downgraded")
	case len(w.Refusals) > 0:
		w.fail(check, "a probe that stalled among beats alone was sent the error "+w.Refusals[0].String())
	case w.Cut:
		w.fail(check, "a probe that stalled among beats alone was disconnected")
	case !s.Flushed || s.Beat == nil || s.Envelope == nil || !s.Envelope.Acked():
		w.unproven(check, noAnswer)
	case s.Beat.reached == 0:
		w.unproven(check, "the fresh beat reached nobody")
	case s.Beat.Awaits(w.probe) || s.Envelope.Awaits(w.probe):
		w.fail(check, "a probe that stalled among beats no longer got fresh frames once it had drained", s.Envelope.story()...)
	case missed == 0:
		w.unproven(check, notFilled)
	default:
		w.passed(check, seenProbes)
		w.probe.ledger.seen(check, seenBeats, int64(missed))
	}
}
