package commits

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
)

// maxLeap is how far past the end of a group's log a seq may lie before it is taken for nonsense.
const maxLeap = 1 << 16

// debts tells the ledger that a commit is owed an echo once it is sent, and a copy for each member once it has a seq, and
// that each SUB is owed a replay. It keeps a few bytes for each commit of the run, since the relay may replay any at any time.
type debts struct {
	*traffic.Workspace
	echoes, copies, replays *ledger.Account
	// open holds the commits that have not come back to their authors, by the sums of their messages.
	open          map[uint64]*Commit
	logs          []log          // by group
	subscriptions []subscription // as package members numbers them
	auditing      *auditing
	// newestEcho is when a commit last came back to its author.
	newestEcho time.Duration

	delivered, replayed *int64
	arrived             *observe.Topic[Arrived]
	tellSent            func(sending)
	tellSeen            func(sighting)
}

// log is a group's commits by seq, as far as any device has seen them.
type log struct {
	entries []entry
	// own says that the log has reached the commits of this run.
	own bool
	// former holds the seqs, by sum, of the commits that a restore may have taken away and that nobody has had since.
	former map[uint64]uint64
}

type entry struct {
	sum    uint64        // 0 until someone has had it
	author int32         // -1 for a commit from before the run
	sentAt time.Duration // for one of this run
	// commit is set for one of this run, until every member has had it.
	commit *Commit
}

func newDebts(w *traffic.Workspace) *debts {
	levels := w.Ledger.Levels
	d := &debts{
		Workspace: w, newestEcho: -clock.Never, open: map[uint64]*Commit{}, logs: make([]log, w.Groups.Len()),
		echoes:        w.Ledger.Account(ledger.Terms{Debt: results.OwedEchoes, Level: levels.Ack, Limit: levels.Worst}),
		copies:        w.Ledger.Account(ledger.Terms{Debt: results.OwedCommits, Measure: results.Commit, Level: levels.Delivery, Limit: levels.Worst}),
		replays:       w.Ledger.Account(ledger.Terms{Debt: results.OwedReplays, Life: ledger.Answer, Limit: levels.Worst}),
		subscriptions: make([]subscription, w.Groups.Subscriptions()), arrived: observe.TopicOf[Arrived](w.Stream),
		delivered: w.Tally.Counter(results.CommitsDelivered), replayed: w.Tally.Counter(results.CommitsReplayed),
	}
	for g := range d.logs {
		d.logs[g].entries = make([]entry, w.Pasts[g].Commits)
	}
	observe.On(w.Stream, d.received)
	observe.On(w.Stream, d.sent)
	d.followSubscriptions()
	d.share()
	d.followRestores()
	return d
}

func (d *debts) sum(message []byte) uint64 { return xxhash.Sum64(message) | 1 }

func (d *debts) sent(o Sent) {
	c := o.Commit
	if c.SentAt != clock.Never {
		return
	}
	sum := d.sum(c.Message)
	c.SentAt, d.open[sum] = d.Now(), c
	label, _ := presence.ReadLabel(c.Message)
	d.tellSent(sending{label, c.Group, sum, c.SentAt - c.Due})
	c.echo = ledger.Entry{Frame: echo{c}, Sender: c.Sender, Group: c.Group, Due: c.Due, SentAt: c.SentAt}
	if c.Once {
		c.echo.Excuse = results.OverBudget
	}
	d.echoes.OpenFor(&c.echo)
	d.Tally.Count(results.CommitsSent, 1)
}

func (d *debts) received(o Received) {
	g, sum := d.Keys.GroupIndex(o.Frame.Group), d.sum(o.Frame.Message)
	var e *entry
	if g >= 0 {
		e = d.place(o, g, sum)
	}
	s := d.subscription(o.Reader, g)
	if e == nil || (s == nil && int(e.author) != o.Reader) {
		d.copies.Receive(nil, o.Reader, 0)
		if e == nil && g >= 0 && d.sealed(g, o.Frame.Message) {
			observe.Emit(d.Stream, Misnumbered{o, g})
		} else {
			observe.Emit(d.Stream, Strange{o, g})
		}
		return
	}
	if c := d.open[sum]; c != nil && c.Sender == o.Reader {
		d.echoes.Receive(&c.echo, c.Sender, len(o.Frame.Message))
		d.Tally.Count(results.CommitsStored, 1)
		d.echo(c, sum, d.Now())
		d.tellSeen(sighting{o.Reader, g, sum, o.Frame.Seq})
	} else if c := e.commit; c != nil && c.Sender != o.Reader && !c.Entry.Delivered() {
		d.tellSeen(sighting{o.Reader, g, sum, o.Frame.Seq})
	}
	if s != nil {
		d.deliver(o, g, s, e)
	}
}

// echo notes that a commit came back to its author at that time.
func (d *debts) echo(c *Commit, sum uint64, at time.Duration) {
	delete(d.open, sum)
	c.EchoAt, c.Message, d.newestEcho = at, nil, at
	observe.Emit(d.Stream, Echoed{c})
}

func (d *debts) sealed(g int, message []byte) bool {
	label, _ := presence.ReadLabel(message)
	_, sealed := d.Keys.Open(g, message)
	return sealed && label.Holds == presence.ACommit
}

// place returns the entry of the commit that a frame holds, and makes it if this is its first sighting.
// It returns nil if the frame cannot be that group's commit of that seq.
func (d *debts) place(o Received, g int, sum uint64) *entry {
	l, seq, c := &d.logs[g], o.Frame.Seq, d.open[sum]
	if seq < uint64(len(l.entries)) && l.entries[seq].sum != 0 {
		if l.entries[seq].sum != sum {
			return nil
		}
		return &l.entries[seq]
	}
	e := entry{sum: sum, author: -1}
	switch {
	case seq > uint64(len(l.entries))+maxLeap:
		return nil
	case seq < uint64(d.Pasts[g].Commits):
		if sum != d.sum(Old(o.Frame.Group, int(seq), d.Pasts[g].CommitSize)) {
			return nil
		}
	case c != nil && c.Group == g && !c.Numbered:
		c.Seq, c.Numbered, l.own = seq, true, true
		e.author, e.commit = int32(c.Sender), c
		e.sentAt = c.SentAt
		d.copies.Open(&c.Entry, d.Ledger.Colleagues(g, c.Sender), members.Set{})
	case l.survived(sum, seq):
	case d.Reused && c == nil && !l.own && !d.sealed(g, o.Frame.Message):
		d.Tally.Odd("Commits that earlier runs had left in the groups, and that each SUB replayed")
	default:
		return nil
	}
	for uint64(len(l.entries)) <= seq {
		l.entries = append(l.entries, entry{})
	}
	l.entries[seq] = e
	return &l.entries[seq]
}
