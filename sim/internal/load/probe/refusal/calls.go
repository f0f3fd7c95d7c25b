package refusal

import (
	"cmp"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about who may take part in a call.

func (t *trial) signal(group wire.ID, kind wire.Signal, size int) []byte {
	return wire.Encode(wire.Call{ID: t.callID, Group: group, Kind: kind, Body: t.payload(size)})
}

// join adds the steps in which a line joins the trial's call. It asks again while the relay's table of calls is full.
func (t *trial) join(l *line, group wire.ID, kind wire.Signal) {
	var x *Exchange
	t.wait(patience, func() bool {
		if x == nil || (l.settled() && len(x.Errors) > 0 && t.Now()-l.askedAt >= 4*retryEvery) {
			x, l.call = &Exchange{}, &wire.Call{ID: t.callID, Group: group, Kind: kind}
			t.tell(l, "joins the call")
			t.transmit(l, x, wire.Encode(*l.call))
		}
		return l.settled() && (len(x.Errors) == 0 || !x.Errors[0].Is(wire.RateLimited))
	})
	t.Do(func() {
		if len(x.Errors) > 0 {
			t.spoil("the relay refused the cell's call with " + x.Errors[0].String())
		} else if l.closed || !l.settled() {
			t.spoil("the cell's call could not be made")
		}
	})
}

func inCalls() []cell {
	denied := refused(wire.NotAdmitted)
	speak := func(t *trial, l *line, what string) { t.ask(l, what, denied, media.frame(t, t.Group, 0)) }
	// hijack signals about the listener's call in the name of a group that the sender does have.
	hijack := func(name string, way results.Way, whose string, kind wire.Signal, who func(*trial) member) cell {
		return call.cell(name, way, results.StrangersStayOut, "CALL about a call of "+whose+", in the name of the sender's own group", func(t *trial) {
			media.watch(t, t.me, t.Group)
			l := t.signIn(plan.Subject, who(t))
			t.ask(l, t.Cell.Tries, denied, t.signal(l.who.Groups[quietGroup], kind, 0))
			speak(t, l, "MEDIA in that call")
		})
	}
	me, neighbour := func(t *trial) member { return t.me }, func(t *trial) member { return t.neighbour() }
	left := func(name, how string, kind wire.Signal) cell {
		return media.cell(name, results.NotPermitted, results.StrangersStayOut, "MEDIA from a device that has "+how, func(t *trial) {
			l := media.rightful(t)
			t.prepare(l, "CALL", Want{}, just(t.signal(t.Group, kind, 0)))
			speak(t, l, t.Cell.Tries)
		})
	}
	return []cell{
		hijack("answer-from-other-workspace", results.OtherWorkspace, "another workspace", wire.Answer, neighbour).needing(aNeighbour),
		hijack("bye-from-other-workspace", results.OtherWorkspace, "another workspace", wire.HangUp, neighbour).needing(aNeighbour),
		hijack("answer-from-other-group", results.NotPermitted, "another group", wire.Answer, me),
		media.cell("outsider", results.NotPermitted, results.StrangersStayOut, "MEDIA from a member of the group who has not joined the call", func(t *trial) {
			media.watch(t, t.me, t.Group)
			speak(t, t.sender(), t.Cell.Tries)
		}),
		left("after-bye", "said bye", wire.HangUp),
		left("after-decline", "declined", wire.Decline),
		media.cell("unknown-call", results.UnknownGroup, results.WrongFramesRefused, "MEDIA in a call that does not exist", func(t *trial) {
			speak(t, t.sender(), t.Cell.Tries)
		}),
		call.holding("kind-0", "of kind 0", refused(wire.Malformed), func(t *trial) []byte { return t.signal(t.Group, 0, 0) }),
		call.holding("kind-5", "of kind 5", refused(wire.Malformed), func(t *trial) []byte { return t.signal(t.Group, wire.HangUp+1, 0) }),
		media.holding("long-stream", "whose stream has 5 bytes", badShape, func(t *trial) []byte {
			return frameOf(wire.Tag(wire.Media{}), t.callID, [5]byte{}, 0, t.payload(0))
		}),
		call.cell("participants", results.OverSize, results.LimitsHold, "a fifth and a sixth device answer one call", func(t *trial) {
			media.watch(t, t.me, t.Group)
			for i := range wire.MaxParticipants - 2 {
				t.join(t.signIn(plan.Writer, t.member(i)), t.Group, wire.Answer)
			}
			fifth, sixth := t.signIn(plan.Writer, t.member(wire.MaxParticipants)), t.sender()
			t.ask(fifth, "the fifth participant's answer", call.taken, t.signal(t.Group, wire.Answer, 0))
			t.ask(sixth, "the sixth participant's answer", refused(wire.RateLimited.After(5).Stating(wire.MaxParticipants)), t.signal(t.Group, wire.Answer, 0))
			speak(t, sixth, "the sixth participant's MEDIA")
		}),
		call.cell("share", results.PastBudget, results.LimitsHold, "one connection opens more than a quarter of the relay's calls", (*trial).hoardCalls),
	}
}

// hoardCalls opens calls until one is refused. The refusal states the size of the relay's table, from which the share follows.
func (t *trial) hoardCalls() {
	l, x := t.sender(), &Exchange{What: "offers, each of a new call", Want: refused(wire.RateLimited.After(5))}
	t.burst(l, x, 1, wire.DefaultCalls+1, func(int) []byte {
		id := t.randomID()
		return wire.Encode(wire.Call{ID: wire.CallID(id[:]), Group: t.Group, Kind: wire.Offer})
	})
	t.Do(func() {
		if len(x.Errors) == 0 && !x.Closed {
			t.skip("the relay carries more calls than the cell opens")
			return
		}
		table := wire.DefaultCalls
		if len(x.Errors) > 0 {
			table = cmp.Or(x.Errors[0].Limit(), table)
		}
		// Only the offers past the share had to be refused.
		x.What, x.Sent = "an offer past a quarter of the relay's calls", max(x.Sent-max(table/4, 1), 1)
		t.record(x)
	})
}
