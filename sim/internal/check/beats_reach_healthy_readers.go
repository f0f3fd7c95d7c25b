package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/tally"
)

const (
	seenReached = "reached"
	seenMissed  = "missed"
	// A generator this late may be the slow reader itself.
	readersBehind = time.Second
	// BehindAt is the p99 of its own lag at which the generator no longer offers the load that the scenario describes.
	BehindAt = 250 * time.Millisecond
)

var beatsReachHealthyReaders = rule{
	says: "Outside bursts and faults, readers that keep up get 99.9% of their peers' beats.",
	weigh: func(e results.Evidence, m results.Measurements) (results.Verdict, string) {
		missed, due := e.Seen[seenMissed], e.Seen[seenMissed]+e.Seen[seenReached]
		figures := fmt.Sprintf("%s of %s beats due in calm arrived", words.Count(due-missed), words.Count(due))
		switch {
		case missed*1000 <= due:
			return exercised(due, figures, "no beat was due in a calm phase")
		case m.Histograms[results.Lag.In(results.Calm)].Percentile(100) > readersBehind, m.Histograms[results.Lag].Percentile(99) > BehindAt:
			return results.Inconclusive, figures + ", but the generator's readers were not keeping up"
		}
		return results.Fail, "only " + figures
	},
}

// missedBeat counts a beat that will not arrive: one that was shed, or else refused within budget.
func (m *Member) missedBeat(b *Beat, shed bool) {
	l := m.ledger
	if shed {
		l.tally.CountAt(results.BeatsShed, b.sentAt)
	}
	p, timed := phase(b.sender, m, b.due, b.phase)
	if shed && timed && p < tally.Impaired {
		l.tally.CountAt(results.HealthyBeatsShed, b.sentAt)
	}
	if !timed || p != tally.Calm {
		return
	}
	e := results.Evidence{Seen: map[string]int64{seenMissed: 1}}
	e.Witnesses = m.witness(0, fmt.Sprintf("beat %d of %s never arrived; %d other readers had it", b.number, b.sender.Name(), b.reached),
		[]step{{b.sentAt, b.sender, fmt.Sprintf("sends beat %d", b.number)}, {l.clock.Now, m, "has not had it"}})
	l.tally.Add(results.BeatsReachReaders, e)
}
