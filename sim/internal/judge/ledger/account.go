package ledger

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Life is how long a relay goes on owing a frame.
type Life uint8

// The lives.
const (
	// Durable is owed until it comes, on whichever connection.
	Durable Life = iota
	// Answer is owed to one connection.
	Answer
	// Sheddable is owed to one connection, unless that connection's queue is full.
	Sheddable
)

// Terms are those of one kind of debt.
type Terms struct {
	Debt results.Debt
	Life Life
	// Measure, if set, is the latency that each frame adds to.
	Measure results.Measure
	// Level is the time within which 99% must come, and Limit that within which each must. With no Level, it is the Limit.
	Level, Limit scenarios.Duration
	// Unheard, if set, is called before the ledger gives up on a sheddable frame that reached nobody.
	// It is the kind's last chance to set the entry's Refusal and Excuse.
	Unheard func(*Entry)
	// Reached, if set, is called when a frame has reached its first reader.
	Reached func(*Entry)
	// Confined says that a sheddable frame never passes between shards.
	Confined bool
}

// Account is the debts of one kind in one workspace.
type Account struct {
	Terms
	// Timed counts the frames that were held to the Level. Whoever reads it may reset it.
	Timed int

	ledger  *Ledger
	balance *results.Balance
	latency *tally.Latency
	// awaited says that Measure is one of the main latencies, for which each reader's waits are recorded too.
	awaited bool
	// open are the entries on which something may be owed, oldest first. resting are sheddable ones that are owed to nobody, but may still arrive.
	open, resting []*Entry
	// These hold times of sending, by device, for sheddable frames: newestHad of the newest that it has received,
	// and newestHeard of the newest of its own that anyone has received.
	newestHad, newestHeard []time.Duration
}

// Frame is what an entry is for, in its kind's own type.
type Frame interface {
	// String names it within a sentence.
	String() string
	// Story is how it was sent, as a witness tells it.
	Story() []Step
}

// Entry is one frame, and the devices to which it is owed. Its kind fills in the exported fields, and then opens it.
type Entry struct {
	Frame         Frame
	Sender, Group int
	// Due is when the schedule wanted it sent, and SentAt when it first was.
	Due, SentAt time.Duration
	// CT is a sheddable frame's ciphertext, until nothing is owed on it. Number is from its label.
	CT     []byte
	Number uint64
	// Refusal is what its sender was told, if anything. Excuse releases all its debts, if it reaches nobody.
	Refusal wire.Error
	Excuse  results.Excuse
	// Allowed, if set, takes the place of its account's Level and Limit.
	Allowed time.Duration

	account *Account
	// awaiting are the devices to which it is owed. spare are those that have not had it, and may get it all the same.
	awaiting, spare       members.Set
	reachedAt             time.Duration // when the first device had it
	phase                 tally.Phase
	holds                 presence.Content
	reached               bool
	afar                  bool // it was sent on another clock
	forgotten, unlabelled bool
}

// Debt is the kind of debt that the entry holds.
func (e *Entry) Debt() results.Debt { return e.account.Debt }

// Delivered reports whether anyone has had it.
func (e *Entry) Delivered() bool { return e.reached }

// Lacks reports whether a device that may get it has not had it.
func (e *Entry) Lacks(device int) bool { return e.awaiting.Has(device) || e.spare.Has(device) }

// Owed reports whether the relay still owes it to a device.
func (e *Entry) Owed(device int) bool { return e.awaiting.Has(device) }

// Progressed notes that a part of a long answer has come, so that the wait for the rest starts again.
func (e *Entry) Progressed(now time.Duration) { e.reached, e.reachedAt = true, now }

// Debts is how many devices it is still owed to.
func (e *Entry) Debts() int { return e.awaiting.Len() }

// Lacking is how many of the devices that may get it have not had it.
func (e *Entry) Lacking() int { return e.awaiting.Len() + e.spare.Len() }

