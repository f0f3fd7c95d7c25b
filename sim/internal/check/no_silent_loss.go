package check

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

const (
	seenAudited = "audited"
	// maxHoles bounds what is kept for one subscription. The first is enough to fail the check.
	maxHoles = 64
)

var noSilentLoss = rule{
	says: "Every acknowledged envelope reaches every subscriber, intact and under one seq, and is still stored at the end.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(min(e.Seen[seenDeliveries], e.Seen[seenAudited]),
			fmt.Sprintf("%s deliveries, and %s envelopes found stored", words.Count(e.Seen[seenDeliveries]), words.Count(e.Seen[seenAudited])),
			"no envelope was acknowledged, delivered and audited")
	},
}

// hole is an acknowledged envelope that a later frame overtook.
type hole struct {
	missed            *Envelope
	sender            *Member
	later             string
	sentAt, arrivedAt time.Duration
}

func (h hole) story(reader *Member) []step {
	return append(h.missed.story(), step{h.sentAt, h.sender, "sends " + h.later}, step{h.arrivedAt, reader, "gets that, but not the envelope"})
}

func (m *Member) foundHole(g int, h hole) {
	if t := m.subs[g].troubled(); len(t.holes) < maxHoles {
		t.holes = append(t.holes, h)
	}
}

// forgiveHole drops the hole of an envelope that fan-out did bring, only out of order.
func (m *Member) forgiveHole(e *Envelope) {
	if t := m.subs[e.group].trouble; t != nil {
		t.holes = slices.DeleteFunc(t.holes, func(h hole) bool { return h.missed == e })
	}
}

// judgeHoles fails the holes that no notice followed, even if catch-up filled them.
func (m *Member) judgeHoles(g int) {
	t := m.subs[g].trouble
	if t == nil {
		return
	}
	for _, h := range t.holes {
		m.violated(results.NoSilentLoss, g, h.missed.String()+" was passed over, and no notice ever came", h.story(m)...)
		m.violated(results.DowngradeIsTold, g, "the reader missed "+h.missed.String()+" and was never told", h.story(m)...)
		m.judgeBystander(g, h.story(m))
	}
	t.holes = nil
}

func (m *Member) judgeUndelivered(e *Envelope, flushed bool) {
	if s := &m.subs[e.group]; !flushed || !m.open || s.catchingUp {
		m.ledger.doubt(results.NoSilentLoss, "some acknowledged envelopes were still on their way when the run ended")
		return
	}
	m.ledger.tally.Count(results.EnvelopesLost, 1)
	m.violated(results.NoSilentLoss, e.group, e.String()+" was acknowledged and never reached this reader", e.story()...)
	m.judgeUntold(e)
	m.judgeBystander(e.group, e.story())
}

// numbered holds the relay to one seq for each envelope, and one envelope for each seq.
func (m *Member) numbered(e *Envelope, seq uint64) {
	l := m.ledger
	var what string
	switch {
	case e.seq == seq && seq != 0:
		return
	case e.seq != 0:
		what = fmt.Sprintf("%s came again as seq %d", e, seq)
	case !l.logs[e.group].add(wire.Item{Seq: seq, Hash: e.hash}, l.clock.Now):
		what = fmt.Sprintf("%s was given seq %d, which is not free", e, seq)
		e.seq = seq
	default:
		e.seq = seq
		return
	}
	m.violated(results.NoSilentLoss, e.group, what, append(e.story(), step{l.clock.Now, m, fmt.Sprintf("sees it as seq %d", seq)})...)
}

// renumbered fails an envelope that everyone already has, under another seq.
func (m *Member) renumbered(g int, item wire.Item, frame string) {
	what := fmt.Sprintf("envelope %s came again under another seq, %d", item.Hash.Short(), item.Seq)
	m.violated(results.NoSilentLoss, g, what, step{m.ledger.clock.Now, m, frame})
}

func (m *Member) strangeEnvelope(g int, w wire.Envelope, label presence.Label) {
	l := m.ledger
	pushed := step{l.clock.Now, m, fmt.Sprintf("PUSH of %s as seq %d in group %s", w.Hash.Short(), w.Seq, w.Group.Short())}
	if g >= 0 && !label.Envelope {
		if _, sealed := l.keys.Open(g, w.CT); sealed {
			m.violated(results.BeatsLeaveNoTrace, g, "a beat came back as a stored envelope", pushed)
			return
		}
	}
	m.violated(results.NoSilentLoss, max(g, 0), "an envelope arrived altered, or at a device that is not subscribed to its group", pushed)
}

// Audit returns the RECON message that asks whether the relay stores what it acknowledged, or nil if there is nothing to ask.
func (l *Ledger) Audit(g int) []wire.Range {
	if l.logs[g].size() == 0 {
		return nil
	}
	return l.logs[g].describe()
}

// Audited takes the relay's answer to Audit, or nil if none came.
func (m *Member) Audited(g int, answer []wire.Range) {
	l, log := m.ledger, &m.ledger.logs[g]
	if answer == nil {
		l.doubt(results.NoSilentLoss, "the relay did not answer the final audit")
		return
	}
	if wire.Settled(answer) {
		m.violated(results.NoSilentLoss, g, "reconciliation agreed to a wrong fingerprint, so catch-up cannot be trusted", step{l.clock.Now, m, "RECON answer to the final audit"})
		return
	}
	answer = slices.DeleteFunc(answer, func(r wire.Range) bool { return r.Upper > log.audited })
	if wire.Settled(answer) {
		l.seen(results.NoSilentLoss, seenAudited, int64(log.size()))
		return
	}
	differs := slices.IndexFunc(answer, func(r wire.Range) bool { return r.Mode != wire.Skip })
	lower := log.from
	if differs > 0 {
		lower = answer[differs-1].Upper
	}
	what := fmt.Sprintf("what the relay stores from seq %d on is not what it acknowledged", lower)
	if _, _, lacks := wire.ClientAnswer(log.recent, answer); len(lacks) > 0 {
		what = fmt.Sprintf("envelope %s was acknowledged and is not stored", lacks[0].Short())
	} else if l.unnumbered(g) {
		l.doubt(results.NoSilentLoss, "the final audit differs, which an envelope that was never acknowledged could explain")
		return
	}
	m.violated(results.NoSilentLoss, g, what, step{l.clock.Now, m, "RECON answer to the final audit"})
}

func (l *Ledger) unnumbered(g int) bool {
	for _, e := range l.envelopes {
		if e.group == g && e.seq == 0 {
			return true
		}
	}
	return false
}
