package commits

import (
	"fmt"
	"hash/maphash"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
)

// maxLeap is how far past the end of a group's log a seq may lie before it is taken for nonsense.
const maxLeap = 1 << 16

// record follows a workspace's commits from their authors to their readers. It keeps a few bytes
// for each commit of the run, since the relay may replay any of them at any time.
type record struct {
	*traffic.Workspace
	seed maphash.Seed
	// open holds the commits that have not come back to their authors, by the sums of their messages.
	open          map[uint64]*Commit
	logs          []log          // by group
	subscriptions []subscription // as package members numbers them
	auditing      *auditing

	delivered, replayed *int64
	arrived             *observe.Topic[Arrived]
}

// log is a group's commits by seq, as far as any device has seen them.
type log struct {
	entries []entry
	// own says that the log has reached the commits of this run.
	own bool
}

type entry struct {
	sum uint64 // 0 until someone has had it
	// seenAt is when the first device had it. sentAt and due are those of a commit of this run.
	seenAt, sentAt, due time.Duration
	author              int32 // -1 for a commit from before the run
}

// subscription is how far one device has come in one group. That outlasts its connections, as a real client's keys do.
type subscription struct {
	next  uint64
	ahead map[uint64]bool // what it has had out of turn
	// askedAt is its newest SUB. waitingFrom is the earliest that it can have been waiting for the commit at next,
	// and is clock.Never while the relay is not bound to send it any.
	askedAt, waitingFrom time.Duration
	// overdue says that the commit at next has had traffic.Patience to arrive, and reported that it has been called missed.
	overdue, reported bool
}

func newRecord(w *traffic.Workspace) *record {
	r := &record{
		Workspace: w, seed: maphash.MakeSeed(), open: map[uint64]*Commit{}, logs: make([]log, w.Groups.Len()),
		subscriptions: make([]subscription, w.Groups.Subscriptions()), arrived: observe.TopicOf[Arrived](w.Stream),
		delivered: w.Tally.Counter(results.CommitsDelivered), replayed: w.Tally.Counter(results.CommitsReplayed),
	}
	for g := 0; g < len(r.logs) && w.Layout.Probe == nil; g++ {
		r.logs[g].entries = make([]entry, w.Plan.Scenario.CommitHistory())
	}
	for i := range r.subscriptions {
		r.subscriptions[i].waitingFrom = clock.Never
	}
	observe.On(w.Stream, r.received)
	observe.On(w.Stream, r.sent)
	r.followReaders()
	return r
}

func (r *record) sum(message []byte) uint64 { return maphash.Bytes(r.seed, message) | 1 }

// subscription returns nil if the device is not in the group.
func (r *record) subscription(device, g int) *subscription {
	if i := r.Groups.Subscription(device, g); i >= 0 {
		return &r.subscriptions[i]
	}
	return nil
}

// Lacks reports whether a member of a commit's group has yet to get it.
func (r *record) Lacks(reader int, c *Commit) bool {
	s := r.subscription(reader, c.Group)
	return !c.Numbered || (c.Seq >= s.next && !s.ahead[c.Seq])
}

func (r *record) sent(o Sent) {
	if o.SentAt == clock.Never {
		o.SentAt, r.open[r.sum(o.Message)] = r.Now(), o.Commit
		r.Tally.Count(results.CommitsSent, 1)
	}
}

func (r *record) received(o Received) {
	g, sum := r.Keys.GroupIndex(o.Frame.Group), r.sum(o.Frame.Message)
	if g < 0 {
		observe.Emit(r.Stream, Strange{o, g})
		return
	}
	e := r.place(o, g, sum)
	if e == nil {
		if r.sealed(g, o.Frame.Message) {
			observe.Emit(r.Stream, Misnumbered{o, g})
		} else {
			observe.Emit(r.Stream, Strange{o, g})
		}
		return
	}
	if c := r.open[sum]; c != nil && c.Author == o.Reader {
		delete(r.open, sum)
		c.EchoAt = r.Now()
		r.Tally.Count(results.CommitsStored, 1)
		observe.Emit(r.Stream, Echoed{c})
	}
	if s := r.subscription(o.Reader, g); s != nil {
		r.deliver(o.Reader, g, s, o.Frame.Seq, e)
	} else if int(e.author) != o.Reader {
		observe.Emit(r.Stream, Strange{o, g})
	}
}

