// Package ledger keeps what a relay owes the devices of one workspace, and says how each debt ended.
//
// Each frame that a device sends makes the relay owe something: an answer to the sender, or a copy to each reader.
// A debt is paid if the frame came in time, and late if it came after the service level. It is released if the run can
// show a cause that touched that very sender or reader. Otherwise it is broken.
//
// The ledger knows no kind of traffic. Each kind opens an Account on its own Terms, and tells it what was sent and what came.
package ledger

import (
	"bytes"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
)

// Config is the workspace that a ledger is kept for.
type Config struct {
	Stream  *observe.Stream
	Excuses *excuse.Workspace
	Groups  *members.Groups
	Keys    *presence.Keyring
	Levels  scenarios.Service
	// Layout says which devices' debts it keeps, and Feed leads to the ledgers of the others.
	Layout plan.Workspace
	Feed   *feed.Feed
}

// Ledger is the accounts of one workspace. Its memory follows the subscriptions, and the frames that are in flight.
type Ledger struct {
	Config
	// Probing says that the devices are a probe's, whose floods and stalls are not held to the service level.
	// Bystander is the one among them whose latencies are still recorded, or -1.
	Probing   bool
	Bystander int

	clock    *clock.Clock
	tally    *tally.Tally
	accounts []*Account
	readers  []reader
	// deaf holds, for each group, the members whose subscription is not known to be in effect.
	deaf []members.Set
	// departed holds the devices that have been removed from the workspace.
	departed members.Set
	// older holds the devices that have had a connection of less than the newest protocol version.
	older members.Set
	// labelled holds the sheddable entries that may still arrive: by what they hold, by sender, and then in the order of their numbers.
	labelled [][][]*Entry
	// tunedIn are the subscriptions that have lately taken effect, oldest first. Only a shard keeps them.
	tunedIn []tuning

	tellHungUp  func(hungUp)
	tellReached func(presence.Label)
}

type reader struct {
	version uint16 // of the protocol, or 0 before its first connection
	// connectedAt is when its present connection began, or clock.Never if it has none.
	connectedAt time.Duration
	// arrivedAt is when its first began, or clock.Never until then.
	arrivedAt time.Duration
	// expected says that it has caught up, and has since lost no connection but by the relay's doing.
	expected bool
	// occupiedUntil is when its newest long request ended, or clock.Never while one is under way.
	occupiedUntil time.Duration
	queue         queue
}

// New starts to read a workspace's stream. cfg.Excuses must be reading it already, so that it sees each observation before the ledger does.
func New(cfg Config) *Ledger {
	t := cfg.Excuses.Tally
	l := &Ledger{Config: cfg, Bystander: -1, clock: t.Clock, tally: t, readers: slices.Repeat([]reader{{arrivedAt: clock.Never}}, cfg.Groups.Devices())}
	l.share()
	l.followAudience()
	l.followRequests()
	l.followReturns()
	observe.On(l.Stream, l.closed)
	observe.On(l.Stream, l.depart)
	cfg.Excuses.BeforeFault = l.faultBegan
	observe.On(l.Stream, func(observe.Tick) { l.sweep() })
	// These come last, so that a kind can first say what it knows of the frames that are missing.
	audited := false // the audit makes requests of its own, so an earlier flush proves nothing after it
	observe.Last(l.Stream, func(o observe.Auditing) {
		l.settleAll(o.Flushed)
		audited = true
	})
	observe.Last(l.Stream, func(o observe.Ending) { l.settleAll(o.Flushed && !audited) })
	return l
}

// Accounts are all that have been opened. The caller must not change the list.
func (l *Ledger) Accounts() []*Account { return l.accounts }

