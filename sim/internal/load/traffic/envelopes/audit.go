package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// mostFetches is how many stretches of a workspace are fetched at random: so many of the run's own, and as many older ones.
	mostFetches = 128
	// After fetchFor, each remaining group has only its ends fetched, and whatever the relay disputes.
	fetchFor = 5 * time.Second
	// mostRequests is how many requests the audit may make on one connection, apart from fetches that are needed. A relay allows
	// 300 SUBs and 600 RECONs a minute. A SUB leads to two RECONs at most, and so counts as subCosts requests.
	mostRequests, subCosts = 480, 2
	// fewRequests fit into those budgets even beside a SUB for each of 256 groups.
	fewRequests = 64
	// mostClaims leaves a relay room, in its 1,024 ranges, to describe what it disputes.
	mostClaims = 500
	// windowMargin allows for envelopes that a relay has stored and that no device has seen.
	windowMargin = 1024
)

// audit asks the relay, one group after another, whether it still stores what it acknowledged and what it held before the run.
// It compares the whole log by fingerprint, and then fetches stretches of it, since a relay can hold a hash without its envelope.
type audit struct {
	*debts
	// Fetches that are not needed end at sampleUntil.
	sampleUntil time.Duration
	spent       map[int]int // requests, by device
	// It takes the groups from group up to end, exclusive, and in each the seqs that are less than below.
	group, end int
	below      uint64
	// report is given each outcome, and emits it sooner or later.
	report func(whole bool, emit func())
	asking bool
	inquiry
}

// inquiry is the audit of one group.
type inquiry struct {
	auditor *device.Device
	parts   []*part
	// The first uncompared of the parts have yet to be described to the relay.
	uncompared int
	queue      []*fetch // nil until the fingerprints have been compared
	// subscribedOn is the auditor's Since at the SUB whose answer is awaited, if subscribing is set.
	subscribing  bool
	subscribedOn time.Duration
	// own is the outcome for what the run wrote, and earlier for what was stored before the run or a restart.
	own     Audited
	earlier Recalled
}

// Audit implements traffic.Module.
func (m *Module) Audit(deadline time.Duration) bool {
	if m.audit == nil {
		m.audit, m.auditing = &audit{debts: m.debts, sampleUntil: m.Now() + fetchFor, spent: map[int]int{}}, true
		m.audit.end, m.audit.below, m.audit.report = len(m.logs), wire.EndOfLog, func(_ bool, emit func()) { emit() }
		if _, restarts := m.Plan.LastRestart(); restarts {
			// A run with a restart is mainly about what survived it, so sampling gets more time.
			m.audit.sampleUntil = m.Now() + max(fetchFor, (deadline-m.Now())/3)
		}
	}
	a := m.audit
	if m.Now() < deadline {
		a.advance()
		return a.group == len(a.logs)
	}
	for a.group < len(a.logs) {
		a.abandon()
	}
	return true
}

// advance goes on until it has to wait. Answers call it too.
func (a *audit) advance() {
	for !a.asking && a.group < a.end && !a.Halted {
		switch {
		case a.skips():
			a.group++
		case a.auditor == nil:
			a.auditor = a.Auditor(a.group)
		case !a.auditor.CaughtUp():
			return
		case a.parts == nil:
			a.begin()
		case a.uncompared > 0:
			a.compare()
		case a.queue == nil:
			a.plan()
		case len(a.queue) == 0:
			a.finish(Whole)
		case !a.fetchNext():
			return
		}
	}
}

// skips reports whether the present group has nothing to audit, or is another shard's to audit.
func (a *audit) skips() bool {
	return a.logs[a.group].empty() || (a.auditor == nil && a.Auditor(a.group) == nil)
}

func (a *audit) begin() {
	l := &a.logs[a.group]
	stretches := l.stretches(a.below)
	l.auditor, a.parts, a.uncompared = a.auditor, make([]*part, len(stretches)), len(stretches)
	end := l.end()
	if !a.auditing {
		end += 4 * windowMargin // the load goes on, and moves the relay's window
	}
	for i, s := range stretches {
		// The distance in seqs is an upper bound on how many envelopes lie between the stretch and the end of the log.
		a.parts[i] = &part{stretch: s, remote: end-s.lower > wire.ReconWindow-windowMargin}
	}
}

