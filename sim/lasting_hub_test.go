package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// This file carries out a lasting fault, between the reference hub and its connections.

// faultyRun is one run with a fault. It outlives the hubs that restarts replace.
type faultyRun struct {
	shards    int
	feedDelay time.Duration
	fault     lastingFault
	// watch, if set, is shown every frame.
	watch func(sighting)
	*hubBooks
	*tampered // the present hub, and its timers

	store   relay.Store
	random  *rand.Rand
	lines   map[*relay.Conn]*hubLine
	strikes int
}

// parcel is a frame that the fault has in its hands. It may go on once its time has come and those before it have gone.
type parcel struct {
	frame  []byte
	pays   *hubDebt
	at     time.Duration
	inLane bool // other kinds of frame may overtake it
}

// hubLine is one connection. inbox and outbox hold what waits each way, and passed is a frame that the next of its kind will overtake.
type hubLine struct {
	lineRecord
	conn          *relay.Conn
	wake          func()
	inbox, outbox []parcel
	passed        *parcel
}

var virtualEpoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func (r *faultyRun) install(cfg *virtual.Config) {
	r.hubBooks, r.store, r.lines = newHubBooks(cfg), cfg.Hub.Store, map[*relay.Conn]*hubLine{}
	r.random = rand.New(rand.NewPCG(r.fault.seed, 1))
	began := cfg.Began
	cfg.Began = func(start time.Duration) { r.begin(start); began(start) }
	cfg.Start = func(h *relay.Hub) relay.Rules { r.tampered = &tampered{Hub: h}; return r }
}

func (r *faultyRun) Tick(now time.Time) {
	r.clock = now.Sub(virtualEpoch)
	r.tampered.Tick(now)
}

func (r *faultyRun) Open(wake func()) *relay.Conn {
	l := &hubLine{lineRecord: r.newLine(), conn: r.Hub.Open(wake), wake: wake}
	r.lines[l.conn] = l
	return l.conn
}

func (r *faultyRun) Close(c *relay.Conn) {
	r.closed(r.lines[c], c.Ending())
	r.Hub.Close(c)
}

func (r *faultyRun) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	r.now, r.clock = now, now.Sub(virtualEpoch)
	l, f := r.lines[c], r.read(frame)
	r.received(l, f)
	r.handle(l, f, parcel{frame: frame}, true)
	return nil
}

func (r *faultyRun) Next(c *relay.Conn) []byte {
	l := r.lines[c]
	for len(l.outbox) == 0 || l.outbox[0].at > r.clock {
		frame := r.Hub.Next(c)
		if frame == nil {
			return nil
		}
		f := r.read(frame)
		r.handle(l, f, parcel{frame: frame, pays: r.offered(l, f)}, false)
	}
	p := l.outbox[0]
	l.outbox = l.outbox[1:]
	r.sent(l, r.read(p.frame), p.pays)
	return p.frame
}

// forward puts a frame behind those that wait on a connection, and lets go of all whose time has come.
func (r *faultyRun) forward(l *hubLine, up bool, parcels ...parcel) {
	if !up {
		l.outbox = append(l.outbox, parcels...)
		l.wake()
		return
	}
	for l.inbox = append(l.inbox, parcels...); len(l.inbox) > 0 && l.inbox[0].at <= r.clock; l.inbox = l.inbox[1:] {
		if w := r.Hub.Receive(l.conn, l.inbox[0].frame, r.now); w != nil {
			r.Stored(w, r.store.Append([]*relay.Write{w}))
		}
	}
}

