package device

import (
	"slices"

	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/wire"
)

const (
	// Against a log longer than the relay's window, reconciliation never settles.
	maxIdleRounds = 24
	// maxLoose is how many envelopes beyond a gap a device holds before it asks whether the gap is real.
	maxLoose = 1024
)

// group is what a device holds of one group.
type group struct {
	// The device has everything below next. loose is what it has beyond a gap.
	next  uint64
	loose wire.Items
	head  uint64 // from the last SUB_ACK
	needs need
}

type need uint8

const (
	nothing need = iota
	reconciling
	subscribing // and then reconciling
)

// catchUp works on one group at a time, so that backfill cannot crowd the relay's replies out of the queue.
type catchUp struct {
	joined      []uint16 // the device's groups, as the workspace numbers them
	groups      []group  // for each of joined
	asks        []request
	current     int // the group that is being worked on
	requests    int // on this connection
	busy        bool
	wasReady    bool // this connection has caught up once
	awaitingSub bool
	progressed  bool
	pinned      bool // the relay may list anything in the range under discussion, so none of it is let go
}

// group returns nil if the device does not subscribe to it.
func (d *Device) group(g int) *group {
	if place := members.Place(d.joined, g); place >= 0 {
		return &d.groups[place]
	}
	return nil
}

// CaughtUp reports whether the device is connected and has nothing to fetch.
func (d *Device) CaughtUp() bool { return d.state == online && !d.busy }

// Settled reports whether the device is connected, and has caught up at least once on this connection.
func (d *Device) Settled() bool { return d.state == online && d.wasReady }

// Resubscribe sends another SUB for one of its groups, from where the device stands.
func (d *Device) Resubscribe(g int) { d.want(d.group(g), subscribing) }

// Head is the head of one of its groups in the newest answer to a SUB.
func (d *Device) Head(g int) uint64 { return d.group(g).head }

// Refetch forgets one of its groups and fetches it from the start, as a new installation would.
func (d *Device) Refetch(g int) {
	state := d.group(g)
	state.next, state.loose, state.head = d.home.Heads[g]+1, nil, 0
	d.want(state, subscribing)
}

func (d *Device) subscribeAll() {
	for i := range d.groups {
		d.groups[i].needs = subscribing
	}
	d.nextGroup()
}

func (d *Device) want(state *group, n need) {
	state.needs = max(state.needs, n)
	if d.CaughtUp() {
		d.nextGroup()
	}
}

func (d *Device) nextGroup() {
	place := slices.IndexFunc(d.groups, func(g group) bool { return g.needs != nothing })
	d.busy = place >= 0
	if !d.busy {
		d.ready()
		return
	}
	g, state := int(d.joined[place]), &d.groups[place]
	needs := state.needs
	d.current, state.needs = g, nothing
	if needs == reconciling {
		d.reconcile(g)
		return
	}
	d.subscribe(g, state.next)
}

// Backfill has a device that is caught up subscribe to one of its groups from an old seq, which brings some envelopes
// from there on. It is caught up again once the relay has answered.
func (d *Device) Backfill(g int, from uint64) {
	d.busy, d.current = true, g
	d.subscribe(g, from)
}

func (d *Device) subscribe(g int, from uint64) {
	d.awaitingSub = true
	d.requests++
	observe.Emit(d.home.Stream, observe.Subscribing{Device: d.Index, Group: g})
	d.send(wire.Sub{Group: d.home.Keys.Groups[g], From: from})
}

func (d *Device) subscribed(f wire.SubAck) {
	g := d.home.Keys.GroupIndex(f.Group)
	state := d.group(g)
	if g >= 0 && f.Head == 0 {
		observe.Emit(d.home.Stream, observe.Notice{Device: d.Index, Group: g})
		if state != nil {
			d.want(state, subscribing)
		}
		return
	}
	if g != d.current || !d.awaitingSub {
		d.unasked("a SUB_ACK that no SUB asked for")
		return
	}
	d.awaitingSub, state.head = false, f.Head
	observe.Emit(d.home.Stream, observe.Subscribed{Device: d.Index, Group: g, Head: f.Head})
	if f.Head <= state.next {
		d.reconcile(g)
		return
	}
	// Backfill follows. Describing the group before it is in would fetch it all twice.
	observe.Emit(d.home.Stream, observe.CatchingUp{Device: d.Index, Group: g})
	d.Confirm(func(answered bool) {
		if answered {
			observe.Emit(d.home.Stream, observe.Listening{Device: d.Index, Group: g})
			d.reconcile(g)
		}
	})
}

func (d *Device) reconcile(g int) {
	state := d.group(g)
	observe.Emit(d.home.Stream, observe.CatchingUp{Device: d.Index, Group: g})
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
		observe.Emit(d.home.Stream, observe.Listening{Device: d.Index, Group: g})
		idle++
		if d.progressed {
			idle, d.progressed = 0, false
		}
		reply, _, _ := wire.ClientAnswer(state.loose, incoming)
		switch {
		case wire.Settled(reply):
		case idle < maxIdleRounds:
			d.Ask(g, reply, round)
			return
		default:
			d.odd("Reconciliations that never settled, and were given up")
		}
		d.pinned = false
		state.advance(upTo)
		if state.needs == nothing {
			observe.Emit(d.home.Stream, observe.CaughtUp{Device: d.Index, Group: g})
		}
		d.nextGroup()
	}
	d.pinned = true
	d.Ask(g, wire.Opening(from, state.loose), round)
}

// Hold notes that the device has an envelope, so that catching up does not ask for it.
func (d *Device) Hold(g int, item wire.Item) {
	state, pinned := d.group(g), d.pinned && d.current == g
	if state == nil || item.Seq < state.next {
		return
	}
	if item.Seq == state.next && len(state.loose) == 0 && !pinned {
		state.next++
		return
	}
	i := state.loose.Index(item.Seq)
	if i < len(state.loose) && state.loose[i].Seq == item.Seq {
		return
	}
	state.loose, d.progressed = slices.Insert(state.loose, i, item), true
	if pinned {
		return
	}
	state.advance(0)
	if len(state.loose) > maxLoose && !d.busy {
		d.want(state, reconciling)
	}
}

// advance moves next past upTo and past every envelope that then follows without a gap.
func (g *group) advance(upTo uint64) {
	g.next = max(g.next, upTo)
	i := g.loose.Index(g.next)
	for ; i < len(g.loose) && g.loose[i].Seq == g.next; i++ {
		g.next++
	}
	g.loose = g.loose[i:]
	if len(g.loose) == 0 {
		g.loose = nil
	}
}