// finish reports on the group. f is the finding for whatever has none yet.
func (a *audit) finish(f Finding) {
	l, auditor := &a.logs[a.group], a.Auditor(a.group).Index
	own, earlier := a.own, a.earlier
	own.Auditor, own.Group, earlier.Auditor, earlier.Group = auditor, a.group, auditor, a.group
	if own.Finding == Whole {
		own.Finding = f
	}
	if earlier.Finding == Whole {
		earlier.Finding = f
	}
	earlier.Held = l.seeded.Envelopes()
	for _, p := range a.parts {
		if p.own && p.earlier {
			earlier.Held += p.size
		}
		earlier.Inherited = earlier.Inherited || p.inherited
	}
	if l.pastUnknown && earlier.Finding == Whole {
		earlier.Finding = Unanswered
	}
	if len(l.recent)+len(l.done.anchors) > 0 {
		a.report(own.Finding == Whole, func() { observe.Emit(a.Stream, own) })
	}
	if len(l.past) > 0 || l.pastUnknown || l.restartedAfter > 0 {
		a.report(earlier.Finding == Whole, func() { observe.Emit(a.Stream, earlier) })
	}
	a.group, a.inquiry, a.fetching = a.group+1, inquiry{}, nil
}

// abandon ends one group's audit for lack of time. The finding is Whole if only optional samples were left and none was overdue, and otherwise Unanswered.
func (a *audit) abandon() {
	overdue := a.fetching != nil && !a.asking && !a.subscribing
	switch {
	case a.skips():
		a.group++
	case a.queue != nil && !overdue && !slices.ContainsFunc(a.queue, func(f *fetch) bool { return f.needed }):
		a.finish(Whole)
	default:
		a.finish(Unanswered)
	}
}

// counts reports whether a part belongs in the figures of Recalled.
func (a *audit) counts(p *part) bool { return p.earlier && !p.inherited }

func (a *audit) credit(p *part, compared, fetched int) {
	if p.own {
		a.own.Compared, a.own.Fetched = a.own.Compared+compared, a.own.Fetched+fetched
	}
	if a.counts(p) {
		a.earlier.Compared, a.earlier.Fetched = a.earlier.Compared+compared, a.earlier.Fetched+fetched
	}
}

// condemn records a finding about a part in each outcome (own, earlier) that the part belongs to, unless that outcome already has one.
func (a *audit) condemn(p *part, f Finding, hash *wire.ID) {
	if p.own && a.own.Finding == Whole {
		a.own.Finding, a.own.From, a.own.Hash = f, p.lower, hash
	}
	if e := &a.earlier; p.earlier && e.Finding == Whole {
		e.Finding, e.From, e.To, e.BeforeRun = f, p.lower, p.upper-1, !p.own
		if n := len(p.items); n > 0 {
			e.To = p.items[n-1].Seq
		}
	}
}

// moot reports whether the part could change neither outcome.
func (a *audit) moot(p *part) bool {
	return (!p.own || a.own.Finding != Whole) && (!p.earlier || a.earlier.Finding != Whole)
}

func (a *audit) ask(question []wire.Range, then func(answer []wire.Range)) {
	g := a.group
	a.asking = true
	a.spent[a.auditor.Index]++
	a.auditor.Ask(g, question, func(answer []wire.Range) {
		a.asking = false
		if answer != nil && g == a.group && !a.Halted {
			then(answer)
			a.advance()
		}
	})
}

// compare describes the log, a message at a time from its end. A relay that has this very log answers with skips.
// Past the end the question has a fingerprint that is wrong on purpose, to catch a relay that agrees to anything.
func (a *audit) compare() {
	first := max(0, a.uncompared-mostClaims)
	parts := a.parts[first:a.uncompared]
	var q question
	for _, p := range parts {
		q.add(p.lower, p.claim())
	}
	q.add(a.parts[len(a.parts)-1].upper, wire.Range{Upper: wire.EndOfLog, Mode: wire.Fingerprinted})
	a.ask(q, func(answer []wire.Range) {
		if wire.Settled(answer) {
			a.finish(Agreeable)
			return
		}
		for _, p := range parts {
			if p.agreed = !p.disputedBy(answer); p.agreed {
				a.credit(p, p.size, 0)
			} else if p.disputed() && !p.own {
				a.condemn(p, Gone, nil) // the part predates the run, so an unacknowledged envelope cannot explain the difference
				a.earlier.From, a.earlier.To = min(a.earlier.From, p.lower), max(a.earlier.To, p.upper-1)
			}
		}
		a.uncompared = first
		if parts[0].remote && !parts[0].agreed {
			a.uncompared = 0 // the relay's window ends here
		}
	})
}