// Account opens an account.
func (l *Ledger) Account(t Terms) *Account {
	if t.Level == 0 {
		t.Level = t.Limit
	}
	a := &Account{Terms: t, ledger: l, balance: l.tally.Balance(t.Debt)}
	if t.Measure != "" {
		a.latency = l.tally.Latency(t.Measure)
		a.awaited = slices.ContainsFunc(results.MainLatencies(), func(s results.LatencySpec) bool { return s.Measure == t.Measure })
	}
	if t.Life == Sheddable {
		a.newestHad, a.newestHeard = make([]time.Duration, len(l.readers)), make([]time.Duration, len(l.readers))
	}
	l.accounts = append(l.accounts, a)
	return a
}

// Open has the relay owe a frame to some devices. The spare ones may get it too. The entry keeps this shard's part of both sets.
func (a *Account) Open(e *Entry, owed, spare members.Set) {
	if layout := a.ledger.Layout; !layout.Whole() {
		owed.Narrow(layout.Held())
		spare.Narrow(layout.Held())
	}
	for device := range a.ledger.departed.All {
		owed.Remove(device)
		spare.Remove(device)
	}
	e.account, e.awaiting, e.spare, e.phase = a, owed, spare, a.ledger.tally.Phase(e.Due)
	a.balance.Owed += int64(owed.Len())
	a.open = append(a.open, e)
	if a.Life == Sheddable {
		a.ledger.label(e)
	}
}

// OpenFor has the relay owe a frame to its sender alone.
func (a *Account) OpenFor(e *Entry) {
	var sender members.Set
	sender.Add(e.Sender)
	a.Open(e, sender, members.Set{})
}

// Outcome is what an arrival did in the ledger.
type Outcome uint8

// The outcomes.
const (
	Paid     Outcome = iota // it was owed, and came in time
	PaidLate                // it was owed, and came after its level
	Spare                   // it was not owed, or no longer, and the device had not had it
	Unowed                  // the device had had it before, or was never to get it
)

// Owed reports whether the arrival ended a debt.
func (o Outcome) Owed() bool { return o <= PaidLate }

// Receive takes a frame of that size which has come by fan-out, or as an answer. The entry may be nil, if none is known.
func (a *Account) Receive(e *Entry, reader, size int) Outcome {
	return a.ReceiveWithin(e, reader, size, a.Level.D())
}

// ReceiveWithin is Receive for a frame that has a level of its own.
func (a *Account) ReceiveWithin(e *Entry, reader, size int, level time.Duration) Outcome {
	outcome := a.pay(e, reader, level)
	if outcome != Unowed {
		a.ledger.carried(reader, e.SentAt, size, a.Life == Sheddable)
	}
	return outcome
}

// Fetch is Receive for a frame that the reader asked for, at that time.
func (a *Account) Fetch(e *Entry, reader, size int, askedAt time.Duration) Outcome {
	outcome := a.pay(e, reader, a.Level.D())
	a.ledger.Fetched(reader, size, askedAt)
	return outcome
}

func (a *Account) pay(e *Entry, reader int, level time.Duration) Outcome {
	if e == nil {
		a.balance.Unowed++
		return Unowed
	}
	if a.Life == Sheddable && !e.awaiting.Has(reader) && a.kept(e, reader) {
		observe.Emit(a.ledger.Stream, Kept{e, reader})
	}
	if !e.reached {
		if a.Reach(e, a.ledger.clock.Now); a.Life == Sheddable && !a.Confined {
			a.ledger.tellReached(presence.Label{Holds: e.holds, Member: e.Sender, Number: e.Number})
		}
	}
	if a.Life == Sheddable {
		a.newestHad[reader] = max(a.newestHad[reader], e.SentAt)
	}
	if e.awaiting.Remove(reader) {
		return a.time(e, reader, level)
	}
	a.balance.Unowed++
	if e.spare.Remove(reader) {
		return Spare
	}
	return Unowed
}

// kept reports whether a sheddable frame can reach a reader's present connection only if the relay stored it: that connection was
// made when fan-out was over. A frame that has reached nobody may wait in the relay until its deadline.
func (a *Account) kept(e *Entry, reader int) bool {
	connected := a.ledger.readers[reader].connectedAt
	if e.reached {
		return connected > e.reachedAt+policy.FanOut
	}
	return connected > e.SentAt && connected > a.deadline(e, e.Sender)
}

