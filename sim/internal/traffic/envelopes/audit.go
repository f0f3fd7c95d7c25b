package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

const (
	// mostFetches is how many stretches of a workspace are fetched again, which is well within a connection's 600 requests a minute.
	mostFetches = 128
	// After fetchFor, each remaining group has only its newest stretch fetched, and any that the relay disputes.
	fetchFor = 5 * time.Second
)

// audit asks the relay, one group after another, whether it still stores what it acknowledged.
// It compares the whole log by fingerprint, and then fetches stretches of it, since a relay can hold a hash without its envelope.
type audit struct {
	*record
	began   time.Duration
	group   int
	asking  bool
	auditor *device.Device
	outcome Audited
	queue   []*fetch // nil until the fingerprints have been compared
}

// fetch is one stretch on its way back from the relay.
type fetch struct {
	stretch
	auditor, group int
	disputed       bool
	got            wire.Items
	// askedWith is how many had come when the relay was last asked, or -1 before that, and answeredAt is when it answered.
	askedWith  int
	answeredAt time.Duration
}

// takes reports whether a pushed envelope answers the fetch, and keeps it if so. The fetch may be nil.
func (f *fetch) takes(reader, g int, item wire.Item) bool {
	if f == nil || reader != f.auditor || g != f.group || item.Seq < f.lower || item.Seq >= f.upper {
		return false
	}
	if i := f.got.Index(item.Seq); i == len(f.got) || f.got[i].Seq != item.Seq {
		f.got = slices.Insert(f.got, i, item)
	}
	return true
}

// missing returns the first envelope that has not come, if the stretch still lists them, and whether any has not.
func (f *fetch) missing() (hash *wire.ID, some bool) {
	if f.items == nil {
		return nil, len(f.got) < chunkSize || f.got.Fingerprint() != f.fingerprint
	}
	for _, item := range f.items {
		if i := f.got.Index(item.Seq); i == len(f.got) || f.got[i] != item {
			return &item.Hash, true
		}
	}
	return nil, false
}

// Audit implements traffic.Module.
func (m *Module) Audit(deadline time.Duration) bool {
	if m.audit == nil {
		m.audit, m.auditing = &audit{record: m.record, began: m.Now()}, true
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
	for !a.asking && a.group < len(a.logs) && !a.Halted {
		switch {
		case len(a.logs[a.group].recent) == 0:
			a.group++
		case a.auditor == nil:
			a.pickAuditor()
		case !a.auditor.CaughtUp():
			return
		case a.queue == nil:
			a.compare()
		case len(a.queue) == 0:
			a.finish(Whole)
		case !a.fetchNext():
			return
		}
	}
}

// pickAuditor takes a different member for each group, so that no one connection runs out of requests.
func (a *audit) pickAuditor() {
	readers := slices.Collect(a.Groups.Readers(a.group).All)
	a.auditor = a.Devices[readers[a.group%len(readers)]]
	a.outcome = Audited{Auditor: a.auditor.Index, Group: a.group}
}

func (a *audit) finish(f Finding) {
	a.outcome.Finding = f
	observe.Emit(a.Stream, a.outcome)
	a.group, a.auditor, a.queue, a.fetching = a.group+1, nil, nil, nil
}

// abandon ends one group's audit for lack of time.
func (a *audit) abandon() {
	switch f := a.fetching; {
	case len(a.logs[a.group].recent) == 0:
		a.group++
	case a.outcome.Group == a.group && a.outcome.Fetched > 0 && (f == nil || (a.asking && !f.disputed)):
		a.finish(Whole)
	default:
		a.outcome = Audited{Group: a.group}
		a.finish(Unanswered)
	}
}

func (a *audit) ask(question []wire.Range, then func(answer []wire.Range)) {
	g := a.group
	a.asking = true
	a.auditor.Ask(g, question, func(answer []wire.Range) {
		a.asking = false
		if answer != nil && g == a.group && !a.Halted {
			then(answer)
			a.advance()
		}
	})
}

// compare describes the whole log. A relay that has this very log answers with skips up to its end.
// Past the end the question has a fingerprint that is wrong on purpose, to catch a relay that agrees to anything.
func (a *audit) compare() {
	stretches := a.logs[a.group].stretches()
	var question []wire.Range
	if from := stretches[0].lower; from > 1 {
		question = append(question, wire.Range{Upper: from})
	}
	for _, s := range stretches {
		question = append(question, wire.Range{Upper: s.upper, Mode: wire.Fingerprinted, Fingerprint: s.fingerprint})
	}
	a.ask(append(question, wire.Range{Upper: wire.EndOfLog, Mode: wire.Fingerprinted}), func(answer []wire.Range) {
		if wire.Settled(answer) {
			a.finish(Agreeable)
			return
		}
		a.plan(stretches, answer)
	})
}

// plan chooses what to fetch: every stretch that the relay disputes, the newest, and then as many others as there is room for.
func (a *audit) plan(stretches []stretch, answer []wire.Range) {
	var agreed []*fetch
	for i, s := range stretches {
		a.outcome.Compared += s.size()
		f := &fetch{stretch: s, auditor: a.auditor.Index, group: a.group, disputed: disputes(answer, s), askedWith: -1}
		if i == len(stretches)-1 {
			f.upper = wire.EndOfLog // whatever the relay holds past the end must be a member's too
		}
		if f.disputed || f.upper == wire.EndOfLog {
			a.queue = append(a.queue, f)
		} else {
			agreed = append(agreed, f)
		}
	}
	a.Rand.Shuffle(len(agreed), func(i, j int) { agreed[i], agreed[j] = agreed[j], agreed[i] })
	a.queue = append(a.queue, agreed[:min(len(agreed), mostFetches/len(a.logs))]...)
}

// disputes reports whether an answer has anything but a skip for any part of a stretch.
func disputes(answer []wire.Range, s stretch) bool {
	var lower uint64
	for _, r := range answer {
		if r.Mode != wire.Skip && lower < s.upper && r.Upper > s.lower {
			return true
		}
		lower = r.Upper
	}
	return false
}

// fetchNext works on the first stretch of the queue, and returns false if it has to wait.
func (a *audit) fetchNext() bool {
	f := a.queue[0]
	a.fetching = f
	hash, missing := f.missing()
	a.outcome.From, a.outcome.Hash = f.lower, hash
	switch {
	case f.askedWith < 0 && !f.disputed && a.outcome.Fetched > 0 && a.Now()-a.began > fetchFor:
		a.queue, a.fetching = a.queue[1:], nil
	case !missing && f.disputed && len(f.got) == f.size():
		// Only an envelope that the question left out, because it had no ack, could have made the fingerprints differ.
		a.finish(Denied)
	case !missing:
		a.outcome.Fetched += f.size()
		a.queue, a.fetching = a.queue[1:], nil
	case len(f.got) > f.askedWith:
		had := len(f.got)
		a.ask(wire.Requesting(f.lower, f.upper, f.got), func([]wire.Range) { f.askedWith, f.answeredAt = had, a.Now() })
	case a.Now()-f.answeredAt < traffic.Patience:
		return false
	case f.disputed:
		a.finish(Gone)
	default:
		a.finish(Unserved)
	}
	return true
}
