package envelopes

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is what becomes of envelopes in a restore. Every device goes back to where its groups stood when the backup began, and fetches
// what the relay has from there on. An author then sends again those of its own that did not come, and a colleague does so for one that
// has gone. Each envelope that was acknowledged since the backup began is owed to every member once more, under whichever seq it now has.

// untimed is what a copy is allowed, since it waits for a device that holds the envelope. It is lost only if a flush does not bring it.
const untimed = 365 * 24 * time.Hour

// Twice says that a restored relay has given an envelope a second seq, or else one that was not free.
type Twice struct {
	*Former
	Device int
	Seq    uint64
}

// Former is an envelope that was acknowledged after a backup began, and that a restore may have taken away.
type Former struct {
	ledger.Entry
	Hash wire.ID
	// Was is its seq before the restore, and Seq that since, or 0.
	Was, Seq uint64
	// resent is its sending again, if a device of this shard has done that.
	resent *Envelope
}

func (f *Former) String() string {
	return fmt.Sprintf("envelope %s (seq %d before the restore)", f.Hash.Short(), f.Was)
}

// Story implements ledger.Frame.
func (f *Former) Story() []traffic.Step {
	if f.resent == nil {
		return nil
	}
	return f.resent.Story()
}

// SentAgain reports whether an entry is for the ack of an envelope that is being sent again after a restore.
func SentAgain(e *ledger.Entry) bool {
	a, ok := e.Frame.(ack)
	return ok && a.again
}

// copyKept is an envelope as its author keeps it. Its frame is made again when it is needed.
type copyKept struct {
	hash        wire.ID
	group, size int
	label       presence.Label
	link        []byte
}

// healing is nil in a run that has no restore, and its methods then do nothing.
type healing struct {
	*Module
	owed *ledger.Account
	// marks are the first seq of each group that the newest backup may lack, and rewind takes the devices there. Both are nil until one begins.
	marks  []uint64
	rewind func([]*device.Device)
	kept   []copyKept
	former map[wire.ID]*Former
	// seconded holds the groups in which a second device has sent an envelope again too.
	seconded map[int]bool
	tell     func(sighting)
}

// Restores is the kind of traffic that a restore brings about. It travels as envelopes do, and comes after them among the kinds.
var Restores = traffic.Kind{Module: followRestores, Model: traffic.Model{Name: "restores", Steady: func(demand.Shape) (none demand.Stretch) { return none }}}

func followRestores(w *traffic.Workspace) traffic.Module {
	if !w.Plan.Has(scenarios.Restore) {
		return nil
	}
	m := Of(w)
	h := &healing{Module: m, former: map[wire.ID]*Former{}}
	h.owed = m.Ledger.Account(ledger.Terms{Debt: results.OwedAgain, Limit: m.Ledger.Levels.Worst})
	h.tell = feed.Open(m.Feed, func(s sighting, _ feed.When) { h.place(h.former[s.Item.Hash], s.Item.Seq, s.Device) })
	m.healing = h
	observe.On(m.Stream, h.mark)
	observe.On(m.Stream, h.restored)
	observe.On(m.Stream, func(o observe.Ready) { h.resend(m.Devices[o.Device]) })
	// If no device that holds an envelope has come back, the relay cannot be asked for it. If one has, the debt is that of its ack.
	unplaced := func() { h.release(func(f *Former) bool { return f.Seq == 0 }) }
	observe.On(m.Stream, func(observe.Auditing) { unplaced() })
	observe.On(m.Stream, func(observe.Ending) { unplaced() })
	return nil
}

func (h *healing) keep(c copyKept) {
	if h != nil {
		h.kept = append(h.kept, c)
	}
}

// unsealed reports whether the logs must stay as they are, since a restore may cut them.
func (h *healing) unsealed() bool { return h != nil && h.marks != nil }

// awaits reports whether a member of a group lacks an envelope that the restored relay has.
func (h *healing) awaits(g int) bool {
	return h != nil && slices.ContainsFunc(slices.Collect(maps.Values(h.former)), func(f *Former) bool { return f.Group == g && f.Seq > 0 && f.Debts() > 0 })
}

func (h *healing) mark(observe.BackingUp) {
	h.marks, h.rewind = make([]uint64, len(h.logs)), h.Bookmark()
	for g := range h.logs {
		h.marks[g] = h.logs[g].end()
	}
	h.kept = slices.DeleteFunc(h.kept, func(c copyKept) bool {
		e, f := h.open[c.hash], h.former[c.hash]
		return (e == nil || e.taken) && (f == nil || f.Seq > 0)
	})
}

func (h *healing) release(which func(*Former) bool) {
	for _, d := range h.Local() {
		h.owed.Release(d.Index, results.InjectedFault, func(e *ledger.Entry) bool { return which(e.Frame.(*Former)) })
	}
}