// from is when a debt's time starts: when its frame was due, or when its reader first connected, if that is later.
func (a *Account) from(e *Entry, reader int) time.Duration {
	if e.Sender == reader {
		return e.Due
	}
	return max(e.Due, a.ledger.readers[reader].arrivedAt)
}

// time ends a debt whose frame has come.
func (a *Account) time(e *Entry, reader int, level time.Duration) Outcome {
	l := a.ledger
	took := l.clock.Now - a.from(e, reader)
	p := a.record(e, reader, took)
	a.noteWait(e, reader)
	timed := !l.Probing
	if timed && took > level {
		if by := l.clock.Now - a.within(e, reader, level); by > 0 {
			a.Timed++
			a.balance.Late++
			observe.Emit(l.Stream, Late{e, reader, by, l.clock.Now > a.deadline(e, reader)})
			return PaidLate
		}
	}
	if timed && (p != tally.Impaired || (l.Excuses.Timed(e.Sender, e.Due) && l.Excuses.Timed(reader, e.Due))) {
		a.Timed++
	}
	a.balance.Paid++
	return Paid
}

func (a *Account) record(e *Entry, reader int, took time.Duration) tally.Phase {
	p, recorded := a.ledger.Phase(e.Sender, reader, e.Due, e.phase)
	if recorded && a.latency != nil && !e.afar {
		a.latency.Record(p, took)
	}
	return p
}

// noteWait counts only the time for which the reader has been connected, and no frame that a fault on another device held up.
func (a *Account) noteWait(e *Entry, reader int) {
	if l := a.ledger; a.awaited && !l.Probing && !e.afar && (e.Sender == reader || l.Excuses.Healthy(e.Sender, e.Due)) {
		l.tally.Waited(l.Layout.First+reader, l.clock.Now-max(e.Due, min(l.readers[reader].connectedAt, l.clock.Now)))
	}
}

// deadline is the moment by which a frame must have come, whatever the share of those that were in time.
func (a *Account) deadline(e *Entry, reader int) time.Duration {
	return a.within(e, reader, a.Limit.D())
}

// within is when a frame must have come to meet that level, once all that the run did to its sender and its reader is allowed for.
func (a *Account) within(e *Entry, reader int, level time.Duration) time.Duration {
	allowed := cmp.Or(e.Allowed, level)
	deadline := a.ledger.Excuses.Deadline(e.Sender, reader, e.Due, allowed)
	if from := a.from(e, reader); from > e.Due {
		return max(deadline, a.ledger.Excuses.Deadline(reader, reader, from, allowed))
	}
	return deadline
}

// Break ends a debt whose frame has not come in its promised order. It does nothing if the frame is not owed to that reader.
func (a *Account) Break(e *Entry, reader int, why Cause, also ...Step) {
	a.end(Missed{Entry: e, Reader: reader, Cause: why, Also: also})
}

// Release ends every debt to a reader that matches, for a cause that only the kind knows of.
func (a *Account) Release(reader int, why results.Excuse, matches func(*Entry) bool) {
	for _, e := range a.open {
		if e.awaiting.Has(reader) && matches(e) {
			a.end(Missed{Entry: e, Reader: reader, Cause: Cut, Excuse: why})
		}
	}
}

// Allow lets a reader get each frame that matches and may still be on its way to the relay, without its being owed.
func (a *Account) Allow(reader int, matches func(*Entry) bool) {
	for _, e := range a.open {
		if !e.awaiting.Has(reader) && matches(e) {
			e.spare.Add(reader)
		}
	}
}

func (a *Account) end(m Missed) {
	if !m.awaiting.Remove(m.Reader) {
		return
	}
	m.spare.Add(m.Reader)
	if m.Excuse == "" {
		a.balance.Broken++
		a.noteWait(m.Entry, m.Reader)
	} else {
		a.balance.Released++
		a.ledger.tally.Excuse(m.Excuse)
	}
	observe.Emit(a.ledger.Stream, m)
}
