package membership

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
)

// retryAfter is the wait before a set that the relay did not accept is sent again.
const retryAfter = time.Second

// admin publishes a workspace's access sets, one at a time. Only the shard that holds the first device has any to publish.
type admin struct {
	home    *traffic.Workspace
	sets    *ledger.Account
	outside members.Set
	queue   []*publication
	// failed says that the run itself cannot change the set.
	failed bool
}

// publication is the debt for one set.
type publication struct {
	ledger.Entry
	change   plan.Change
	accepted func()
	story    []ledger.Step
}

func (p *publication) String() string { return "the acceptance of a new access set" }

func (p *publication) Story() []ledger.Step { return p.story }

func newAdmin(w *traffic.Workspace) *admin {
	// Publishing a set takes a new connection, so it is allowed as long as a device that reconnects.
	limit := max(w.Ledger.Levels.Return, w.Ledger.Levels.Worst)
	a := &admin{home: w, sets: w.Ledger.Account(ledger.Terms{Debt: results.OwedAccess, Limit: limit})}
	for _, device := range w.Layout.Joiners() {
		a.outside.Add(device)
	}
	return a
}

// Publish has the devices of a change let in or left out, and calls accepted when the relay has taken that set.
func (a *admin) Publish(c plan.Change, accepted func()) {
	now, by := a.home.Now(), 0
	for !a.home.Layout.Stays(by) {
		by++
	}
	p := &publication{change: c, accepted: accepted, story: []ledger.Step{{At: now, Device: by, What: "publishes a new access set"}}}
	p.Entry = ledger.Entry{Frame: p, Sender: by, Due: now, SentAt: now}
	a.sets.OpenFor(&p.Entry)
	if a.queue = append(a.queue, p); len(a.queue) == 1 {
		a.next()
	}
}

func (a *admin) next() {
	if len(a.queue) == 0 || a.home.Halted {
		return
	}
	p := a.queue[0]
	for device := p.change.From; device < p.change.To; device++ {
		if a.outside.Remove(device); !p.change.Joins {
			a.outside.Add(device)
		}
	}
	a.home.ChangeAccess(presence.AccessChange{Workspace: a.home.Layout.Index, Outside: slices.Collect(a.outside.All)}, func(o presence.AccessOutcome) {
		switch {
		case a.home.Halted:
		case o.Own:
			a.failed = true
			a.home.Tally.Doubt(results.OwnFailure, "The access set could not be changed, which is not the relay's doing: "+o.Failure+".")
			a.sets.Release(p.Sender, results.GeneratorDelay, func(*ledger.Entry) bool { return true })
		case o.Failure != "":
			p.story = append(p.story[:1], ledger.Step{At: a.home.Now(), Device: p.Sender, What: "fails, since " + o.Failure})
			a.home.Clock.After(retryAfter, a.next)
		default:
			a.sets.Receive(&p.Entry, p.Sender, 0)
			a.queue = a.queue[1:]
			a.next()
			p.accepted()
		}
	})
}
