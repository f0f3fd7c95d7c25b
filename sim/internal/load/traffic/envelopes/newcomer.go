package envelopes

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// Milestone is a point that a new device passes as it fetches its history.
type Milestone uint8

// The milestones. Bulk comes before Month if 30 days hold more than 40,000 envelopes.
const (
	Screen Milestone = iota // the newest page of each of its groups
	Month                   // the last 30 days of each
	Bulk                    // 40,000 envelopes, or all if there are fewer
)

const (
	screenSize = 50
	month      = 30 * 24 * time.Hour
	bulkSize   = 40_000
)

// Reached says that a newcomer has passed a milestone, so long after Join. It has fetched so many envelopes by then,
// and the relay has failed to give it so many.
type Reached struct {
	Device           int
	Milestone        Milestone
	Took             time.Duration
	Fetched, Missing int
}

// Withheld says that the relay has failed to give a newcomer some of a group's envelopes, from the seq From to To, inclusive.
// Altered says that one came, but not as it was stored.
type Withheld struct {
	Device, Group int
	From, To      uint64
	Envelopes     int
	Altered       bool
}

// newcomer is a device that started with nothing, and fetches its groups' logs from the newest envelope backwards.
// It asks for its first screen in all groups at once, and for the rest in the background, one page at a time.
type newcomer struct {
	*debts
	device   *device.Device
	joinedAt time.Duration
	shelves  map[int]*shelf // by group
	pages    []*page        // being fetched
	// turn is the place, among the device's groups, of the one that had the last page.
	turn             int
	begun, waking    bool
	reached          [Bulk + 1]bool
	fetched, missing int
}

// shelf is the part of one group's log that is older than a newcomer.
type shelf struct {
	// The newcomer has asked for the seqs from asked up to end, exclusive. It last did so at askedAt.
	asked, end uint64
	askedAt    time.Duration
	seeded     *Seeded
}

// Join has a device that has never connected start with nothing. The caller then connects it. Once it has caught up with
// its groups' commits it fetches their envelopes, newest first, until it has passed every milestone or the load is over.
func (m *Module) Join(d *device.Device) {
	d.StartBare()
	n := &newcomer{debts: m.debts, device: d, joinedAt: m.Now(), shelves: map[int]*shelf{}}
	for _, g := range m.Groups.Of(d.Index) {
		end := d.Oldest(int(g))
		n.shelves[int(g)] = &shelf{asked: end, end: end, seeded: NewSeeded(m.Keys.Groups[g], m.Pasts[g].Mix)}
	}
	// Envelopes from before the device joined are timed by the milestones, so their copies are not owed one by one.
	m.copies.Release(d.Index, results.InjectedFault, func(e *ledger.Entry) bool { return e.Frame.(*Envelope).Seq < n.shelves[e.Group].end })
	if h := m.healing; h != nil {
		h.owed.Release(d.Index, results.InjectedFault, func(e *ledger.Entry) bool { return e.Frame.(*Former).Seq < n.shelves[e.Group].end })
	}
	if m.newcomers == nil {
		m.newcomers = map[int]*newcomer{}
		observe.On(m.Stream, func(o observe.CaughtUp) { m.newcomers[o.Device].caughtUp(o.Group) })
		observe.On(m.Stream, func(o observe.Closed) { m.newcomers[o.Device].cutOff() })
	}
	m.newcomers[d.Index] = n
}

// caughtUp takes the end of a SUB's exchange, which may have been for a page. The newcomer may be nil.
func (n *newcomer) caughtUp(g int) {
	if n == nil {
		return
	}
	if p := n.page(g); p != nil && p.remote && p.asking {
		p.answered(false, n.Now())
	}
	n.Clock.After(0, n.step)
}

func (n *newcomer) cutOff() {
	for i := 0; n != nil && i < len(n.pages); i++ {
		n.pages[i].asking = false
	}
}

func (n *newcomer) page(g int) *page {
	if i := slices.IndexFunc(n.pages, func(p *page) bool { return p.group == g }); i >= 0 {
		return n.pages[i]
	}
	return nil
}

// step does whatever can be done now. Answers and timers call it.
func (n *newcomer) step() {
	if !n.Loading || n.Halted || !n.device.Settled() {
		return
	}
	if n.pages = slices.DeleteFunc(n.pages, n.shelve); len(n.pages) == 0 {
		n.openPages()
	}
	for _, p := range n.pages {
		if p.asking {
			continue
		}
		switch p.remote = n.device.Forgotten(p.group, p.lower); {
		case n.Now() < p.retryAt || !n.device.HasSpareRequests() || (p.remote && !n.device.CaughtUp()):
			n.wake()
		default:
			n.ask(p)
		}
	}
}

func (n *newcomer) wake() {
	if !n.waking {
		n.waking = true
		n.Clock.After(retryPause/4, func() {
			n.waking = false
			n.step()
		})
	}
}

