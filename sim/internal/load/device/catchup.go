package device

import (
	"slices"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// maxIdleRounds ends an exchange in which the relay keeps disputing a range and sends nothing new.
	maxIdleRounds = 24
	// maxLoose is how many envelopes beyond a gap a device holds before it asks whether the gap is real.
	maxLoose = 1024
)

// group is what a device holds of one group, and how far it is in catching up there.
type group struct {
	// next is the device's cursor: it has every envelope below that seq. loose is what it has beyond a gap.
	next  uint64
	loose wire.Items
	head  uint64 // from the last SUB_ACK
	// busy says that the device is catching up in this group, and needs is what it must do once that is over.
	needs             need
	busy, awaitingSub bool
	// pinned is set during a reconciliation. It keeps next and loose from advancing, since the relay may list anything from next on.
	pinned, progressed bool
}

type need uint8

const (
	nothing need = iota
	reconciling
	subscribing // and then reconciling
)

// holdings outlast a device's connections.
type holdings struct {
	joined []uint16 // the device's groups, as the workspace numbers them
	groups []group  // for each of joined
	oldest []uint64 // for each of joined, if StartBare was called: see Oldest
}

// catchUp is one connection's work on all of the device's groups at once, with one request outstanding for each.
type catchUp struct {
	asks         []request
	subs, recons budget
	requests     int32 // on this connection
	working      int32 // groups that are busy
	// backlog counts the places in the relay's queue that fetched frames have taken, since the device last had no request out.
	// piled says that it has had requests out for several groups at once in that time. See swamped.
	backlog   int32
	piled     bool
	replaying bool  // see Replaying
	wasReady  bool  // this connection has caught up once
	lastAsked int32 // the group of the newest request
}

func (d *Device) place(g int) int { return members.Place(d.joined, g) }

// group returns nil if the device does not subscribe to it.
func (d *Device) group(g int) *group {
	if place := d.place(g); place >= 0 {
		return &d.groups[place]
	}
	return nil
}

// CaughtUp reports whether the device is connected and has nothing to fetch.
func (d *Device) CaughtUp() bool { return d.state == online && d.working == 0 }

// Settled reports whether the device is connected, and has caught up at least once on this connection.
func (d *Device) Settled() bool { return d.state == online && d.wasReady }

// Resubscribe sends another SUB for one of its groups, from where the device stands.
func (d *Device) Resubscribe(g int) { d.want(g, subscribing) }

// Reconcile starts a RECON of one of its groups, once the device has finished what it is doing there.
func (d *Device) Reconcile(g int) { d.want(g, reconciling) }

// Head is the head of one of its groups in the newest answer to a SUB.
func (d *Device) Head(g int) uint64 { return d.group(g).head }

// Cursor is the seq below which the device holds all of one of its groups, and from which it subscribes when it connects.
func (d *Device) Cursor(g int) uint64 { return d.group(g).next }

// Refetch forgets one of its groups and fetches it from the start, as a new installation would.
func (d *Device) Refetch(g int) {
	state := d.group(g)
	state.next, state.loose, state.head = d.home.Heads[g]+1, nil, 0
	d.want(g, subscribing)
}

func (d *Device) subscribeAll() {
	for i, g := range d.joined {
		d.groups[i].needs = nothing
		d.Backfill(int(g), d.groups[i].next)
	}
	if len(d.joined) == 0 {
		d.ready()
	}
}

func (d *Device) want(g int, n need) {
	state := d.group(g)
	state.needs = max(state.needs, n)
	if d.state == online && !state.busy {
		d.work(g)
	}
}

// work starts on what a group needs next, or else ends the work on it.
func (d *Device) work(g int) {
	state := d.group(g)
	needs := state.needs
	state.needs = nothing
	d.occupy(state, needs != nothing)
	switch needs {
	case subscribing:
		d.Backfill(g, state.next)
	case reconciling:
		d.reconcile(g, false)
	case nothing:
		observe.Emit(d.home.Stream, observe.CaughtUp{Device: d.Index, Group: g})
		if d.CaughtUp() {
			d.ready()
		}
	}
}

func (d *Device) occupy(state *group, busy bool) {
	if busy && !state.busy {
		d.working++
	} else if state.busy && !busy {
		d.working--
	}
	state.busy = busy
}

// Backfill has a device subscribe from that seq to one of its groups, which brings some envelopes from there on.
// The device must have caught up in that group, and has done so again once the relay has answered.
func (d *Device) Backfill(g int, from uint64) {
	state := d.group(g)
	d.occupy(state, true)
	d.within(&d.subs, wire.SubBudget, func() {
		d.count(&d.subs, g)
		state.awaitingSub = true
		observe.Emit(d.home.Stream, observe.Subscribing{Device: d.Index, Group: g})
		d.send(wire.Sub{Group: d.home.Keys.Groups[g], From: from})
	})
}