// plan chooses what to fetch: the ends, every stretch that the relay disputes, those that it could not compare,
// and then as many others as there is room for.
func (a *audit) plan() {
	var ends []*part
	var needed, uncompared, own, older []*fetch
	for i, p := range a.parts {
		last := i == len(a.parts)-1
		if last && p.own && a.auditing {
			p.upper = wire.EndOfLog // whatever the relay holds past the end must be a member's too
		}
		end := i == 0 || last || p.own != a.parts[i+1].own || p.earlier != a.parts[i+1].earlier
		switch {
		case end && !p.remote:
			ends = append(ends, p)
		case end || p.disputed() || p.anchors:
			needed = append(needed, a.newFetch(true, p))
		case !p.agreed:
			uncompared = append(uncompared, a.newFetch(false, p))
		case p.own:
			own = append(own, a.newFetch(false, p))
		default:
			older = append(older, a.newFetch(false, p))
		}
	}
	a.queue = slices.Concat([]*fetch{a.newFetch(true, ends...)}, needed, a.sample(uncompared, mostFetches),
		a.sample(own, mostFetches/len(a.logs)), a.sample(older, mostFetches/len(a.logs)))
}

func (a *audit) newFetch(needed bool, parts ...*part) *fetch {
	return &fetch{parts: parts, auditor: a.auditor.Index, group: a.group, needed: needed, below: a.below, askedWith: -1}
}

func (a *audit) sample(all []*fetch, most int) []*fetch {
	a.Rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:min(len(all), most)]
}

// fetchNext works on the first fetch of the queue, and returns false if it has to wait.
func (a *audit) fetchNext() bool {
	f := a.queue[0]
	a.fetching = f
	if a.subscribing {
		a.subscribing, f.answeredAt = false, a.Now()
		if a.auditor.Since() != a.subscribedOn {
			f.askedWith = -1 // the answer went with the connection
		}
	}
	f.parts = slices.DeleteFunc(f.parts, func(p *part) bool { return a.moot(p) || a.complete(p) })
	switch {
	case len(f.parts) == 0 || (f.came > f.askedWith && !a.affords(f)):
		a.queue, a.fetching = a.queue[1:], nil
	case f.came > f.askedWith:
		a.request(f)
	case a.Now()-f.answeredAt < policy.Patience:
		return false
	default:
		a.giveUp(f)
	}
	return true
}

// complete reports whether all of a part has come, and if so enters that in the outcomes.
func (a *audit) complete(p *part) bool {
	switch _, missing := p.missing(p.got); {
	case missing:
		return false
	case p.agreed:
		a.credit(p, 0, p.size)
	case p.disputed() && len(p.got) == p.size:
		// Only an envelope that the question left out, because it had no ack, could have made the fingerprints differ.
		a.condemn(p, Denied, nil)
	default:
		a.credit(p, p.size, p.size)
	}
	return true
}

// affords reports whether there is time, and room in the auditor's budgets, for the fetch's next request.
func (a *audit) affords(f *fetch) bool {
	// Catching up may have taken a SUB for each of its groups within this minute.
	room := a.spent[f.auditor]+subCosts*len(a.Groups.Of(f.auditor)) < mostRequests
	if f.needed {
		return room || !f.remote() || a.spent[f.auditor] < fewRequests
	}
	return room && (f.askedWith >= 0 || a.Now() <= a.sampleUntil)
}

func (a *audit) request(f *fetch) {
	had := f.came
	a.lookedAt = a.Now()
	if !f.remote() {
		a.ask(f.request(), func([]wire.Range) { f.askedWith, f.answeredAt = had, a.Now() })
		return
	}
	f.askedWith, f.pushed = had, 0
	a.subscribing, a.subscribedOn = true, a.auditor.Since()
	a.spent[f.auditor] += subCosts
	a.auditor.Backfill(a.group, f.resumeAt())
}

// giveUp ends a fetch of which nothing more has come, long after the relay's answer.
func (a *audit) giveUp(f *fetch) {
	// A SUB replays the group's commits first, and backfills only as far as they leave room in the queue.
	crowdedOut := f.remote() && f.pushed == 0 && (a.Reused || a.Plan.HasCommits(a.Layout))
	for _, p := range f.parts {
		switch hash, _ := p.missing(p.got); {
		case crowdedOut:
		case p.agreed:
			a.condemn(p, Unserved, hash)
		default:
			a.condemn(p, Gone, hash)
		}
	}
	f.parts = nil
}
