package beats

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// debts tells the ledger that a beat is owed to each member who listens in its group, and recognises it when it comes.
type debts struct {
	*traffic.Workspace
	beats, cursors claims
	senders        []sender
	arrived        *observe.Topic[Arrived]
}

// claims is where one kind of claim is owed and counted.
type claims struct {
	*ledger.Account
	sent, delivered, refused *int64
	shed                     results.Counter
}

func newDebts(w *traffic.Workspace) *debts {
	d := &debts{Workspace: w, senders: make([]sender, w.Layout.Size), arrived: observe.TopicOf[Arrived](w.Stream)}
	open := func(debt results.Debt, measure results.Measure, sent, delivered, refused, shed results.Counter) claims {
		terms := ledger.Terms{Debt: debt, Life: ledger.Sheddable, Measure: measure, Limit: w.Ledger.Levels.Beat, Unheard: d.unheard, Reached: d.passed}
		return claims{w.Ledger.Account(terms), w.Tally.Counter(sent), w.Tally.Counter(delivered), w.Tally.Counter(refused), shed}
	}
	d.beats = open(results.OwedBeats, results.Beat, results.BeatsSent, results.BeatsDelivered, results.BeatsRefused, results.BeatsShed)
	d.cursors = open(results.OwedCursors, results.Cursor, results.CursorsSent, results.CursorsDelivered, results.CursorsRefused, results.CursorsShed)
	observe.On(w.Stream, d.received)
	observe.On(w.Stream, d.sent)
	observe.On(w.Stream, d.refused)
	observe.On(w.Stream, func(o observe.Closed) { d.disconnect(&d.senders[o.Device]) })
	observe.On(w.Stream, d.countShed)
	d.share()
	return d
}

// of returns where a claim belongs. One that is not known, and so nil, counts as a beat.
func (d *debts) of(b *Beat) *claims {
	if b != nil && b.Cursor {
		return &d.cursors
	}
	return &d.beats
}

func (d *debts) sent(o Sent) {
	o.SentAt = d.Now()
	d.open(o.Beat)
	*d.of(o.Beat).sent++
}

func (d *debts) open(b *Beat) {
	b.Frame, b.Size = b, len(b.CT)
	var owed, spare members.Set
	if !b.Stray && b.Size <= wire.MaxBeat {
		owed, spare = d.Ledger.Audience(&b.Entry, wire.PresenceVersion)
	}
	if d.Excuses.PresenceOff {
		b.Excuse = results.PresenceOff
	}
	d.of(b).Open(&b.Entry, owed, spare)
	d.senders[b.Sender].add(b)
}

func (d *debts) received(o Received) {
	g := d.Keys.GroupIndex(o.Frame.Group)
	e, label, authentic := d.Ledger.Identify(presence.ABeat, g, o.Frame.CT)
	a := Arrived{Reader: o.Reader, CT: o.Frame.CT}
	if e != nil {
		a.Beat = e.Frame.(*Beat)
	}
	claims := d.of(a.Beat)
	*claims.delivered++
	if !authentic || o.Frame.Epoch != 0 {
		claims.Receive(nil, o.Reader, 0)
		observe.Emit(d.Stream, Strange(o))
		return
	}
	outcome := claims.Receive(e, o.Reader, len(a.CT))
	if e == nil {
		a.Beat = &Beat{Entry: ledger.Entry{Sender: label.Member, Group: g, Number: label.Number, SentAt: -1}, Size: len(a.CT)}
	}
	switch a.Awaited = outcome.Owed(); {
	case o.Reader == a.Sender:
		a.Echo = a.Number > d.senders[a.Sender].beforeConnection
	case outcome == ledger.Unowed:
		a.Again = true
	}
	d.arrived.Emit(a)
}

// countShed counts a beat or a cursor as shed if the relay took it and did not send it to a reader that was listening.
func (d *debts) countShed(o ledger.Missed) {
	b, mine := o.Frame.(*Beat)
	if !mine || o.Cause != ledger.Lost || !d.Ledger.Listening(o.Reader, o.Group) {
		return
	}
	if !b.Delivered() && (b.Refused() || b.Excuse != excuse.None) {
		return
	}
	d.Tally.CountAt(d.of(b).shed, b.SentAt)
	if !b.Cursor && !d.Ledger.Probing && d.Excuses.Hindered(o.Reader, b.SentAt, b.SentAt) != results.InjectedFault {
		d.Tally.CountAt(results.HealthyBeatsShed, b.SentAt)
	}
}
