package check

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

const (
	seenNotices = "notices"
	tellWithin  = 25 * time.Second
)

var downgradeIsTold = rule{
	says:   "A reader that missed an envelope is told before any later frame of that group, and † within 25 s of having drained.",
	strict: true,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenNotices],
			fmt.Sprintf("notices that came in time: %s", words.Count(e.Seen[seenNotices])), "no probe missed an envelope")
	},
}

// matched notes a notice that a missed envelope accounts for.
func (m *Member) matched(g int) {
	m.ledger.seen(results.DowngradeIsTold, seenNotices, 1)
	m.judgeBystander(g, []step{{m.subs[g].toldAt, m, "downgrade notice"}})
}

// judgeTelling decides whether a notice has come in time.
func (m *Member) judgeTelling(g int) {
	s, now := &m.subs[g], m.ledger.clock.Now
	notice := step{now, m, "downgrade notice"}
	if s.trouble != nil && len(s.holes) > 0 {
		h := s.holes[0]
		m.violated(results.DowngradeIsTold, g, "the notice for "+h.missed.String()+" came only after a later frame", append(h.story(m), notice)...)
		s.holes = nil
		return
	}
	i := slices.IndexFunc(s.owed, func(e *Envelope) bool { return e.Awaits(m) })
	if i < 0 || m.impairments > 0 {
		return
	}
	missed := s.owed[i]
	if drained := m.drainedSince(missed); now-drained > tellWithin {
		what := fmt.Sprintf("† the reader had drained for %.0f s before it was told that it had missed %s", (now - drained).Seconds(), missed)
		m.violated(results.DowngradeIsTold, g, what, append(missed.story(), step{drained, m, "has read everything queued"}, notice)...)
	}
}

func (m *Member) drainedSince(missed *Envelope) time.Duration {
	return max(m.healedAt, m.lastFrameAt, missed.ackAt)
}

// judgeUntold fails a lost envelope whose notice was overdue when the run ended.
func (m *Member) judgeUntold(missed *Envelope) {
	drained := m.drainedSince(missed)
	if m.impairments == 0 && m.ledger.clock.Now-drained > tellWithin && slices.Contains(m.subs[missed.group].owed, missed) {
		m.violated(results.DowngradeIsTold, missed.group, "† the reader drained, and was never told that it had missed "+missed.String(),
			append(missed.story(), step{drained, m, "has read everything queued"})...)
	}
}

// JudgeEnvelopeStall ends a trial in which envelopes flooded a stalled probe. The ledger has judged each notice already.
func (w *Watch) JudgeEnvelopeStall() {
	switch {
	case w.void(results.DowngradeIsTold):
	case w.Notices > 0:
		w.passed(results.SlowIsIsolated, seenProbes)
	case w.Cut:
		w.passed(results.SlowIsIsolated, seenProbes)
		w.unproven(results.DowngradeIsTold, "the relay disconnected the probe instead")
	default:
		w.unproven(results.DowngradeIsTold, notFilled)
	}
}
