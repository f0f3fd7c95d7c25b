package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

var sheddingNeverDowngrades = rule{
	name:  results.SheddingNoDowngrade,
	says:  "Only an envelope that did not fit its queue downgrades a reader. One that stalls among beats loses beats and nothing else.",
	needs: needsCell(results.SheddingNoDowngrade, "a stall-probe among beats"),
	watch: func(e *evidence) {
		c := &shedding{evidence: e}
		observe.On(e.Stream, c.notice)
		observe.On(e.Stream, c.arrived)
		observe.On(e.Stream, func(o observe.CaughtUp) { c.settle(e.Groups.Subscription(o.Device, o.Group)) })
		observe.On(e.Stream, c.closed)
		observe.On(e.Stream, func(observe.Ended) {
			for _, subscription := range slices.Sorted(maps.Keys(c.accounts)) {
				c.settle(subscription)
			}
		})
		e.onMissed(func(o ledger.Missed) {
			if o.Cause == ledger.Downgraded {
				e.broke(o, "was not pushed, and the reader was downgraded although its queue cannot have been full")
			}
		}, results.OwedEnvelopes)
		e.judgeCells(c.stalled)
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenProbes],
			fmt.Sprintf("%s beats were shed from stalled probes, and none was downgraded", words.Count(e.Seen[seenBeats])),
			"no probe was shown to have missed beats")
	},
}

// shedding pairs each notice with an envelope that fan-out missed.
type shedding struct {
	*evidence
	accounts map[int]*account // by subscription; a reader that keeps up has none
}

type account struct {
	unmatched []notice // notices that no missed envelope accounts for yet
	misses    int      // missed envelopes that no notice has been paired with yet
	missedAt  time.Duration
}

type notice struct {
	observe.Notice
	at time.Duration
}

func (c *shedding) account(subscription int) *account {
	if c.accounts == nil {
		c.accounts = map[int]*account{}
	}
	if c.accounts[subscription] == nil {
		c.accounts[subscription] = &account{}
	}
	return c.accounts[subscription]
}

func (c *shedding) notice(o observe.Notice) {
	subscription := c.Groups.Subscription(o.Device, o.Group)
	if subscription < 0 {
		c.violated(o.Device, o.Group, "a device that never subscribed was downgraded", c.now(o.Device, "downgrade notice"))
		return
	}
	_, oldest := envelopes.Of(c.Workspace).Lacking(o.Device, o.Group, c.Now())
	if c.Excuses.Hindered(o.Device, min(oldest, c.Now()), c.Now()) == excuse.None {
		c.Tally.Odd("Downgrades of readers that were keeping up")
	}
	a := c.account(subscription)
	if a.misses > 0 {
		a.misses--
		return
	}
	a.unmatched = append(a.unmatched, notice{o, c.Now()})
}

func (c *shedding) arrived(o envelopes.Arrived) {
	if o.Backlog || (!o.Fetched && len(c.accounts) == 0) {
		return
	}
	subscription := c.Groups.Subscription(o.Reader, o.Group)
	if !o.Fetched {
		if a := c.accounts[subscription]; a != nil && len(a.unmatched) == 0 && o.SentAt > a.missedAt+policy.NoticeLife {
			delete(c.accounts, subscription)
		}
		return
	}
	a := c.account(subscription)
	i := slices.IndexFunc(a.unmatched, func(n notice) bool { return o.SentAt <= n.at })
	if i < 0 {
		a.misses, a.missedAt = a.misses+1, c.Now()
		return
	}
	a.unmatched = slices.Delete(a.unmatched, i, i+1)
}

// settle fails the notices that no envelope, fetched or still missing, accounts for.
func (c *shedding) settle(subscription int) {
	a := c.accounts[subscription]
	if a == nil {
		return
	}
	used := 0
	for _, n := range a.unmatched {
		if lacking, _ := envelopes.Of(c.Workspace).Lacking(n.Device, n.Group, n.at); lacking > used {
			used++
			continue
		}
		c.violated(n.Device, n.Group, "the reader was downgraded although it had missed no envelope",
			step{At: n.at, Device: n.Device, What: "downgrade notice"}, c.now(n.Device, "has no envelope to fetch"))
	}
	a.unmatched = nil
}

func (c *shedding) closed(o observe.Closed) {
	for _, g := range c.Groups.Of(o.Device) {
		subscription := c.Groups.Subscription(o.Device, int(g))
		c.settle(subscription)
		delete(c.accounts, subscription)
	}
}

func (c *shedding) stalled(o probe.Cell) finding {
	f := onlyShed(o, "a probe that stalled among beats")
	if f.held() {
		c.seen(seenBeats, o.Shed)
	}
	return f
}