func (h *healing) restored(observe.Restored) {
	h.rewind(h.Local())
	h.seconded = map[int]bool{}
	undone := func(e *Envelope) bool { return e.taken && e.Seq >= h.marks[e.Group] }
	for _, d := range h.Local() {
		// What had long been due to a reader stays broken, so that a restore hides no earlier loss.
		h.copies.Release(d.Index, results.InjectedFault, func(e *ledger.Entry) bool {
			if undone(e.Frame.(*Envelope)) && h.copies.Expired(e, d.Index) {
				h.copies.Break(e, d.Index, ledger.Lost)
			}
			return undone(e.Frame.(*Envelope))
		})
		h.newcomers[d.Index].rewind(h.marks)
	}
	h.release(func(f *Former) bool { return f.Seq >= h.marks[f.Group] })
	for hash, e := range h.open {
		switch {
		case !undone(e):
		case e.Acked():
			delete(h.open, hash)
		default:
			e.taken, e.Seq = false, 0 // Its author has had no ack, and so sends it again as after any crash.
		}
	}
	for g := range h.logs {
		l := &h.logs[g]
		cut := l.recent.Index(h.marks[g])
		for _, item := range l.recent[cut:] {
			if h.open[item.Hash] == nil {
				f := &Former{Hash: item.Hash, Was: item.Seq}
				f.Entry = ledger.Entry{Frame: f, Group: g, Due: h.Now(), SentAt: h.Now(), Allowed: untimed}
				h.former[item.Hash] = f
				h.owed.Open(&f.Entry, h.Groups.Readers(g).Clone(), members.Set{})
			}
		}
		l.recent, l.learned, l.restartedAfter = l.recent[:cut], l.learned[:cut], h.marks[g]-1
	}
}

// resend has a device that has caught up send what the relay has turned out to lack.
func (h *healing) resend(d *device.Device) {
	for _, c := range h.kept {
		f := h.former[c.hash]
		if f == nil || h.Groups.Subscription(d.Index, c.group) < 0 {
			continue
		}
		gone := h.Devices[c.label.Member].Departed()
		switch {
		case f.Seq == 0 && (f.resent == nil || h.Devices[f.resent.Sender].Departed()) && (c.label.Member == d.Index || gone):
			f.resent = New(d.Index, c.group, wire.Envelope{Hash: c.hash}, h.Now())
			f.resent.again = true
			h.outbox(d).add(f.resent, h.seal(c.group, c.label, c.link, c.size).SendFrame())
		case f.resent != nil && f.resent.Sender != d.Index && !h.seconded[c.group]:
			// Real devices all send what they hold. One more in each group shows whether the relay stores an envelope once.
			h.seconded[c.group] = true
			d.Send(h.seal(c.group, c.label, c.link, c.size).SendFrame())
		}
	}
}

// place takes the seq that the restored relay has for an envelope, and reports whether that is news.
func (h *healing) place(f *Former, seq uint64, device int) bool {
	if f == nil || f.Seq == seq {
		return false
	}
	if c := &h.logs[f.Group].ordered; c.drops(seq) && f.Seq > c.barrier {
		return false
	} else if c.drops(f.Seq) && seq > c.barrier {
		f.Seq = 0 // A compaction has deleted it since, so it may be stored anew.
	}
	if f.Seq > 0 || !h.logs[f.Group].add(wire.Item{Seq: seq, Hash: f.Hash}, h.Now()) {
		observe.Emit(h.Stream, Twice{f, device, seq})
	}
	if f.Seq > 0 {
		return false
	}
	f.Seq = seq
	f.Progressed(h.Now())
	return true
}

// saw takes the seq in an ack or a push, and returns nil unless that is of a former envelope.
func (h *healing) saw(device int, item wire.Item) *Former {
	if h == nil {
		return nil
	}
	f := h.former[item.Hash]
	if h.place(f, item.Seq, device) {
		h.tell(sighting{Device: device, Item: item})
	}
	return f
}

// acknowledged reports whether an ack is of a former envelope. If so it also pays the sender's copy, since fan-out skips the sender.
func (h *healing) acknowledged(o Acknowledged) bool {
	f := h.saw(o.Device, o.Item)
	if f == nil {
		return false
	}
	if e := f.resent; e != nil && e.Sender == o.Device && !e.Acked() {
		e.AckAt = h.Now()
		h.acks.Receive(&e.ack, o.Device, 0)
		h.Tally.Count(results.EnvelopesHealed, 1)
		h.Tally.Time(results.Healed, h.Now()-f.Due)
	}
	if f.Owed(o.Device) {
		h.owed.Receive(&f.Entry, o.Device, 0)
	}
	h.Devices[o.Device].Hold(f.Group, o.Item)
	return true
}

func (h *healing) deliver(f *Former, reader int, s *subscription, size int) {
	if s.catchingUp {
		h.Devices[reader].Fetched(size)
		h.owed.Fetch(&f.Entry, reader, size, s.fetchingFrom)
	} else {
		h.owed.Receive(&f.Entry, reader, size)
	}
}

// rewind has a newcomer, which may be nil, ask for no seq that a restore may have given to another envelope. It fetches those as its colleagues do.
func (n *newcomer) rewind(marks []uint64) {
	if n == nil {
		return
	}
	for g, s := range n.shelves {
		s.end = min(s.end, marks[g], n.device.Cursor(g))
		s.asked = min(s.asked, s.end)
	}
	n.pages = slices.DeleteFunc(n.pages, func(p *page) bool {
		p.upper = min(p.upper, n.shelves[p.group].end)
		p.got = p.got.Between(0, p.upper)
		return p.upper <= p.lower
	})
}
