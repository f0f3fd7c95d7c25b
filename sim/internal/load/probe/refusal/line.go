package refusal

import (
	"bytes"
	"fmt"
	"time"

	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// line is one bare connection of a trial.
type line struct {
	trial *trial
	link  chaos.Transport
	who   member
	// role is the device that a witness shows it as.
	role int

	dialedAt, openedAt, askedAt time.Duration
	open, closed, admitted      bool
	trouble                     error
	challenge                   []byte
	// ahead is how far the relay's clock is ahead of ours.
	ahead time.Duration

	// exchange takes what arrives, and reply is the newest answer that it asked for.
	exchange *Exchange
	reply    []byte
	// fences counts the requests that were sent only to show that the relay has handled all before them, and that have had no answer yet.
	fences     int
	fenceBySub bool
	// newest is the highest seq of which the relay has told it.
	newest uint64
	call   *wire.Call // that it has joined
}

// Opened implements device.Peer.
func (l *line) Opened() {
	l.open, l.openedAt = true, l.trial.Now()
	l.trial.Wake()
}

// Closed implements device.Peer.
func (l *line) Closed(err error) {
	t := l.trial
	defer t.Wake()
	if l.trouble = err; !l.open {
		return
	}
	l.closed, l.exchange.Closed = true, true
	t.tell(l, "the relay closes the connection")
	if l == t.listener {
		t.spoil("the relay closed the listener's connection")
	}
}

// Receive implements device.Peer.
func (l *line) Receive(frame []byte) {
	t, x := l.trial, l.exchange
	if l == t.listener {
		t.overhear(frame)
	}
	if l.endsFence(frame) {
		t.Wake()
		return
	}
	if e, refused := wire.As[wire.Error](frame); refused {
		l.refused(e)
		return
	}
	tag := tagOf(frame)
	switch l.note(frame); {
	case tag == x.Reply && tag != 0:
		x.Replies, l.reply = x.Replies+1, bytes.Clone(frame)
	case l.role == plan.Bystander || x.Served != "":
		return
	default:
		x.Served = nameOf(tag)
	}
	if l.role != plan.Bystander && x.Replies <= 1 {
		t.tell(l, "gets "+nameOf(tag))
	}
	t.Wake()
}

// note keeps what later steps need to know of a frame.
func (l *line) note(frame []byte) {
	if f, ok := wire.As[wire.ConnectAck](frame); ok {
		l.ahead = time.UnixMilli(int64(f.Clock)).Sub(l.trial.Clock.Wall())
	} else if f, ok := wire.As[wire.AuthChallenge](frame); ok {
		l.challenge = f.Challenge
	} else if _, ok := wire.As[wire.AuthAck](frame); ok {
		l.admitted = true
	} else if f, ok := wire.As[wire.SubAck](frame); ok {
		l.newest = max(l.newest, f.Head)
	} else if f, ok := wire.ViewSendAck(frame); ok {
		l.newest = max(l.newest, f.Seq)
	}
}

func (l *line) refused(e wire.Error) {
	t, x := l.trial, l.exchange
	if n := len(x.Errors); n == 0 || !x.Errors[n-1].Is(e) {
		t.tell(l, "ERROR "+e.String())
	}
	x.Errors = append(x.Errors, e)
	t.heed(l, e)
	t.Wake()
}

// fence sends a request whose answer shows that the relay has handled all before it. It concerns a group in which nothing happens.
func (l *line) fence() {
	l.fences++
	if quiet := l.who.Groups[quietGroup]; l.fenceBySub {
		l.link.Send(wire.Encode(wire.Sub{Group: quiet, From: farSeq}))
	} else {
		l.link.Send(wire.Encode(wire.Recon{Group: quiet, Payload: nothingToCompare}))
	}
}

func (l *line) endsFence(frame []byte) bool {
	if l.fences == 0 {
		return false
	}
	recon, isRecon := wire.As[wire.Recon](frame)
	sub, isSub := wire.As[wire.SubAck](frame)
	quiet := l.who.Groups[quietGroup]
	ends := (isRecon && recon.Group == quiet) || (isSub && sub.Group == quiet)
	if ends {
		l.fences--
	}
	return ends
}

// settled reports whether nothing more can come in answer to what was sent before the newest fence.
func (l *line) settled() bool { return l.closed || l.fences == 0 }

// hangUp leaves the line's call, so that its slot is free at once, and closes the connection.
func (l *line) hangUp() {
	if l.call != nil && !l.closed {
		l.call.Kind = wire.HangUp
		l.link.Send(wire.Encode(*l.call))
	}
	l.link.Close(device.Hangup)
}

func tagOf(frame []byte) uint8 {
	c := wire.ReadArray(frame, 2)
	return uint8(min(c.Uint(), 255))
}

var frameNames = [...]string{
	1: "CONNECT", "CONNECT_ACK", "AUTH_CHALLENGE", "AUTH", "AUTH_ACK", "ACCESS", "SUB", "SUB_ACK", "RECON", "PUSH", "SEND", "SEND_ACK", "BLOB",
	"BYE", "ERROR", "WRAP", "HANDSHAKE", "JOIN", "DROP", "INVITE", "LIVE", "KEYS", "CALL", "MEDIA", "WAKE",
}

func nameOf(tag uint8) string {
	if tag == 0 || int(tag) >= len(frameNames) {
		return fmt.Sprintf("a frame with the tag %d", tag)
	}
	return frameNames[tag]
}
