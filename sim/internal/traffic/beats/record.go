package beats

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// record follows a workspace's beats from their senders to their readers. It keeps only those in flight.
type record struct {
	*traffic.Workspace
	beats   []*Beat // oldest first
	senders []sender
	readers []reader
	// deaf holds, for each group, the members that the relay is not bound to send beats to just now.
	deaf []members.Set
	// slowest is the longest that a beat has taken to a healthy reader.
	slowest time.Duration

	// figures are those of beats, and then those of cursors.
	figures [2]figures
	arrived *observe.Topic[Arrived]
}

type reader struct {
	// newestSent is when the newest beat that has arrived was sent.
	newestSent time.Duration
	// owed counts the beats that were settled without having reached it. That many may still arrive, on any connection,
	// since a beat can be held up before the relay has chosen its readers.
	owed    int32
	version uint16
}

func newRecord(w *traffic.Workspace) *record {
	r := &record{
		Workspace: w, senders: make([]sender, w.Layout.Size), readers: make([]reader, w.Layout.Size),
		figures: newFigures(w.Tally), arrived: observe.TopicOf[Arrived](w.Stream),
	}
	for g := range w.Groups.Len() {
		r.deaf = append(r.deaf, w.Groups.Readers(g).Clone())
	}
	observe.On(w.Stream, r.received)
	observe.On(w.Stream, r.sent)
	observe.On(w.Stream, r.refused)
	observe.On(w.Stream, r.connected)
	observe.On(w.Stream, r.listening)
	observe.On(w.Stream, r.closed)
	observe.On(w.Stream, r.faultBegan)
	observe.On(w.Stream, func(observe.Tick) { r.sweep() })
	observe.On(w.Stream, r.ending)
	return r
}

func (r *record) connected(o observe.Connected) {
	r.readers[o.Device].version = o.Version
}

func (r *record) listening(o observe.Listening) {
	if r.readers[o.Device].version >= wire.PresenceVersion {
		r.deaf[o.Group].Remove(o.Device)
	}
}

func (r *record) sent(o Sent) {
	b, now := o.Beat, r.Now()
	b.SentAt, b.phase, b.loaded = now, r.Tally.Phase(b.Due), r.Excuses.Loads(now)
	if !b.Stray && len(b.CT) <= wire.MaxBeat {
		r.address(b)
	}
	r.beats = append(r.beats, b)
	r.senders[b.Sender].add(b)
	*r.of(b).sent++
}

// address works out who is due to get a beat. A member that the relay has put out is due to get it all the same.
// One that has never connected is not, since that alone leaves the run inconclusive.
func (r *record) address(b *Beat) {
	b.awaiting = r.Groups.Readers(b.Group).Clone()
	b.awaiting.Remove(b.Sender)
	for member := range r.deaf[b.Group].All {
		switch version := r.readers[member].version; {
		case member == b.Sender:
		case version != 0 && version < wire.PresenceVersion:
			b.awaiting.Remove(member)
		case version == 0, r.Excuses.Hindered(member, b.SentAt, b.SentAt) != excuse.None:
			b.awaiting.Remove(member)
			b.spare.Add(member)
		}
	}
}

// identify returns the beat that a frame holds, or nil if no member of the group sent it in that form.
func (r *record) identify(f wire.Live) *Beat {
	label, ok := presence.ReadLabel(f.CT)
	g := r.Keys.GroupIndex(f.Group)
	if !ok || label.Holds != presence.ABeat || label.Member >= len(r.senders) || g < 0 || f.Epoch != 0 {
		return nil
	}
	unsettled := r.senders[label.Member].unsettled
	i, found := slices.BinarySearchFunc(unsettled, label.Number, func(b *Beat, n uint64) int { return cmp.Compare(b.Number, n) })
	if found && unsettled[i].Group == g && bytes.Equal(unsettled[i].CT, f.CT) {
		return unsettled[i]
	}
	if _, sealed := r.Keys.Open(g, f.CT); !sealed {
		return nil
	}
	return &Beat{Sender: label.Member, Group: g, Number: label.Number, CT: f.CT, SentAt: -1, settled: true}
}

func (r *record) received(o Received) {
	b := r.identify(o.Frame)
	*r.of(b).delivered++
	if b == nil {
		observe.Emit(r.Stream, Strange(o))
		return
	}
	a, to := Arrived{Beat: b, Reader: o.Reader, Awaited: b.awaiting.Remove(o.Reader)}, &r.readers[o.Reader]
	switch {
	case a.Awaited:
		r.time(&a)
	case o.Reader == b.Sender:
		a.Echo = b.Number > r.senders[b.Sender].beforeConnection
	case b.settled && to.owed > 0 && r.senders[b.Sender].lacking.Has(int(b.Number)):
		to.owed--
	default:
		a.Again = !b.spare.Remove(o.Reader)
	}
	if !b.settled {
		to.newestSent = max(to.newestSent, b.SentAt)
		r.Excuses.Arrived(o.Reader, b.SentAt)
		b.reached++
		if b.reached == 1 {
			b.reachedAt = r.Now()
			r.passed(b)
		}
	}
	r.arrived.Emit(a)
}

// time records the latency of a beat that was due.
func (r *record) time(a *Arrived) {
	p, timed := r.Phase(a.Sender, a.Reader, a.Due, a.phase)
	took := r.Now() - a.Due
	if timed {
		r.Tally.Record(r.of(a.Beat).measure, p, took)
	}
	if !timed || p >= tally.Impaired {
		return
	}
	a.Clear, r.slowest = !a.loaded, max(r.slowest, took)
	if took > traffic.Sluggish {
		r.Tally.Odd("Beats that took over a second to reach a healthy reader")
	}
}