// openPages reports the milestones that have been passed, and chooses what to fetch for the next.
func (n *newcomer) openPages() {
	groups := n.Groups.Of(n.device.Index)
	if !n.begun {
		n.begun = true
		for _, g := range groups {
			n.open(int(g), n.Pasts[g].First(), screenSize)
		}
	}
	if len(n.pages) > 0 {
		return
	}
	openNext := func(floor func(g uint16) uint64) bool {
		for i := 0; i < len(groups) && len(n.pages) == 0; i++ {
			n.turn = (n.turn + 1) % len(groups)
			n.open(int(groups[n.turn]), floor(groups[n.turn]), pageSize)
		}
		return len(n.pages) > 0
	}
	n.reach(Screen)
	if !openNext(func(g uint16) uint64 { return n.Pasts[g].Since(month) }) {
		n.reach(Month)
	}
	if n.fetched >= bulkSize || !openNext(func(g uint16) uint64 { return n.Pasts[g].First() }) {
		n.reach(Bulk)
	}
}

// open adds a page of the envelopes just before those that the newcomer has asked for, unless it has come down to floor.
func (n *newcomer) open(g int, floor, size uint64) {
	s := n.shelves[g]
	if c := &n.logs[g].done; s.asked <= c.barrier { // only snapshots and checkpoints are left down there
		older := c.anchors.Between(0, s.asked)
		if len(older) == 0 {
			return
		}
		s.asked, floor = older[len(older)-1].Seq+1, max(floor, older[0].Seq)
	}
	if s.asked > floor {
		p := &page{group: g, lower: s.asked - min(size, s.asked-floor), upper: s.asked}
		s.asked, n.pages = p.lower, append(n.pages, p)
	}
}

func (n *newcomer) reach(m Milestone) {
	if !n.reached[m] {
		n.reached[m] = true
		observe.Emit(n.Stream, Reached{n.device.Index, m, n.Now() - n.joinedAt, n.fetched, n.missing})
	}
}

func (n *newcomer) ask(p *page) {
	p.asking, p.had, n.shelves[p.group].askedAt = true, len(p.got), n.Now()
	if p.remote {
		n.device.Backfill(p.group, p.resumeAt())
		return
	}
	n.device.Ask(p.group, p.question(), func(answer []wire.Range) {
		if answer != nil {
			p.answered(wire.Settled(answer), n.Now())
			n.step()
		}
	})
}

// shelve reports whether a page is done with, and if so accounts for it.
func (n *newcomer) shelve(p *page) bool {
	// The relay cannot confirm a page of which it has deleted a part since it sent that.
	moot := p.lower < n.logs[p.group].ordered.barrier && p.fruitless > 0
	if p.asking || (!p.whole() && !p.abandoned() && !moot) {
		return false
	}
	lost := Withheld{Device: n.device.Index, Group: p.group}
	for seq := p.lower; seq < p.upper; seq++ {
		if _, stored := n.firstStored(p.group, seq, seq+1); stored && !p.has(seq) {
			if lost.To, lost.Envelopes = seq, lost.Envelopes+1; lost.Envelopes == 1 {
				lost.From = seq
			}
		}
	}
	if lost.Envelopes > 0 && (p.remote || moot) && !p.abandoned() {
		p.confirmed = false // ask again: the later seq that seemed to end this page may have been late backfill for another
		return false
	}
	if lost.Envelopes == 0 && !p.whole() && !moot {
		lost.From, lost.To, lost.Envelopes = p.lower, p.upper-1, 1 // no known envelope is missing, but the relay never confirmed that the page is complete
	}
	if lost.Envelopes > 0 {
		n.withheld(lost)
	}
	n.device.Reach(p.group, p.lower)
	return true
}

func (n *newcomer) withheld(w Withheld) {
	n.missing += w.Envelopes
	observe.Emit(n.Stream, w)
}

// seeded reports whether wealdsim put an envelope with that seq in the group before the run.
func (d *debts) seeded(g int, seq uint64) bool {
	return seq >= d.Pasts[g].First() && seq <= d.Pasts[g].Last
}

// wants reports whether the newcomer has asked for that seq of a group. The newcomer may be nil.
func (n *newcomer) wants(g int, seq uint64) bool {
	return n != nil && n.shelves[g] != nil && seq >= n.shelves[g].asked && seq < n.shelves[g].end
}

// take handles an envelope that the newcomer has asked for. e is nil unless the ledger still follows it.
func (n *newcomer) take(g int, f wire.Envelope, e *Envelope) {
	reader, s, item := n.device.Index, n.shelves[g], wire.Item{Seq: f.Seq, Hash: f.Hash}
	if e != nil && e.Lacks(reader) {
		n.copies.Fetch(&e.Entry, reader, len(f.CT), s.askedAt)
		n.retire(e)
	} else {
		n.Ledger.Fetched(reader, len(f.CT), s.askedAt)
	}
	if p := n.page(g); p == nil || !p.takes(item) {
		return
	}
	n.device.Fetched(len(f.CT))
	if f.Address() != f.Hash || (n.seeded(g, f.Seq) && f.Hash != s.seeded.Hash(f.Seq)) {
		n.withheld(Withheld{Device: reader, Group: g, From: f.Seq, To: f.Seq, Envelopes: 1, Altered: true})
	} else {
		n.fetched++
	}
}
