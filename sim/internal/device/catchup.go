package device

import (
	"slices"

	"wealdsim/sim/internal/wire"
)

const (
	// Against a log longer than the relay's window, reconciliation never settles.
	maxIdleRounds = 24
	// maxLoose is how many envelopes beyond a gap a device holds before it asks whether the gap is real.
	maxLoose = 1024
)

// group is what a device holds of one group, and its own chain there.
type group struct {
	// The device has everything below next. loose is what it has beyond a gap.
	next  uint64
	loose wire.Items
	head  uint64 // from the last SUB_ACK
	needs need

	written  uint64
	previous wire.ID
}

type need uint8

const (
	nothing need = iota
	reconciling
	subscribing // and then reconciling
)

// catchUp works on one group at a time, so that backfill cannot crowd the relay's replies out of the queue.
type catchUp struct {
	groups      []group
	busy        bool
	current     int
	awaitingSub bool
	progressed  bool
	pinned      bool // the relay may list anything in the range under discussion, so none of it is let go
	asks        []func([]wire.Range)
	requests    int // on this connection
}

// CaughtUp reports whether the device is connected and has nothing to fetch.
func (d *Device) CaughtUp() bool { return d.state == online && !d.busy }

// Head is the head of a group in the newest answer to a SUB.
func (d *Device) Head(g int) uint64 { return d.groups[g].head }

// Refetch forgets a group and fetches it from the start, as a new installation would.
func (d *Device) Refetch(g int) {
	d.groups[g].next, d.groups[g].loose, d.groups[g].head = uint64(d.home.History)+1, nil, 0
	d.want(g, subscribing)
}

// Ask sends a RECON message. It calls done with the answer, or with nil if the connection ends first.
func (d *Device) Ask(g int, ranges []wire.Range, done func([]wire.Range)) {
	if d.state != online {
		done(nil)
		return
	}
	d.asks = append(d.asks, done)
	d.requests++
	d.send(wire.Recon{Group: d.home.Keys.Groups[g], Payload: wire.EncodeRanges(ranges)})
}

func (d *Device) asking() bool { return d.awaitingSub || len(d.asks) > 0 }

func (d *Device) abandonRequests() {
	asks := d.asks
	d.catchUp = catchUp{groups: d.groups}
	for _, done := range asks {
		done(nil)
	}
}

func (d *Device) subscribeAll() {
	for g := range d.groups {
		d.groups[g].needs = subscribing
	}
	d.nextGroup()
}

func (d *Device) want(g int, n need) {
	d.groups[g].needs = max(d.groups[g].needs, n)
	if d.CaughtUp() {
		d.nextGroup()
	}
}

func (d *Device) nextGroup() {
	g := slices.IndexFunc(d.groups, func(g group) bool { return g.needs != nothing })
	if d.busy = g >= 0 && !d.traits.SendsOnly; !d.busy {
		d.ready()
		return
	}
	state := &d.groups[g]
	needs := state.needs
	d.current, state.needs = g, nothing
	if needs == reconciling {
		d.reconcile(g)
		return
	}
	d.awaitingSub = true
	d.requests++
	d.Record.Subscribing(g)
	d.send(wire.Sub{Group: d.home.Keys.Groups[g], From: state.next})
}

func (d *Device) subscribed(f wire.SubAck) {
	g := d.home.Keys.GroupIndex(f.Group)
	switch {
	case g >= 0 && f.Head == 0:
		d.Record.Notice(g)
		d.want(g, subscribing)
	case g != d.current || !d.awaitingSub:
		d.Malformed("a SUB_ACK that no SUB asked for")
	case f.Head <= d.groups[g].next:
		d.awaitingSub, d.groups[g].head = false, f.Head
		d.reconcile(g)
	default:
		// Backfill follows. Describing the group before it is in would fetch it all twice.
		d.awaitingSub, d.groups[g].head = false, f.Head
		d.Record.CatchingUp(g)
		d.barrier(func(answered bool) {
			if answered {
				d.Record.Live(g)
				d.reconcile(g)
			}
		})
	}
}

func (d *Device) reconcile(g int) {
	state := &d.groups[g]
	d.Record.CatchingUp(g)
	// A relay numbers envelopes as it commits them, so once this exchange settles, any gap below the newest held now is real.
	from, upTo, idle := state.next, state.next, 0
	if n := len(state.loose); n > 0 {
		upTo = state.loose[n-1].Seq + 1
	}
	var round func([]wire.Range)
	round = func(incoming []wire.Range) {
		if incoming == nil {
			return
		}
		d.Record.Live(g)
		if idle++; d.progressed {
			idle, d.progressed = 0, false
		}
		reply, _, _ := wire.ClientAnswer(state.loose, incoming)
		if !wire.Settled(reply) && idle < maxIdleRounds {
			d.Ask(g, reply, round)
			return
		}
		d.pinned = false
		state.advance(upTo)
		if state.needs == nothing {
			d.Record.CaughtUp(g)
		}
		d.nextGroup()
	}
	d.pinned = true
	d.Ask(g, wire.Opening(from, state.loose), round)
}

func (d *Device) answered(f wire.Recon) {
	ranges, err := wire.DecodeRanges(f.Payload)
	if len(d.asks) == 0 {
		d.Malformed("a RECON that answers nothing")
	} else if err != nil {
		d.Malformed(err.Error())
		d.Reconnect(Hangup)
	} else {
		done := d.asks[0]
		d.asks = slices.Delete(d.asks, 0, 1)
		done(ranges)
	}
}

func (d *Device) pushed(e wire.Envelope) {
	if g, author, ok := d.Record.EnvelopeReceived(e); ok {
		d.Roster.Saw(author, d.home.Clock.Now)
		d.hold(g, wire.Item{Seq: e.Seq, Hash: e.Hash})
	}
}

func (d *Device) hold(g int, item wire.Item) {
	state, pinned := &d.groups[g], d.pinned && d.current == g
	if item.Seq == state.next && len(state.loose) == 0 && !pinned {
		state.next++
		return
	}
	i := state.loose.Index(item.Seq)
	if d.traits.SendsOnly || item.Seq < state.next || (i < len(state.loose) && state.loose[i].Seq == item.Seq) {
		return
	}
	state.loose, d.progressed = slices.Insert(state.loose, i, item), true
	if pinned {
		return
	}
	if state.advance(0); len(state.loose) > maxLoose && !d.busy {
		d.want(g, reconciling)
	}
}

// advance moves next past upTo and past every envelope that then follows without a gap.
func (g *group) advance(upTo uint64) {
	g.next = max(g.next, upTo)
	i := g.loose.Index(g.next)
	for ; i < len(g.loose) && g.loose[i].Seq == g.next; i++ {
		g.next++
	}
	if g.loose = g.loose[i:]; len(g.loose) == 0 {
		g.loose = nil
	}
}
