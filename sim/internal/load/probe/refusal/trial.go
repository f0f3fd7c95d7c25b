package refusal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// patience is the longest that a trial waits for one answer.
	patience = 15 * time.Second
	// retryEvery is how often a trial asks again for a connection, or for a place among the relay's calls.
	retryEvery = 250 * time.Millisecond
	// longestStory is how many steps a witness shows.
	longestStory = 40
	// farSeq is past the end of any log, so a SUB from there has no backfill.
	farSeq = 1 << 40
)

var (
	nothingToCompare = wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})
	errNoAnswer      = errors.New("the relay did not answer in time")
)

// member is a key, and the workspace that it claims to be in.
type member struct {
	*presence.Keyring
	key *presence.Key
}

// trial is one attempt at a cell. Most of its methods add steps to its script, and do nothing until that runs.
type trial struct {
	*Table
	*clock.Script
	Outcome
	// me is the member who sends.
	me member
	// listener is a rightful member of the group heardIn, whose head was heardFrom at first. It is nil unless the cell asks for one.
	listener  *line
	heardIn   wire.ID
	heardFrom uint64
	lines     []*line
	callID    wire.CallID
	// namedFirst are groups that the sender's CONNECT names ahead of its own, and session is an upload in parts that the trial has begun.
	namedFirst []wire.ID
	session    []byte

	// Each payload begins with the trial's mark and a number, by which the listener knows whose it is.
	mark     [12]byte
	payloads []payload
	claimed  int
	auditing bool
	// nth numbers the attempts at a cell from 0, and retries counts those in which its wrong frame was answered with a retry.
	nth, retries int
	// spent says that the trial has used up a budget of its key's, and so cannot be made again.
	spent bool
	// cancel ends the newest request by HTTP, and done is nil once the trial is over.
	cancel, done func()
}

type payload struct {
	of   *Exchange
	seen bool
}

// payload returns bytes that no other frame has. They belong to the next exchange that is added or sent.
func (t *trial) payload(size int) []byte {
	b := make([]byte, max(size, len(t.mark)+4))
	binary.BigEndian.PutUint32(b[copy(b, t.mark[:]):], uint32(len(t.payloads)))
	t.payloads = append(t.payloads, payload{})
	return b
}

func (t *trial) claim(x *Exchange) {
	for ; t.claimed < len(t.payloads); t.claimed++ {
		t.payloads[t.claimed].of = x
	}
}

// overhear counts a frame that the listener got, if it holds one of the trial's payloads.
func (t *trial) overhear(frame []byte) {
	_, rest, marked := bytes.Cut(frame, t.mark[:])
	if !marked || len(rest) < 4 || int(binary.BigEndian.Uint32(rest)) >= t.claimed {
		return
	}
	p := &t.payloads[binary.BigEndian.Uint32(rest)]
	if p.seen {
		return
	}
	if p.seen = true; t.auditing {
		p.of.Stored++
	} else {
		p.of.PassedOn++
	}
	if p.of.Stored+p.of.PassedOn == 1 {
		t.tell(t.listener, "gets it as "+nameOf(tagOf(frame)))
	}
	t.Wake()
}

func (t *trial) randomID() (id wire.ID) {
	for i := 0; i < len(id); i += 8 {
		binary.BigEndian.PutUint64(id[i:], t.Rand.Uint64())
	}
	// The run's secret goes in, since a relay may still hold what an earlier run with the same seed made.
	return wire.EntryHash(id, t.Keys.Root.Public())
}

func (t *trial) tell(l *line, what string) {
	if t.done != nil && len(t.Story) < longestStory {
		t.Story = append(t.Story, traffic.Step{At: t.Now(), Device: l.role, What: what})
	}
}

// spoil ends a trial that can prove nothing more.
func (t *trial) spoil(why string) {
	if t.done != nil {
		t.Spoiled = why
		t.end()
	}
}

// skip ends a trial that has found that the run's settings rule its cell out.
func (t *trial) skip(why string) {
	if t.done != nil {
		t.Cell.Skipped, t.Cell.Detail = true, why
		t.end()
	}
}

func (t *trial) end() {
	if done := t.done; done != nil {
		t.done = nil
		t.Stop()
		t.Clock.After(0, func() {
			for _, l := range t.lines {
				l.hangUp()
			}
			t.cancel()
			done()
		})
	}
}

