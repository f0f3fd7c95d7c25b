package calls

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
)

// stream is one speaker as one listener hears it.
type stream struct {
	listener int
	// quickest and last are the least time that a frame has taken, and the time that the newest took.
	quickest, last time.Duration
	// late is how many frames in a row have come too late to be played.
	late int
}

// play takes a frame that was owed to a listener of the population. A jitter buffer plays each frame a fixed
// time after the quickest one could have come, so a frame that takes longer than that is as good as lost.
func (d *debts) play(f *Frame, listener, size int) {
	took, streams := d.Now()-f.Due, &f.From.streams
	i := slices.IndexFunc(*streams, func(s stream) bool { return s.listener == listener })
	if i < 0 {
		i, *streams = len(*streams), append(*streams, stream{listener: listener, quickest: took, last: took})
	} else if d.Excuses.Healthy(f.Sender, f.Due) && d.Excuses.Healthy(listener, f.Due) {
		d.Tally.Time(results.MediaJitter, (took - (*streams)[i].last).Abs())
	}
	s := &(*streams)[i]
	s.quickest, s.last = min(s.quickest, took), took
	playable := s.quickest + d.Plan.Scenario.CallSettings().JitterBuffer.D()
	d.count(results.MediaDelivered)
	if took > playable {
		d.count(results.MediaLate)
	}
	if s.late++; d.media.ReceiveWithin(&f.Entry, listener, size, min(playable, d.media.Level.D())) != ledger.PaidLate {
		s.late = 0
	} else if s.late == VoiceRate {
		observe.Emit(d.Stream, Unplayable{f, listener})
	}
}