func (d *Device) subscribed(f wire.SubAck) {
	g := d.home.Keys.GroupIndex(f.Group)
	state := d.group(g)
	if g >= 0 && f.Head == 0 {
		observe.Emit(d.home.Stream, observe.Notice{Device: d.Index, Group: g})
		if state != nil {
			d.want(g, subscribing)
		}
		return
	}
	if state == nil || !state.awaitingSub {
		d.unasked("a SUB_ACK that no SUB asked for")
		return
	}
	state.awaitingSub, state.head = false, f.Head
	observe.Emit(d.home.Stream, observe.Subscribed{Device: d.Index, Group: g, Head: f.Head})
	d.reconcile(g, f.Head > state.next)
	d.subs.answered(d.home.Clock.Now)
}

// opening is the first message of a reconciliation: it describes all that the device holds of a group. A relay pushes whatever a list
// of hashes leaves out, so while a SUB's backfill is on its way it uses only fingerprints, or the backlog would come twice.
func (d *Device) opening(g int, backfilling bool) []wire.Range {
	state, oldest := d.group(g), uint64(0)
	if d.oldest != nil {
		oldest = d.Oldest(g)
	}
	past := d.home.history(g)
	below := past.describe(oldest, state.next, max(state.head, past.end-1))
	if backfilling {
		return append(below, wire.Range{Upper: wire.EndOfLog, Mode: wire.Fingerprinted, Fingerprint: state.loose.Fingerprint()})
	}
	return append(below, wire.Opening(1, state.loose)...)
}

func (d *Device) reconcile(g int, backfilling bool) {
	state := d.group(g)
	observe.Emit(d.home.Stream, observe.CatchingUp{Device: d.Index, Group: g})
	// A relay numbers envelopes as it stores them. So once this exchange settles, a seq below stored that is still missing does not exist.
	from, stored, idle := state.next, state.head, 0
	if n := len(state.loose); n > 0 {
		stored = max(stored, state.loose[n-1].Seq)
	}
	var round func([]wire.Range)
	round = func(incoming []wire.Range) {
		if incoming == nil {
			return
		}
		observe.Emit(d.home.Stream, observe.Listening{Device: d.Index, Group: g})
		if d.leaps(g, state) {
			d.reconcile(g, false)
			return
		}
		idle++
		if state.progressed {
			idle, state.progressed = 0, false
		}
		// Disputes below the cursor are ignored: the relay has lost those envelopes, or no longer reconciles them. The audit tells which.
		reply, _, _ := wire.ClientAnswer(state.loose, wire.Beyond(from, incoming))
		switch {
		case wire.Settled(reply):
			if state.needs != subscribing { // or else Refetch may have made the device forget what it holds
				observe.Emit(d.home.Stream, observe.Reconciled{Device: d.Index, Group: g, From: from, Held: state.loose})
			}
		case idle < maxIdleRounds:
			d.askWithin(g, reply, round)
			return
		default:
			d.odd("Reconciliations that never settled, and were given up")
		}
		state.pinned = false
		d.advance(g, state, stored)
		d.work(g)
	}
	state.pinned = true
	d.askWithin(g, d.opening(g, backfilling), round)
}

// Hold notes that the device has an envelope, so that catching up does not ask for it.
func (d *Device) Hold(g int, item wire.Item) {
	state := d.group(g)
	if state == nil || item.Seq < state.next {
		return
	}
	if item.Seq == state.next && len(state.loose) == 0 && !state.pinned {
		state.next++
		d.home.history(g).passed(item)
		return
	}
	i := state.loose.Index(item.Seq)
	if i < len(state.loose) && state.loose[i].Seq == item.Seq {
		return
	}
	state.loose, state.progressed = slices.Insert(state.loose, i, item), true
	if state.pinned {
		return
	}
	d.advance(g, state, 0)
	if len(state.loose) > maxLoose && !state.busy {
		d.want(g, reconciling)
	}
}

// advance moves the cursor past what the device holds up to that seq, and past every envelope that then follows without a gap.
func (d *Device) advance(g int, state *group, through uint64) {
	for len(state.loose) > 0 && state.loose[0].Seq <= max(through, state.next) {
		d.home.history(g).passed(state.loose[0])
		state.next, state.loose = state.loose[0].Seq+1, state.loose[1:]
	}
	if len(state.loose) == 0 {
		state.loose = nil
	}
}
