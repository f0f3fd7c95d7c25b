package envelopes

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
)

// Missing implements traffic.Module.
func (r *record) Missing() (some, awaited bool) {
	for _, e := range r.open {
		if e.Acked() && r.Now()-e.AckAt < traffic.Patience {
			return true, true
		}
	}
	return len(r.open) > 0, false
}

// undelivered reports whether a reader lacks an acknowledged envelope of that group.
func (r *record) undelivered(g int) bool {
	return slices.ContainsFunc(r.owed[g].envelopes, func(e *Envelope) bool { return e.awaiting.Len() > 0 })
}

func (r *record) ending(o observe.Ending) {
	open := slices.SortedFunc(maps.Values(r.open), func(a, b *Envelope) int {
		return cmp.Or(cmp.Compare(a.Due, b.Due), bytes.Compare(a.Hash[:], b.Hash[:]))
	})
	for _, e := range open {
		// What never came took at least as long as the run waited for it, and if it is not coming, longer than any bound.
		waited := r.Now() - e.Due
		if o.Flushed {
			waited = max(waited, traffic.Sluggish+time.Millisecond)
		}
		if !e.Acked() {
			r.Tally.Count(results.EnvelopesUnacked, 1)
			r.Tally.Outcome(e.Due, false)
			r.time(tally.Ack, e, e.Author, waited)
			continue
		}
		overdue := o.Flushed && e.AckAt <= o.FlushedAt && r.Now()-e.AckAt >= traffic.Patience
		for reader := range e.awaiting.All {
			r.time(tally.Delivery, e, reader, waited)
			s := r.subscription(reader, e.Group)
			lost := overdue && s.boundFrom <= r.Now() && !s.catchingUp
			if lost {
				r.Tally.Count(results.EnvelopesLost, 1)
			}
			observe.Emit(r.Stream, Undelivered{Envelope: e, Reader: reader, Lost: lost})
		}
	}
}

// Waiting reports the age of each unacknowledged envelope of a healthy author, in no order.
func (r *record) Waiting(report func(time.Duration)) {
	for _, e := range r.open {
		if p, timed := r.Phase(e.Author, e.Author, e.Due, e.phase); timed && p != tally.Impaired && !e.Acked() {
			report(r.Now() - e.Due)
		}
	}
}