func (r *record) sealed(g int, message []byte) bool {
	label, _ := presence.ReadLabel(message)
	_, sealed := r.Keys.Open(g, message)
	return sealed && label.Holds == presence.ACommit
}

// place returns the entry of the commit that a frame holds, and makes it if this is its first sighting.
// It returns nil if the frame cannot be that group's commit of that seq.
func (r *record) place(o Received, g int, sum uint64) *entry {
	l, seq, c := &r.logs[g], o.Frame.Seq, r.open[sum]
	if seq < uint64(len(l.entries)) && l.entries[seq].sum != 0 {
		if l.entries[seq].sum != sum {
			return nil
		}
		return &l.entries[seq]
	}
	e := entry{sum: sum, seenAt: r.Now(), author: -1}
	switch history := r.history(); {
	case seq > uint64(len(l.entries))+maxLeap:
		return nil
	case seq < history:
		if sum != r.sum(Old(o.Frame.Group, int(seq), r.Plan.Scenario.CommitSize())) {
			return nil
		}
	case c != nil && c.Group == g && !c.Numbered:
		c.Seq, c.Numbered, l.own = seq, true, true
		e.sentAt, e.due, e.author = c.SentAt, c.Due, int32(c.Author)
	case r.Reused && c == nil && !l.own && !r.sealed(g, o.Frame.Message):
		r.Tally.Odd("Commits that earlier runs had left in the groups, and that each SUB replayed")
	default:
		return nil
	}
	for uint64(len(l.entries)) <= seq {
		l.entries = append(l.entries, entry{})
	}
	l.entries[seq] = e
	return &l.entries[seq]
}

// history is how many commits each group was given before the run.
func (r *record) history() uint64 {
	if r.Layout.Probe != nil {
		return 0
	}
	return uint64(r.Plan.Scenario.CommitHistory())
}

func (r *record) deliver(reader, g int, s *subscription, seq uint64, e *entry) {
	r.auditing.takes(reader, g, seq)
	replayed := e.author < 0 || e.seenAt <= s.askedAt
	if s.waitingFrom != clock.Never && (replayed || seq == s.next) {
		s.waitingFrom = r.Now() // a long replay is not late for as long as it goes on
	}
	if seq < s.next || s.ahead[seq] {
		if replayed {
			r.countReplay()
		}
		return
	}
	r.count(reader, e, replayed)
	if seq > s.next {
		if len(s.ahead) == 0 {
			s.ahead = map[uint64]bool{}
			observe.Emit(r.Stream, Overtaken{r.gap(reader, g, s), seq})
		}
		s.ahead[seq] = true
		return
	}
	for s.next++; s.ahead[s.next]; s.next++ {
		delete(s.ahead, s.next)
	}
	s.overdue, s.reported = false, false
	r.arrived.Emit(Arrived{reader, g, seq, replayed})
}

func (r *record) countReplay() {
	*r.replayed++
	r.CountUnderLoad(results.ReplaysUnderLoad)
}

// count keeps the figures of a commit that a reader has for the first time.
func (r *record) count(reader int, e *entry, replayed bool) {
	switch {
	case int(e.author) == reader:
	case replayed:
		r.countReplay()
	default:
		*r.delivered++
		r.Excuses.Arrived(reader, e.sentAt)
		p, timed := r.Phase(int(e.author), reader, e.due, r.Tally.Phase(e.due))
		if timed && p != tally.BesideProbe {
			r.Tally.Record(tally.Commit, p, r.Now()-e.due)
		}
	}
}

func (r *record) gap(reader, g int, s *subscription) Gap {
	gap, e := Gap{Reader: reader, Group: g, Seq: s.next}, r.logs[g].entries[s.next]
	if e.sum != 0 && e.author >= 0 {
		gap.Story = []traffic.Step{
			{At: e.sentAt, Device: int(e.author), What: "sends a commit"},
			{At: e.seenAt, Device: int(e.author), What: fmt.Sprintf("it is first seen, as commit %d", s.next)},
		}
	}
	return gap
}
