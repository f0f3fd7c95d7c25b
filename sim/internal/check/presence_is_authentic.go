package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

var presenceIsAuthentic = rule{
	says: "Every beat received was sent by a member of that group, is unchanged and comes once; never as an echo, never to a version 1 client.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenBeats], words.Count(e.Seen[seenBeats])+" beats arrived as they were sent", "no beat was delivered")
	},
}

// window remembers which of a sender's newest 32 beats a reader has had.
type window struct{ newest, had uint32 }

// add reports whether the beat is new. One too old for the window is not.
func (w *window) add(number uint32) bool {
	if number > w.newest {
		w.had, w.newest = w.had<<(number-w.newest)|1, number
		return true
	}
	bit := uint32(1) << (w.newest - number)
	fresh := bit != 0 && w.had&bit == 0
	w.had |= bit
	return fresh
}

func (m *Member) strangeBeat(f wire.Live) {
	m.violated(results.PresenceIsAuthentic, 0, "a beat arrived that no member of the group sent in that form",
		step{m.ledger.clock.Now, m, fmt.Sprintf("LIVE of %d bytes for group %s", len(f.CT), f.Group.Short())})
}

// judgeBeat reports whether a beat that a member did send should have arrived here.
func (m *Member) judgeBeat(b *Beat, awaited bool) bool {
	l := m.ledger
	var what string
	switch {
	case m.subs == nil:
		what = "a beat arrived at a device that never subscribed"
	case m.version < wire.PresenceVersion:
		what = "a beat arrived at a version 1 client"
	case b.stray:
		what = "a beat that was sent to another group arrived in this one"
	case b.sender == m && b.number > m.newestBeat-uint64(m.beatsSent):
		what = "a device got its own beat back"
	case !m.heard[b.sender.index].add(uint32(b.number)) && !awaited:
		what = "a beat arrived more often than it was sent"
	}
	if what == "" && !m.unavailable && !l.PresenceOff && len(b.ct) <= wire.MaxBeat {
		l.beatsVerified++
		return b.sender != m // one from its earlier connection is no echo, and no news
	}
	story := []step{{l.clock.Now, m, fmt.Sprintf("LIVE with beat %d of %s", b.number, b.sender.Name())}}
	if b.sentAt >= 0 {
		story = append(story, step{b.sentAt, b.sender, fmt.Sprintf("sends beat %d", b.number)})
	}
	if what != "" {
		m.violated(results.PresenceIsAuthentic, 0, what, story...)
	}
	m.judgeForwarded(story)
	m.judgeSize(b, story)
	return false
}
