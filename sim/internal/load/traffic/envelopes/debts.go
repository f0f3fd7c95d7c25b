package envelopes

import (
	"bytes"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// fannedOutWithin is how long after its ack a ciphertext is kept, to compare arrivals with.
const fannedOutWithin = time.Second

// debts tells the ledger that an envelope is owed an ack once it is sent, and a copy for each member once the relay has taken it.
// It also keeps a digest of each group's log, for the audit.
type debts struct {
	*traffic.Workspace
	acks, copies *ledger.Account
	// open holds the envelopes that have no ack, or that some reader lacks.
	open          map[wire.ID]*Envelope
	logs          []log      // by group
	owed          []ackOrder // by group
	subscriptions []subscription
	gaps          map[*subscription]*gaps
	// auditing stops the logs from being sealed any further, and fetching is the audit's present question, if it has one.
	auditing bool
	fetching *fetch
	healing  *healing
	// lookedAt is when an audit last asked for envelopes.
	lookedAt time.Duration
	// newcomers are by device.
	newcomers map[int]*newcomer

	delivered *int64
	arrived   *observe.Topic[Arrived]
	intact    *observe.Topic[Intact]
	tellSent  func(sending)
	tellSeen  func(sighting)
}

func newDebts(w *traffic.Workspace) *debts {
	levels := w.Ledger.Levels
	d := &debts{
		Workspace: w, open: map[wire.ID]*Envelope{}, logs: newLogs(w), owed: make([]ackOrder, w.Groups.Len()),
		acks:      w.Ledger.Account(ledger.Terms{Debt: results.OwedAcks, Measure: results.Ack, Level: levels.Ack, Limit: levels.Worst}),
		copies:    w.Ledger.Account(ledger.Terms{Debt: results.OwedEnvelopes, Measure: results.Delivery, Level: levels.Delivery, Limit: levels.Worst}),
		delivered: w.Tally.Counter(results.EnvelopesDelivered),
		arrived:   observe.TopicOf[Arrived](w.Stream), intact: observe.TopicOf[Intact](w.Stream),
	}
	observe.On(w.Stream, d.received)
	observe.On(w.Stream, func(o Written) { d.open[o.Hash] = o.Envelope })
	observe.On(w.Stream, d.sent)
	observe.On(w.Stream, d.acknowledged)
	observe.On(w.Stream, func(o Refused) {
		if o.ack.Refusal = o.Error; o.Error.Class != wire.ClassRetry {
			w.Tally.Count(results.EnvelopesRefused, 1)
		}
	})
	observe.On(w.Stream, func(o ledger.Missed) {
		if o.Debt() == results.OwedEnvelopes && o.Cause == ledger.Lost {
			w.Tally.Count(results.EnvelopesLost, 1)
		}
	})
	observe.On(w.Stream, func(observe.Tick) { d.sweep() })
	for g, past := range w.Pasts {
		if past.Envelopes() > 0 {
			w.KnowPast(g, past.First(), past.Last, NewSeeded(w.Keys.Groups[g], past.Mix).Items)
		}
	}
	d.followSubscriptions()
	d.followAnswers()
	d.share()
	return d
}

func (d *debts) sent(o Sent) {
	e := o.Envelope
	if e.SentAt != clock.Never {
		d.Tally.Count(results.EnvelopesResent, 1)
		return
	}
	e.SentAt = d.Now()
	e.ack = ledger.Entry{Frame: ack{e}, Sender: e.Sender, Group: e.Group, Due: e.Due, SentAt: e.SentAt}
	if d.acks.OpenFor(&e.ack); e.again {
		e.ack.Allowed = d.Ledger.Levels.Return.D() // All that was written since the backup comes at once.
		return
	}
	d.Tally.Count(results.EnvelopesSent, 1)
	label, _ := presence.ReadLabel(e.ct)
	d.tellSent(sending{label, e.Group, e.Hash, e.SentAt - e.Due, e.size})
}

func (d *debts) acknowledged(o Acknowledged) {
	e := d.open[o.Item.Hash]
	if d.healing.acknowledged(o) {
		return
	}
	if e == nil {
		d.acks.Receive(nil, o.Device, 0)
		if !allows(d.logs, o.Item) {
			observe.Emit(d.Stream, Misnumbered{Device: o.Device, Item: o.Item})
		}
		return
	}
	d.number(e, o.Item.Seq, o.Device)
	if e.Sender != o.Device {
		observe.Emit(d.Stream, observe.Malformed{Device: o.Device, Why: "the ack of another device's envelope", Unasked: true})
		return
	}
	if e.Acked() {
		d.acks.Receive(nil, o.Device, 0)
		return
	}
	d.acks.Receive(&e.ack, e.Sender, 0)
	d.Tally.Count(results.EnvelopesAcked, 1)
	d.Tally.Outcome(e.Due, true)
	d.accept(e, d.Now())
	d.tellSeen(sighting{o.Device, o.Item, true})
}

// accept takes an envelope's first ack, which its author had at that time.
func (d *debts) accept(e *Envelope, at time.Duration) {
	e.AckAt = at
	if e.Debts() > 0 {
		d.owed[e.Group].envelopes = append(d.owed[e.Group].envelopes, e)
	}
	observe.Emit(d.Stream, Accepted{e})
	d.retire(e)
}

// number records the seq that the relay gave an envelope, and checks that each envelope has one seq and each seq one
// envelope. The first call for an envelope opens the debts for its copies, since the relay has then taken it.
func (d *debts) number(e *Envelope, seq uint64, device int) {
	item := wire.Item{Seq: seq, Hash: e.Hash}
	if e.taken {
		if e.Seq != seq && !d.storedAnew(e, seq, device) {
			observe.Emit(d.Stream, Misnumbered{Device: device, Group: e.Group, Item: item, Known: e})
		}
		return
	}
	if free := d.enter(e, seq, device); !free {
		observe.Emit(d.Stream, Misnumbered{Device: device, Group: e.Group, Item: item, Known: e, Taken: true})
	}
	e.Seq, e.taken = seq, true
	owed, spare := d.Ledger.Colleagues(e.Group, e.Sender), members.Set{}
	if d.inDoubt(e) {
		owed, spare = spare, owed
	}
	d.copies.Open(&e.Entry, owed, spare)
}

// inDoubt reports whether an envelope was with the relay when the run crashed its database, and was taken only afterwards. It may have been stored
// without the relay's learning of it, and a resend is never fanned out. So no relay can be held to pushing it, although it must keep it.
func (d *debts) inDoubt(e *Envelope) bool {
	return d.Now()-e.SentAt > policy.FaultLead && slices.ContainsFunc(d.Plan.Scenario.Events, func(crash scenarios.Event) bool {
		at := crash.At.D().Seconds()
		return crash.Do == scenarios.RestartDatabase && d.Tally.Seconds(e.SentAt-policy.FanOut) < at && d.Tally.Seconds(d.Now()) > at
	})
}

func (d *debts) retire(e *Envelope) {
	if e.Acked() && e.Lacking() == 0 {
		delete(d.open, e.Hash)
		e.ct = nil
	}
}

func (d *debts) received(o Received) {
	if d.recalls(o.Reader, o.Frame) {
		return
	}
	f, e := o.Frame, d.open[o.Frame.Hash]
	g, item := d.Keys.GroupIndex(f.Group), wire.Item{Seq: f.Seq, Hash: f.Hash}
	newcomer := d.newcomers[o.Reader]
	paged := newcomer.wants(g, f.Seq)
	if paged && f.Seq <= d.Heads[g] {
		newcomer.take(g, f, nil) // no member sealed an envelope from before the run
		return
	}
	label, _ := presence.ReadLabel(f.CT)
	s := d.subscription(o.Reader, g)
	if s == nil || !d.unchanged(g, e, f, label) {
		strange := Strange{Received: o, Group: g}
		if g >= 0 && label.Holds == presence.ABeat {
			_, strange.Beat = d.Keys.Open(g, f.CT)
		}
		d.copies.Receive(nil, o.Reader, 0)
		observe.Emit(d.Stream, strange)
		return
	}
	audited := d.fetching.takes(o.Reader, g, item)
	former := d.healing.saw(o.Reader, item)
	if e != nil {
		d.number(e, f.Seq, o.Reader)
	} else if former == nil && !allows(d.logs[g:g+1], item) {
		observe.Emit(d.Stream, Misnumbered{Device: o.Reader, Group: g, Item: item})
	}
	d.backfilled(o.Reader, g, s, f.Seq, e)
	switch {
	case audited: // what the audit fetches pays no debt
		d.crowds(o.Reader, len(f.CT))
	case paged:
		newcomer.take(g, f, e)
	case former != nil && former.Lacks(o.Reader):
		d.healing.deliver(former, o.Reader, s, len(f.CT))
	case e != nil && e.Lacks(o.Reader):
		d.deliver(e, o.Reader, s, len(f.CT))
	default:
		d.duplicate(o.Reader, label.Member, s, len(f.CT))
	}
	d.intact.Emit(Intact{Reader: o.Reader, Author: label.Member, Group: g, Item: item})
}

func (d *debts) unchanged(g int, e *Envelope, f wire.Envelope, label presence.Label) bool {
	if f.V != 1 || f.Enc != 1 || f.Epoch != 0 {
		return false
	}
	if e != nil && e.ct != nil {
		return e.Group == g && bytes.Equal(e.ct, f.CT)
	}
	_, sealed := d.Keys.Open(g, f.CT)
	intact := sealed && label.Holds == presence.AnEnvelope && f.Address() == f.Hash
	if intact && e != nil && e.AckAt >= d.Now()-fannedOutWithin {
		e.ct = bytes.Clone(f.CT) // another shard sent it, so keep this first copy to compare later arrivals with
	}
	return intact
}

func (d *debts) deliver(e *Envelope, reader int, s *subscription, size int) {
	*d.delivered++
	if !e.Delivered() {
		d.tellSeen(sighting{Device: reader, Item: wire.Item{Seq: e.Seq, Hash: e.Hash}})
	}
	if s.catchingUp {
		d.fetched(e, reader, s)
		d.Devices[reader].Fetched(size)
	}
	if s.catchingUp && e.SentAt <= s.boundFrom {
		d.copies.Fetch(&e.Entry, reader, size, s.fetchingFrom)
	} else {
		d.copies.Receive(&e.Entry, reader, size)
	}
	if e.AckAt < s.askedAt-policy.FanOut && s.askedAt != clock.Never {
		observe.Emit(d.Stream, observe.Backfilled{Device: reader, Group: e.Group})
	}
	d.arrived.Emit(Arrived{Envelope: e, Reader: reader, Fetched: s.catchingUp, Backlog: e.AckAt < s.askedAt})
	if !s.catchingUp {
		d.fannedOut(e, reader, s)
	}
	d.retire(e)
}

func (d *debts) duplicate(reader, author int, s *subscription, size int) {
	if reader != author {
		d.Tally.Count(results.EnvelopesDuplicated, 1)
	}
	// Backfill brings a device its own envelopes, and may race with fan-out.
	if s.catchingUp {
		d.copies.Fetch(nil, reader, size, s.fetchingFrom)
		return
	}
	d.copies.Receive(nil, reader, size)
	if d.Excuses.Healthy(reader, d.Now()) && !d.Ledger.Probing {
		d.Tally.Odd("Envelopes that were pushed to a device which already had them")
	}
}

// sweep lets go of the ciphertexts that only absent readers still lack, and seals the logs.
func (d *debts) sweep() {
	unnumbered := min(d.Now(), d.Feed.Through())
	for _, e := range d.open {
		if e.AckAt < d.Now()-fannedOutWithin {
			e.ct = nil
		}
		if !e.taken {
			unnumbered = min(unnumbered, e.SentAt)
		}
	}
	for g := range d.logs {
		if !d.auditing && !d.healing.unsealed() {
			d.logs[g].seal(unnumbered)
		}
		d.owed[g].trim()
	}
	d.releaseDropped()
}

// Waiting reports the age of each unacknowledged envelope of a healthy author, in no order.
func (d *debts) Waiting(report func(time.Duration)) {
	for _, e := range d.open {
		if p, recorded := d.Ledger.Phase(e.Sender, e.Sender, e.Due, tally.Calm); recorded && p == tally.Calm && !e.Acked() && d.Layout.Holds(e.Sender) &&
			!d.Devices[e.Sender].Departed() {
			report(d.Now() - e.Due)
		}
	}
}
