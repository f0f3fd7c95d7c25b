package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

const seenRosters = "rosters"

var unavailableIsNotOffline = rule{
	says: "With presence off, and at version 1, no beat travels, envelopes flow, and rosters say unavailable rather than offline.",
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(min(e.Seen[seenRosters], e.Seen[seenDeliveries]),
			fmt.Sprintf("%s rosters said unavailable while %s envelopes reached them", words.Count(e.Seen[seenRosters]), words.Count(e.Seen[seenDeliveries])),
			"no device was without presence while envelopes reached it")
	},
}

// judgeForwarded fails a beat that arrived where presence is unavailable.
func (m *Member) judgeForwarded(story []step) {
	switch {
	case m.version < wire.PresenceVersion:
		m.violated(results.UnavailableIsApart, 0, "a beat was forwarded to a version 1 client", story...)
	case m.unavailable || m.ledger.PresenceOff:
		m.violated(results.UnavailableIsApart, 0, "a beat was forwarded although presence is off", story...)
	}
}

// judgeRefusedAll fails a connection whose beats vanished without a word while
// presence was off. Its device cannot know, and shows everyone as offline.
func (m *Member) judgeRefusedAll() {
	if (m.unavailable || m.ledger.PresenceOff) && m.refusedAsOff < m.beatsSent {
		what := fmt.Sprintf("presence is off, and the relay said so for only %d of this connection's %d beats", m.refusedAsOff, m.beatsSent)
		m.violated(results.UnavailableIsApart, 0, what, step{m.openedAt, m, "connects"}, step{m.ledger.clock.Now, m, "has had every answer"})
	}
}

// Shows reports how the member's roster shows a colleague at the end of the run.
func (m *Member) Shows(colleague presence.Status) {
	switch {
	case !m.open || (m.version >= wire.PresenceVersion && m.refusedAsOff == 0):
	case colleague == presence.Unavailable:
		m.ledger.seen(results.UnavailableIsApart, seenRosters, 1)
	default:
		m.violated(results.UnavailableIsApart, 0, "a roster without presence does not say unavailable", step{m.openedAt, m, "connects"})
	}
}
