package refusal

import (
	"cmp"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about the two deadlines: a connection that does not authenticate, and one that has gone silent.

const silence = "silence"

// timedOut is how a relay says that a deadline has passed.
var timedOut = expelled(wire.RateLimited.After(5))

func (t *Table) handshakeLimit() time.Duration {
	return cmp.Or(t.Plan.Scenario.Relay.HandshakeTimeout.D(), wire.HandshakeLimit)
}

func (t *Table) idleLimit() time.Duration { return t.Plan.Scenario.Relay.IdleTimeout.D() }

// pastIdle is when a relay must have closed a silent connection that does not answer its ping.
func (t *Table) pastIdle() time.Duration {
	return t.idleLimit() + wire.PongLimit + policy.DeadlineGrace
}

func timeForHandshake(t *Table) string {
	return unless(t.left >= t.handshakeLimit()+policy.DeadlineGrace, "the run ends before the deadline would pass")
}

func knownHandshake(t *Table) string {
	return unless(t.Plan.Scenario.Relay.HandshakeTimeout > 0, "an operator chooses this deadline, so it needs relay.handshake_timeout")
}

func timeForIdle(t *Table) string {
	if t.idleLimit() == 0 {
		return "an operator chooses this deadline, which is usually five minutes, so it needs relay.idle_timeout"
	}
	return unless(t.left >= t.pastIdle(), "the run ends before the deadline would pass")
}

// dawdling is a cell whose connection never authenticates. meanwhile is called again and again with the share of the deadline that has passed.
func dawdling(request, name, tries string, want Want, meanwhile func(t *trial, l *line, share float64)) cell {
	return newCell(request, name, results.PastDeadline, results.DeadlinesAreKept, tries, func(t *trial) {
		l, limit := t.dial(plan.Subject, t.me), t.handshakeLimit()
		d := &Deadline{Earliest: limit, Latest: limit + policy.DeadlineGrace, Assumed: knownHandshake(t.Table) != "", Exchange: &Exchange{What: tries, Want: want}}
		t.Do(func() {
			t.Deadline, l.exchange = d, d.Exchange
			t.tell(l, "has its WebSocket")
		})
		t.wait(d.Latest, func() bool {
			if !l.closed {
				meanwhile(t, l, float64(t.Now()-l.openedAt)/float64(limit))
			}
			return l.closed
		})
		t.Do(func() { d.Lasted = t.Now() - l.dialedAt })
	}).needing(timeForHandshake).in(alone)
}

// greetsAt sends CONNECT once that share of the deadline has passed.
func greetsAt(when float64) func(*trial, *line, float64) {
	return func(t *trial, l *line, share float64) {
		if share >= when && l.exchange.Sent == 0 {
			l.exchange.Sent++
			t.tell(l, "sends CONNECT")
			l.link.Send(t.connect(l))
		}
	}
}

// lively is a cell whose connection the relay must leave open. script adds the steps that take it past a deadline.
func lively(request, name, tries string, script func(*trial) *line) cell {
	return newCell(request, name, results.PastDeadline, results.DeadlinesAreKept, tries, func(t *trial) {
		l, x := script(t), &Exchange{What: tries, Sent: 1}
		t.Do(l.fence)
		t.collect(l, x)
		t.Do(func() {
			x.Closed, x.Errors = l.closed, l.exchange.Errors
			t.record(x)
		})
	}).in(alone)
}

func deadlines() []cell {
	// A relay may end such a connection early, and its last words may be lost to the reset that the next frame draws.
	noisy := Want{Refusals: timedOut.Refusals, Then: StaysOrEnds, Tacit: true}
	return []cell{
		dawdling("CONNECT", "never-sent", "a connection that sends nothing", timedOut, func(*trial, *line, float64) {}),
		dawdling("AUTH", "never-sent", "a connection that sends CONNECT and no AUTH", timedOut, greetsAt(0)),
		dawdling("CONNECT", "sent-late", "a connection that sends CONNECT shortly before the deadline, and no AUTH", timedOut, greetsAt(0.8)),
		dawdling(anyFrame, "trickled", "a connection that sends junk twice a second, and no CONNECT", noisy, func(t *trial, l *line, _ float64) {
			if t.Now()-l.askedAt >= 2*retryEvery {
				l.askedAt = t.Now()
				l.link.Send([]byte{endOfArray})
			}
		}),
		lively("AUTH", "in-time", "a connection that takes half of the deadline to authenticate, and stays past it", func(t *trial) *line {
			l := t.greet(plan.Subject, t.me)
			t.sleepUntil(func() time.Duration { return l.dialedAt + t.handshakeLimit()/2 })
			t.prepare(l, "AUTH", answered(wire.AuthAck{}), func() [][]byte { return [][]byte{t.auth(l)} })
			t.sleepUntil(func() time.Duration { return l.openedAt + t.handshakeLimit() + policy.DeadlineGrace })
			return l
		}).needing(knownHandshake, timeForHandshake),
		lively(silence, "answers-pings", "an authenticated connection that sends nothing but answers to pings", func(t *trial) *line {
			l := t.sender()
			t.sleepUntil(func() time.Duration { return l.askedAt + t.pastIdle() })
			return l
		}).needing(timeForIdle),
		lively(silence, "only-writes", "an authenticated connection that keeps sending requests, and reads nothing for a while", func(t *trial) *line {
			l := t.sender()
			t.Do(func() { l.link.Hold(true) })
			t.wait(t.pastIdle(), func() bool {
				if t.Now()-l.askedAt >= t.idleLimit()/3 {
					l.askedAt = t.Now()
					l.fence()
				}
				return false
			})
			t.Do(func() { l.link.Hold(false) })
			return l
		}).needing(timeForIdle),
		newCell(silence, "no-pong", results.PastDeadline, results.DeadlinesAreKept, "an authenticated connection that sends nothing, and answers no ping", func(t *trial) {
			l, d := t.sender(), &Deadline{Latest: t.pastIdle(), Exchange: &Exchange{What: t.Cell.Tries, Want: timedOut}}
			t.Do(func() {
				l.exchange = d.Exchange
				l.link.Hold(true)
				t.tell(l, "stops reading")
			})
			t.sleepUntil(func() time.Duration { return l.askedAt + d.Latest })
			t.Do(func() {
				t.Deadline, d.Lasted = d, d.Latest
				l.link.Hold(false)
				t.tell(l, "reads again")
			})
			// If the relay has only just sent its ping, the answer to that keeps the connection open.
			t.wait(policy.DeadlineGrace, func() bool { return l.closed })
		}).needing(timeForIdle).in(alone),
	}
}