// heed ends a trial whose line has had a refusal that is beside its point.
func (t *trial) heed(l *line, e wire.Error) {
	x, relay := l.exchange, t.Plan.Scenario.Relay
	switch atOnce := t.Now()-l.askedAt < policy.DeadlineGrace; {
	case e.Class == wire.ClassRetry:
		// A relay that lets the device in each time, and each time answers a wrong frame at once with a retry, means that as its answer.
		if len(x.Refusals) > 0 && t.Budget == nil && atOnce {
			t.retries++
		}
		if t.retries < attempts {
			t.spoil("the relay asked for a retry meanwhile")
		}
	case slices.ContainsFunc(x.Refusals, e.Is):
	case e.Is(wire.Unsupported) && l.admitted && t.Cell.Request == live.name:
		t.spoil("presence is off; if that is meant, say `relay: {presence: off}`")
	case e.Is(wire.Unsupported) && l.admitted && (t.Cell.Request == call.name || t.Cell.Request == media.name):
		t.spoil("the relay carries no calls; if that is meant, say `relay: {calls: off}`, or set WEALD_RELAY_CALLS=off")
	case e.Is(wire.NotAdmitted) && !l.admitted && l.role == plan.Subject && t.namedFirst != nil && t.Cell.Request != "AUTH":
		t.skip("the relay turns such a device away, which auth/other-workspace-first judges")
	case !e.Is(wire.RateLimited):
	case !l.admitted && len(x.Errors) == 1 && t.Deadline == nil && atOnce:
		t.spoil("the relay's deadline for the handshake passed first")
	case e.Limit() == 0 || t.Budget != nil || !t.mayHaveSpent(e.Limit()):
	case e.Limit() == int(relay.EnvelopesPerMinute) || e.Limit() == int(relay.BytesPerMinute):
		t.skip("the scenario's budget for envelopes is too small for it")
	default:
		t.spoil("the relay's budget for envelopes is too small for the table")
	}
}

// wait adds a step that lasts until done says so, or for that long.
func (t *trial) wait(limit time.Duration, done func() bool) {
	t.Within(limit, func() bool {
		if t.Halted {
			t.spoil("the run was stopped")
		}
		return t.done == nil || done()
	})
}

func (t *trial) sleepUntil(at func() time.Duration) {
	t.wait(clock.Never, func() bool { return t.Now() >= at() })
}

// dial adds the steps that open a connection. A relay that is at its cap is asked again.
func (t *trial) dial(role int, who member) *line {
	l := &line{trial: t, who: who, role: role, exchange: &Exchange{}}
	l.link, t.lines = t.Transport(l), append(t.lines, l)
	dial := func() {
		l.trouble, l.dialedAt = nil, t.Now()
		l.link.Dial()
	}
	t.Do(dial)
	t.wait(patience, func() bool {
		if !l.open && l.trouble != nil && t.Now()-l.dialedAt >= retryEvery {
			dial()
		}
		return l.open
	})
	t.Do(func() {
		if !l.open {
			t.spoil(fmt.Sprintf("no connection could be made: %v", cmp.Or(l.trouble, errNoAnswer)))
		}
	})
	return l
}

// connect is a CONNECT that names those groups. With none, it names the ones of the line's own workspace that a trial may use.
func (t *trial) connect(l *line, named ...wire.ID) []byte {
	if named == nil {
		named = l.who.Groups
	}
	if l.role == plan.Subject {
		named = slices.Concat(t.namedFirst, named)
	}
	return wire.Encode(wire.Connect{Version: t.version, Groups: named, Clock: t.Clock.Millis()})
}

func (t *trial) auth(l *line) []byte {
	return wire.Encode(wire.Auth{Key: l.who.key.Public(), Signature: t.Keys.Signer.Sign(l.who.key, l.challenge)})
}

// greet adds the steps that take a new connection as far as the challenge.
func (t *trial) greet(role int, who member, named ...wire.ID) *line {
	l := t.dial(role, who)
	t.prepare(l, "CONNECT", answered(wire.AuthChallenge{}), just(t.connect(l, named...)))
	return l
}

// signIn adds the steps that make an authenticated connection.
func (t *trial) signIn(role int, who member, named ...wire.ID) *line {
	l := t.greet(role, who, named...)
	t.prepare(l, "AUTH", answered(wire.AuthAck{}), func() [][]byte { return [][]byte{t.auth(l)} })
	return l
}

// sender adds the steps that sign in the member whose frames the cell is about.
func (t *trial) sender() *line { return t.signIn(plan.Subject, t.me) }

// listen adds the steps in which a rightful member subscribes to a group, and from then on looks out for the trial's payloads.
func (t *trial) listen(who member, group wire.ID) {
	l := t.signIn(plan.Bystander, who)
	from := uint64(1)
	if g := t.Keys.GroupIndex(group); g >= 0 {
		from += t.Heads[g]
	}
	t.prepare(l, "SUB", answered(wire.SubAck{}), just(wire.Encode(wire.Sub{Group: group, From: from})))
	t.Do(func() { t.heardFrom = max(l.newest, 1) })
	t.listener, t.heardIn = l, group
}

