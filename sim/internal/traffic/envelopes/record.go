package envelopes

import (
	"bytes"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// record follows a workspace's envelopes from their authors to their readers. It keeps those in flight, and a digest of the rest.
type record struct {
	*traffic.Workspace
	open          map[wire.ID]*Envelope
	logs          []log      // by group
	owed          []ackOrder // by group
	subscriptions []subscription
	// auditing stops the logs from being sealed any further, and fetching is the audit's present question, if it has one.
	auditing bool
	fetching *fetch

	delivered *int64
	arrived   *observe.Topic[Arrived]
	intact    *observe.Topic[Intact]
}

func newRecord(w *traffic.Workspace) *record {
	r := &record{
		Workspace: w, open: map[wire.ID]*Envelope{}, logs: newLogs(w), owed: make([]ackOrder, w.Groups.Len()),
		delivered: w.Tally.Counter(results.EnvelopesDelivered),
		arrived:   observe.TopicOf[Arrived](w.Stream), intact: observe.TopicOf[Intact](w.Stream),
	}
	observe.On(w.Stream, r.received)
	observe.On(w.Stream, r.written)
	observe.On(w.Stream, r.sent)
	observe.On(w.Stream, r.acknowledged)
	observe.On(w.Stream, func(Refused) { w.Tally.Count(results.EnvelopesRefused, 1) })
	observe.On(w.Stream, func(observe.Tick) { r.sweep() })
	observe.On(w.Stream, r.ending)
	r.followSubscriptions()
	return r
}

func (r *record) written(o Written) {
	e := o.Envelope
	e.phase, e.awaiting = r.Tally.Phase(e.Due), r.Groups.Readers(e.Group).Clone()
	e.awaiting.Remove(e.Author)
	r.open[e.Hash] = e
}

func (r *record) sent(o Sent) {
	if o.SentAt <= r.Now() {
		r.Tally.Count(results.EnvelopesResent, 1)
		return
	}
	o.SentAt = r.Now()
	r.Tally.Count(results.EnvelopesSent, 1)
}

func (r *record) acknowledged(o Acknowledged) {
	e := r.open[o.Item.Hash]
	if e == nil {
		if !allows(r.logs, o.Item) {
			observe.Emit(r.Stream, Misnumbered{Device: o.Device, Item: o.Item})
		}
		return
	}
	r.number(e, o.Item.Seq, o.Device)
	if e.Acked() || e.Author != o.Device {
		return
	}
	e.AckAt = r.Now()
	r.Tally.Count(results.EnvelopesAcked, 1)
	r.Tally.Outcome(e.Due, true)
	r.Excuses.Arrived(e.Author, e.SentAt)
	r.time(tally.Ack, e, e.Author, e.AckAt-e.Due)
	if e.awaiting.Len() > 0 {
		r.owed[e.Group].envelopes = append(r.owed[e.Group].envelopes, e)
	}
	observe.Emit(r.Stream, Accepted{e})
	r.retire(e)
}

// time records a latency, and reports whether it was between two healthy devices of the population.
func (r *record) time(m tally.Measure, e *Envelope, reader int, took time.Duration) (healthy bool) {
	p, timed := r.Phase(e.Author, reader, e.Due, e.phase)
	if timed {
		r.Tally.Record(m, p, took)
	}
	return timed && p < tally.Impaired
}

// number holds the relay to one seq for each envelope, and one envelope for each seq.
func (r *record) number(e *Envelope, seq uint64, device int) {
	item := wire.Item{Seq: seq, Hash: e.Hash}
	if e.Seq != 0 {
		if e.Seq != seq {
			observe.Emit(r.Stream, Misnumbered{Device: device, Group: e.Group, Item: item, Known: e})
		}
		return
	}
	free := r.logs[e.Group].add(item, r.Now())
	if !free {
		observe.Emit(r.Stream, Misnumbered{Device: device, Group: e.Group, Item: item, Known: e, Taken: true})
	}
	e.Seq = seq
}

func (r *record) retire(e *Envelope) {
	if e.Acked() && e.awaiting.Len() == 0 {
		delete(r.open, e.Hash)
		e.ct = nil
	}
}

func (r *record) received(o Received) {
	if r.auditing && r.recalls(o.Reader, o.Frame) {
		return
	}
	f, e := o.Frame, r.open[o.Frame.Hash]
	g, item := r.Keys.GroupIndex(f.Group), wire.Item{Seq: f.Seq, Hash: f.Hash}
	label, _ := presence.ReadLabel(f.CT)
	s := r.subscription(o.Reader, g)
	if s == nil || !r.unchanged(g, e, f, label) {
		strange := Strange{Received: o, Group: g}
		if g >= 0 && label.Holds == presence.ABeat {
			_, strange.Beat = r.Keys.Open(g, f.CT)
		}
		observe.Emit(r.Stream, strange)
		return
	}
	audited := r.fetching.takes(o.Reader, g, item)
	if e != nil {
		r.number(e, f.Seq, o.Reader)
		r.Excuses.Arrived(o.Reader, e.SentAt)
	} else if !allows(r.logs[g:g+1], item) {
		observe.Emit(r.Stream, Misnumbered{Device: o.Reader, Group: g, Item: item})
	}
	switch {
	case e != nil && e.awaiting.Remove(o.Reader):
		r.deliver(e, o.Reader, s, audited)
	case !audited:
		r.duplicate(o.Reader, label.Member, s)
	}
	r.intact.Emit(Intact{Reader: o.Reader, Author: label.Member, Group: g, Item: item})
}

func (r *record) unchanged(g int, e *Envelope, f wire.Envelope, label presence.Label) bool {
	if f.V != 1 || f.Enc != 1 || f.Epoch != 0 {
		return false
	}
	if e != nil && e.ct != nil {
		return e.Group == g && bytes.Equal(e.ct, f.CT)
	}
	_, sealed := r.Keys.Open(g, f.CT)
	return sealed && label.Holds == presence.AnEnvelope && f.Address() == f.Hash
}

func (r *record) deliver(e *Envelope, reader int, s *subscription, audited bool) {
	*r.delivered++
	took := r.Now() - e.Due
	if healthy := r.time(tally.Delivery, e, reader, took); healthy && took > traffic.Sluggish {
		r.Tally.Odd("Envelopes that took over a second to reach a healthy reader")
	}
	fetched := s.catchingUp || audited
	r.arrived.Emit(Arrived{Envelope: e, Reader: reader, Fetched: fetched, Backlog: e.AckAt < s.askedAt})
	if !fetched {
		r.fannedOut(e, reader, s)
	}
	r.retire(e)
}

func (r *record) duplicate(reader, author int, s *subscription) {
	if reader != author {
		r.Tally.Count(results.EnvelopesDuplicated, 1)
	}
	// Backfill brings a device its own envelopes, and may race with fan-out.
	if !s.catchingUp && r.Excuses.Healthy(reader, r.Now()) && r.Role(reader) == traffic.Ordinary {
		r.Tally.Odd("Envelopes that were pushed to a device which already had them")
	}
}

// sweep lets go of what only absent readers still await, and seals the logs.
func (r *record) sweep() {
	unnumbered := r.Now()
	for _, e := range r.open {
		if e.AckAt < r.Now()-time.Second {
			e.ct = nil
		}
		if e.Seq == 0 {
			unnumbered = min(unnumbered, e.SentAt)
		}
	}
	for g := range r.logs {
		if !r.auditing {
			r.logs[g].seal(unnumbered)
		}
		o := &r.owed[g]
		done := slices.IndexFunc(o.envelopes, func(e *Envelope) bool { return e.awaiting.Len() > 0 })
		if done < 0 {
			done = len(o.envelopes)
		}
		o.envelopes, o.dropped = slices.Delete(o.envelopes, 0, done), o.dropped+uint32(done)
	}
}
