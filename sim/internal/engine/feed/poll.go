package feed

import (
	"slices"

	"wealdsim/sim/internal/engine/clock"
)

// This file lets the shards take the last steps of a run together.

// Ballot is a shard's vote. Each bit is a yes-or-no statement about the shard's own devices.
type Ballot uint8

// GoesOn is the bit that Poll clears once any shard has left. Other bits are the caller's to define.
const GoesOn Ballot = 1

type polling struct {
	// Decided, if set, is called when the last ballot that Poll was waiting for has come.
	Decided func()

	own        Ballot
	cast, left bool
}

// Poll returns the statements that hold on every shard. It calls vote once for each round, and must be
// called again until decided is true. Every shard then has the same outcome for that round.
func (f *Feed) Poll(vote func() Ballot) (all Ballot, decided bool) {
	if !f.cast {
		f.own = vote()
		f.tellStatus(status{Ballot: &f.own})
		f.cast = true
	}
	if !f.allHaveVoted() {
		return 0, false
	}
	all, f.cast = f.own, false
	for _, p := range f.peers {
		if len(p.ballots) == 0 {
			all &^= GoesOn
			continue
		}
		all, p.ballots = all&p.ballots[0], p.ballots[1:]
	}
	return all, true
}

func (f *Feed) allHaveVoted() bool {
	return f.complete() && !slices.ContainsFunc(f.peers, func(p *peer) bool { return len(p.ballots) == 0 && p.through != clock.Never })
}