// Phase says where the latency of a frame between two devices belongs, if anywhere. then is the phase in which it was due.
func (l *Ledger) Phase(sender, reader int, due time.Duration, then tally.Phase) (p tally.Phase, recorded bool) {
	healthy := l.Excuses.Healthy(sender, due) && l.Excuses.Healthy(reader, due)
	switch {
	case l.Probing:
		return tally.BesideProbe, healthy && reader == l.Bystander && sender != reader
	case !healthy:
		return tally.Impaired, true
	}
	return then, true
}

// Identify reads a ciphertext that has arrived in a group. authentic says that a member sealed it for that group, as that
// kind of content. The entry is nil if the ledger has let go of it, as it does once everyone has had it.
func (l *Ledger) Identify(holds presence.Content, g int, ct []byte) (e *Entry, label presence.Label, authentic bool) {
	label, ok := presence.ReadLabel(ct)
	if !ok || label.Holds != holds || label.Member >= len(l.readers) || g < 0 {
		return nil, label, false
	}
	if e = l.Find(label); e != nil && e.Group == g && bytes.Equal(e.CT, ct) {
		return e, label, true
	}
	if _, authentic = l.Keys.Open(g, ct); !authentic {
		return nil, label, false
	}
	return e, label, true
}

// Find returns the sheddable entry with that label, or nil.
func (l *Ledger) Find(label presence.Label) *Entry {
	if int(label.Holds) >= len(l.labelled) || l.labelled[label.Holds] == nil {
		return nil
	}
	// Nearly every arrival is of its sender's newest frame.
	sent := l.labelled[label.Holds][label.Member]
	low, high := 0, len(sent)-1
	for low < high && sent[high].Number != label.Number {
		if middle := (low + high) / 2; sent[middle].Number < label.Number {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if high < 0 || sent[high].Number != label.Number {
		return nil
	}
	return sent[high]
}

func (l *Ledger) label(e *Entry) {
	label, _ := presence.ReadLabel(e.CT)
	for len(l.labelled) <= int(label.Holds) {
		l.labelled = append(l.labelled, nil)
	}
	if l.labelled[label.Holds] == nil {
		l.labelled[label.Holds] = make([][]*Entry, len(l.readers))
	}
	sent := &l.labelled[label.Holds][e.Sender]
	e.Number, e.holds, *sent = label.Number, label.Holds, append(*sent, e)
}

// unlabel drops the entries that the ledger has let go of from the list that holds this one.
func (l *Ledger) unlabel(e *Entry) {
	sent := &l.labelled[e.holds][e.Sender]
	*sent = slices.DeleteFunc(*sent, func(other *Entry) bool {
		other.unlabelled = other.forgotten
		return other.forgotten
	})
}

// Missed says that a debt has ended without the frame's having come as it should. It is broken unless it has an Excuse.
type Missed struct {
	*Entry
	Reader int
	Cause  Cause
	Excuse results.Excuse
	// Also is what a witness should tell beside the frame's own story.
	Also []Step
}

// Cause is what is known of a frame that did not come as it should.
type Cause uint8

// The causes.
const (
	Lost       Cause = iota // it is provably not coming
	Cut                     // the reader's connection ended first
	Slow                    // it is past its service level, and may yet have been on its way
	Undecided               // the run ended while it still had time
	Overtaken               // a frame came first that is promised to follow it
	Raced                   // so did one, which was being fanned out at the same time
	ToldLate                // a frame overtook it, and a downgrade notice came only afterwards
	Abandoned               // its kind has given up on it, and has said why
	Downgraded              // the reader had to fetch it, although its queue cannot have been full
)

// Kept says that a frame which a relay may not store has reached a connection that was made after it had been fanned out.
type Kept struct {
	*Entry
	Reader int
}

// Late says that a frame has come after its service level.
type Late struct {
	*Entry
	Reader int
	// By is how far it missed its level. Overdue says that it also missed the limit, which no frame may.
	By      time.Duration
	Overdue bool
}

// Step is one line of the story that a witness tells.
type Step struct {
	At     time.Duration
	Device int
	What   string
}
