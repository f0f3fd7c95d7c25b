package envelopes

import (
	"sort"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// This file holds each device's backfill and reconciliation to what is known to be stored, before a later answer can make up for them.

// PassedOver says that the backfill of a connection's first SUB has brought an envelope, but not the one with the lower seq Missing.
type PassedOver struct {
	*Envelope
	Reader  int
	Missing uint64
}

// FalselySettled says that a reconciliation has settled, although the reader lacks the envelope with seq Missing, which was stored before it began.
type FalselySettled struct {
	Reader, Group int
	Missing       uint64
}

// firstStored returns the lowest seq from lower up to upper, exclusive, that an envelope of the group is known to have.
func (d *debts) firstStored(g int, lower, upper uint64) (seq uint64, some bool) {
	l := &d.logs[g]
	if spared := l.ordered.anchors.Between(lower, max(lower, upper)); len(spared) > 0 {
		return spared[0].Seq, true
	}
	lower = max(lower, l.ordered.barrier)
	if seq = max(lower, d.Pasts[g].First()); seq < upper && d.seeded(g, seq) {
		return seq, true
	}
	for i := sort.Search(len(l.chunks), func(i int) bool { return l.chunks[i].upper > lower }); i < len(l.chunks); i++ {
		from := l.start()
		if i > 0 {
			from = l.chunks[i-1].upper
		}
		if seq = max(lower, from); seq >= upper {
			return 0, false
		}
		if l.chunks[i].upper-from == uint64(l.chunks[i].size) { // a chunk with gaps does not say where they are
			return seq, true
		}
	}
	if i := l.recent.Index(lower); i < len(l.recent) && l.recent[i].Seq < upper {
		return l.recent[i].Seq, true
	}
	return 0, false
}

func (d *debts) followAnswers() {
	observe.On(d.Stream, func(o observe.Asking) {
		if s := d.subscription(o.Device, o.Group); s != nil && o.Lists {
			s.backfillAt = 0 // what a RECON pushes comes in no order
		}
	})
	observe.On(d.Stream, func(o observe.CatchingUp) { d.subscription(o.Device, o.Group).storedTo = d.logs[o.Group].end() })
	observe.On(d.Stream, d.reconciled)
}

// backfilled follows a backfill through a push with that seq. Fan-out may bring newer envelopes meanwhile, so only one
// that was acknowledged well before the SUB shows that the backfill has come so far. e is nil if every reader has it.
func (d *debts) backfilled(reader, g int, s *subscription, seq uint64, e *Envelope) {
	if s.backfillAt == 0 || seq < s.backfillAt {
		return
	}
	switch missing, some := d.firstStored(g, s.backfillAt, seq); {
	case !some:
		s.backfillAt = seq + 1
	case e != nil && e.AckAt < s.askedAt-policy.FanOut:
		s.backfillAt = 0
		observe.Emit(d.Stream, PassedOver{e, reader, missing})
	}
}

// reconciled looks for a stored envelope in the gaps between those that the reader holds, as far back as a relay reconciles.
func (d *debts) reconciled(o observe.Reconciled) {
	s, end := d.subscription(o.Device, o.Group), d.logs[o.Group].end()
	lower := max(o.From, end-min(end, wire.ReconWindow-windowMargin))
	s.backfillAt = 0
	for i := 0; lower < s.storedTo; i++ {
		upper := s.storedTo
		if i < len(o.Held) {
			upper = min(upper, o.Held[i].Seq)
		}
		if lower < upper {
			if missing, some := d.firstStored(o.Group, lower, upper); some {
				observe.Emit(d.Stream, FalselySettled{o.Device, o.Group, missing})
				return
			}
		}
		lower = max(lower, upper+1)
	}
}