// audit adds the steps in which the listener reads all that was queued for it, and then asks for what has been stored meanwhile.
func (t *trial) audit() {
	l := t.listener
	if l == nil {
		return
	}
	t.flush(l)
	t.Do(func() { t.auditing = true })
	t.prepare(l, "SUB, to see what was stored", answered(wire.SubAck{}), func() [][]byte {
		return [][]byte{wire.Encode(wire.Sub{Group: t.heardIn, From: t.heardFrom})}
	})
}

// flush adds the steps that wait until a line has had all that the relay had queued for it.
func (t *trial) flush(l *line) {
	t.Do(l.fence)
	t.wait(patience, l.settled)
	t.Do(func() {
		if !l.settled() {
			t.spoil(errNoAnswer.Error())
		}
	})
}

func just(frames ...[]byte) func() [][]byte { return func() [][]byte { return frames } }

// ask adds the steps that send frames, and record what becomes of them.
func (t *trial) ask(l *line, what string, want Want, frames ...[]byte) {
	t.askLater(l, what, want, just(frames...))
}

// askLater is ask for frames that depend on earlier steps.
func (t *trial) askLater(l *line, what string, want Want, frames func() [][]byte) *Exchange {
	x := t.exchange(l, what, want, frames)
	t.Do(func() { t.record(x) })
	return x
}

// askBy is ask for a message that is no frame, and that send writes.
func (t *trial) askBy(l *line, want Want, send func()) {
	x := t.exchange(l, t.Cell.Tries, want, just())
	t.Do(func() {
		x.Sent++
		send()
	})
	t.collect(l, x)
	t.Do(func() { t.record(x) })
}

func (t *trial) record(x *Exchange) {
	if x.Sent > 0 {
		t.Exchanges = append(t.Exchanges, x)
	}
}

// prepare is askLater for frames that the cell depends on, and is not about. The trial is spoiled unless the relay takes them.
func (t *trial) prepare(l *line, what string, want Want, frames func() [][]byte) {
	x := t.exchange(l, what, want, frames)
	t.Do(func() {
		switch {
		case len(x.Errors) > 0:
			t.spoil(fmt.Sprintf("a rightful %s was refused with %s", what, x.Errors[0]))
		case l.closed:
			t.spoil("the relay closed a connection that the cell needed")
		case x.Unanswered || (x.Reply != 0 && x.Replies == 0):
			t.spoil(errNoAnswer.Error())
		}
	})
}

// exchange adds the steps that send frames on a line that is still open, and wait for all that the relay owes for them.
func (t *trial) exchange(l *line, what string, want Want, frames func() [][]byte) *Exchange {
	x := &Exchange{What: what, Want: want}
	t.claim(x)
	t.Do(func() {
		if l.closed && len(t.Exchanges) == 0 {
			t.spoil("the relay closed a connection that the cell needed")
		} else if !l.closed {
			t.tell(l, "sends "+what)
			t.transmit(l, x, frames()...)
		}
	})
	t.collect(l, x)
	return x
}

// transmit sends frames as part of an exchange, with a fence behind them if the connection may stay.
func (t *trial) transmit(l *line, x *Exchange, frames ...[]byte) {
	t.claim(x)
	l.exchange, l.askedAt = x, t.Now()
	for _, frame := range frames {
		l.link.Send(frame)
		t.count(frame)
	}
	if x.Sent += len(frames); l.admitted && x.Then != Ends {
		l.fence()
	}
}

// collect adds the steps that wait for what an exchange is owed. A relay may keep a queue for each kind of frame, so that can come after the fence.
func (t *trial) collect(l *line, x *Exchange) {
	t.wait(patience, l.settled)
	t.Do(func() { x.Unanswered = !l.settled() })
	t.wait(policy.Patience, func() bool { return l.closed || x.Unanswered || x.Sent == 0 || x.complete() })
}

// complete reports whether there is nothing more to wait for, on a connection that is still open.
func (x *Exchange) complete() bool {
	taken := x.Sent - len(x.Errors)
	switch {
	case len(x.Refusals) > 0 && x.Reply == 0 && !x.Forwarded && (x.Served != "" || x.PassedOn > 0):
		return true
	case x.Then == Ends:
		return false
	case x.Reply == 0 && !x.Forwarded:
		return len(x.Refusals) == 0 || taken <= 0
	}
	return (x.Reply == 0 || x.Replies >= taken) && (!x.Forwarded || x.PassedOn >= taken)
}

// refused wants any one of those errors, on a connection that stays.
func refused(with ...wire.Error) Want { return Want{Refusals: with} }

// expelled wants any one of those errors, and then the end of the connection.
func expelled(with ...wire.Error) Want { return Want{Refusals: with, Then: Ends} }

// answered wants a frame to be taken, and answered with one of that type.
func answered(with wire.Frame) Want { return Want{Reply: wire.Tag(with)} }
