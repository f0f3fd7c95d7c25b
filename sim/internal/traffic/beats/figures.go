package beats

import (
	"wealdsim/results"
	"wealdsim/sim/internal/tally"
)

// figures are where one kind of claim is counted and timed.
type figures struct {
	sent, delivered, refused *int64
	shed                     results.Counter
	measure                  tally.Measure
}

func newFigures(t *tally.Tally) [2]figures {
	return [2]figures{
		{t.Counter(results.BeatsSent), t.Counter(results.BeatsDelivered), t.Counter(results.BeatsRefused), results.BeatsShed, tally.Beat},
		{t.Counter(results.CursorsSent), t.Counter(results.CursorsDelivered), t.Counter(results.CursorsRefused), results.CursorsShed, tally.Cursor},
	}
}

// of returns the figures of a claim. One that is not known, and so nil, counts as a beat.
func (r *record) of(b *Beat) *figures {
	if b != nil && b.Cursor {
		return &r.figures[1]
	}
	return &r.figures[0]
}