func (r *faultyRun) handle(l *hubLine, f seenFrame, p parcel, up bool) {
	s := r.sight(l, f, up)
	if r.watch != nil {
		r.watch(s)
	}
	if l.passed != nil && up == r.fault.up && !l.passed.inLane {
		r.note(l, map[bool]harmKind{true: harmStray, false: harmOutOfTurn}[r.aheadOfReplay(f, p.pays, l.passed.pays)], f.name)
	}
	if f.name == "ERROR" && r.strikes > 0 && r.fault.up && slices.Contains([]string{"repeat", "replay", "misroute"}, r.fault.action) {
		r.note(l, harmStray, f.name) // the hub may be refusing the copy
	}
	if !r.fault.hits(s) {
		r.forward(l, up, p)
		return
	}
	r.strikes++
	r.struck(l, f, p.pays, r.fault)
	// A relay may have a lane for what it fans out and for acks. All else has a promised place among a connection's frames.
	p.inLane = !up && (slices.Contains([]string{"LIVE", "CALL", "MEDIA", "SEND_ACK"}, f.name) || (p.pays != nil && p.pays.kind == "push"))
	switch wait := r.fault.wait; r.fault.action {
	case "delay":
		if p.inLane {
			r.after(wait, func() { r.forward(l, up, p) })
			return
		}
		p.at = r.clock + wait
		r.forward(l, up, p)
		r.after(wait, func() { r.forward(l, up) })
	case "repeat":
		r.forward(l, up, p, p)
	case "reorder":
		r.reorder(l, up, p)
	case "misroute":
		others := slices.DeleteFunc(slices.Clone(r.admitted), func(o *hubLine) bool { return o == l || o.conn.Ending() })
		if len(others) > 0 {
			to := oneOf(r.random, others...)
			r.forward(to, up, parcel{frame: p.frame, pays: r.pushOwed(to, f)})
		}
	case "replay":
		r.forward(l, up, p)
		r.after(wait, func() { r.forward(l.newest(), up, parcel{frame: p.frame}) })
	case "refuse":
		l.conn.Refuse(r.fault.refusal)
		if !l.conn.Admitted() {
			l.conn.End()
		}
	case "hang up":
		l.conn.End()
	}
}

// reorder holds a frame back until the next of its kind has gone, or until the fault's wait is over.
func (r *faultyRun) reorder(l *hubLine, up bool, p parcel) {
	if first := l.passed; first != nil {
		l.passed = nil
		r.forward(l, up, p, *first)
		return
	}
	l.passed = &p
	r.after(r.fault.wait, func() {
		if l.passed == &p {
			l.passed = nil
			r.forward(l, up, p)
		}
	})
}

// finish sends what the fault still holds when the run is over, so that a frame which was only late does not count as lost.
func (r *faultyRun) finish() {
	r.ended, r.fault.to = r.clock, -forever
	for len(r.timers) > 0 {
		r.Tick(r.timers[0].at)
		for _, l := range r.admitted {
			for !l.conn.Ending() && r.Next(l.conn) != nil {
			}
		}
	}
}

var frameNames = map[byte]string{
	1: "CONNECT", 2: "CONNECT_ACK", 3: "AUTH_CHALLENGE", 4: "AUTH", 5: "AUTH_ACK", 7: "SUB", 8: "SUB_ACK", 9: "RECON", 10: "PUSH",
	11: "SEND", 12: "SEND_ACK", 13: "BLOB", 14: "BYE", 15: "ERROR", 17: "HANDSHAKE", 21: "LIVE", 23: "CALL", 24: "MEDIA",
}

// seenFrame is a frame as far as the hub's side needs to read it.
type seenFrame struct {
	name  string
	bytes []byte
	group groupPlace
	// content tells this frame from others. It is the same for an envelope's SEND, ack and pushes, and for all copies of a commit.
	content []byte
	seq     uint64
	call    wire.CallID
	joins   bool
}

func (r *faultyRun) read(frame []byte) seenFrame {
	f := seenFrame{name: frameNames[frame[1]], bytes: frame, content: frame, group: nowhere}
	var group wire.ID
	switch f.name {
	case "SUB":
		sub, _ := wire.As[wire.Sub](frame)
		group = sub.Group
	case "SUB_ACK":
		ack, _ := wire.As[wire.SubAck](frame)
		if group = ack.Group; ack.Head == 0 {
			f.name = "notice"
		}
	case "RECON":
		recon, _ := wire.As[wire.Recon](frame)
		group = recon.Group
	case "SEND", "PUSH":
		e, isSend := wire.ViewSend(frame)
		if !isSend {
			e, _ = wire.ViewPush(frame)
		}
		group, f.content = e.Group, slices.Clone(e.Hash[:])
	case "SEND_ACK":
		ack, _ := wire.ViewSendAck(frame)
		f.content = ack.Hash[:]
	case "LIVE":
		live, _ := wire.ViewLive(frame)
		group, f.content = live.Group, live.CT
	case "HANDSHAKE":
		commit, _ := wire.ViewHandshake(frame)
		group, f.content, f.seq = commit.Group, commit.Message, commit.Seq
	case "CALL":
		signal, _ := wire.As[wire.Call](frame)
		group, f.call, f.joins = signal.Group, signal.ID, signal.Kind.Joins()
	case "MEDIA":
		media, _ := wire.ViewMedia(frame)
		f.call = media.Call
	}
	if place, known := r.groups[group]; known {
		f.group = place
	}
	return f
}
