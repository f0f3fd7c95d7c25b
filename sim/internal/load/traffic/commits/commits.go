// Package commits is MLS handshake messages, which change a group's keys. A member that misses one, or applies two
// in the wrong order, can read nothing afterwards. So a relay stores them in order, and replays all of them for every SUB.
package commits

import (
	"math/rand/v2"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model, Sealed: sealed}

// Module is the commits of one workspace.
type Module struct {
	*debts
	authors  map[int]*author // by device
	received *observe.Topic[Received]
}

// author is one device's commits that have not come back yet.
type author struct {
	made    uint64
	pending []*pending
	// heldUntil is when a refusal's retry_after lets commits go again.
	heldUntil time.Duration
	retries   uint8
	// sent counts the transmissions of the present connection.
	sent int
}

type pending struct {
	*Commit
	inFlight bool
	// resendAt is when it goes again if it has still not come back, or 0.
	resendAt time.Duration
}

// Style says how a commit differs from an ordinary one.
type Style struct {
	Group int
	// Size is the scenario's if it is 0.
	Size int
	// Once marks a commit that the relay may refuse, and that is then forgotten.
	Once bool
}

func newModule(w *traffic.Workspace) traffic.Module {
	// A group that earlier runs have used may hold their commits, which every SUB replays.
	if !w.Plan.HasCommits(w.Layout) && !w.Reused {
		return nil
	}
	m := &Module{debts: newDebts(w), authors: map[int]*author{}, received: observe.TopicOf[Received](w.Stream)}
	observe.On(w.Stream, m.echoed)
	observe.On(w.Stream, func(o observe.Ready) { m.flush(w.Devices[o.Device]) })
	observe.On(w.Stream, m.countUnanswered)
	return m
}

// Of returns a workspace's commits, or nil if the run has none.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

// Schedule implements traffic.Module. A group makes no commit while none of its members is there to make it.
// However low the rate, the first group makes one, so that the run tests commits.
func (m *Module) Schedule(start, end time.Duration) {
	settings, dice := m.Plan.Scenario.Commits, rand.New(rand.NewPCG(m.Rand.Uint64(), 0))
	for g := 0; g < m.Groups.Len() && settings != nil; g++ {
		offset := traffic.Spread(m.Layout.Index*m.Groups.Len()+g, m.Plan.Shift()/3)
		if settings.Rate > 0 && g == 0 && m.Layout.Index == 0 && float64(settings.Rate)*(end-start).Seconds() < 1 {
			offset = float64(settings.Rate) * (end - start).Seconds() / 3
		}
		m.Clock.Pace(clock.Load{Start: start, End: end, Rate: float64(settings.Rate), Offset: offset}, func(due time.Duration) bool {
			if d := m.author(g, dice); d != nil {
				m.Work(d, Style{Group: g}, due)
			}
			return !m.Halted
		})
	}
}

// author picks the member that makes a group's next commit. Every shard picks the same, and gets nil unless it holds that device.
func (m *Module) author(g int, dice *rand.Rand) *device.Device {
	readers := slices.Collect(m.Groups.Readers(g).All)
	first := dice.IntN(len(readers))
	for i := range readers {
		if member := readers[(first+i)%len(readers)]; m.Excuses.Ready(member) {
			return m.Devices[member]
		}
	}
	return nil
}

// Work has a device of the population commit, unless too many of its commits have yet to come back.
func (m *Module) Work(d *device.Device, s Style, due time.Duration) {
	a := m.authors[d.Index]
	if a != nil && len(a.pending)*max(s.Size, m.Plan.Scenario.CommitSize(), traffic.AlwaysRoom/4) > traffic.DeviceRoom {
		m.Tally.Count(results.FramesWithheld, 1)
	} else if !m.Withholds(d.Index) {
		m.Make(d, s, due)
	}
}

// Make has a device commit, and send that as soon as it may.
func (m *Module) Make(d *device.Device, s Style, due time.Duration) *Commit {
	a := m.authors[d.Index]
	if a == nil {
		a = &author{}
		m.authors[d.Index] = a
	}
	if s.Size == 0 {
		s.Size = m.Plan.Scenario.CommitSize()
	}
	a.made++
	message := m.Keys.Seal(s.Group, presence.Label{Holds: presence.ACommit, Member: d.Index, Number: a.made}, nil, s.Size)
	c := New(d.Index, s.Group, message, due)
	c.Once, a.pending = s.Once, append(a.pending, &pending{Commit: c})
	m.flush(d)
	return c
}

// flush sends what waits. A device commits only once it has applied the replay, since a commit builds on the ones before it.
func (m *Module) flush(d *device.Device) {
	a := m.authors[d.Index]
	if a == nil || !d.Settled() || m.Now() < a.heldUntil || m.Halted {
		return
	}
	for _, p := range a.pending {
		if !p.inFlight {
			p.inFlight, a.sent = true, a.sent+1
			observe.Emit(m.Stream, Sent{p.Commit})
			d.Send(wire.Handshake{Group: m.Keys.Groups[p.Group], Message: p.Message}.Encode())
		}
	}
}

func (m *Module) echoed(o Echoed) {
	if a := m.authors[o.Sender]; a != nil {
		a.pending, a.retries = slices.DeleteFunc(a.pending, func(p *pending) bool { return p.Commit == o.Commit }), 0
	}
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	f, ok := wire.ViewHandshake(frame)
	if ok {
		m.received.Emit(Received{d.Index, f})
	}
	return ok
}

// Up implements device.Traffic. What waits is sent when the device is ready.
func (*Module) Up(*device.Device) {}

// Down implements device.Traffic.
func (m *Module) Down(d *device.Device) {
	a := m.authors[d.Index]
	if a == nil {
		return
	}
	a.pending, a.sent = slices.DeleteFunc(a.pending, func(p *pending) bool { return p.Once }), 0
	for _, p := range a.pending {
		p.inFlight, p.resendAt = false, 0
	}
}

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, e wire.Error) device.Fit {
	a := m.authors[d.Index]
	switch {
	case a == nil || !slices.ContainsFunc(a.pending, func(p *pending) bool { return p.inFlight }):
		return device.Unrelated
	case e.Is(wire.RateLimited) && e.Limit() == wire.CommitBudget && a.sent > wire.CommitBudget:
		return device.Recognised
	}
	return device.Awaited
}

// Refused implements device.Traffic. A commit that is sent again gets its first seq back, so any refusal may be acted on.
func (m *Module) Refused(d *device.Device, r device.Refusal) {
	if m.Fits(d, r.Error) == device.Unrelated {
		return
	}
	a, again := m.authors[d.Index], r.Class == wire.ClassRetry || r.Class == wire.ClassQuota
	oldest := slices.IndexFunc(a.pending, func(p *pending) bool { return p.inFlight })
	if r.Mine {
		a.pending[oldest].echo.Refusal = r.Error
		m.Tally.Count(results.CommitsRefused, 1)
	}
	switch {
	case r.Mine && a.pending[oldest].Once:
		a.pending = slices.Delete(a.pending, oldest, oldest+1)
	case again:
		if r.Mine && r.Class == wire.ClassQuota {
			a.heldUntil = m.Now() + r.Wait()
			m.Clock.At(a.heldUntil, func() { m.flush(d) })
			if a.sent > wire.CommitBudget {
				observe.Emit(m.Stream, observe.OverBudget{Device: d.Index, From: a.pending[oldest].Due, Until: a.heldUntil})
			}
		}
		m.resendAt(d, a, m.Now()+r.Wait()+d.Backoff(a.retries))
	case r.Mine:
		a.pending[oldest].echo.Excuse = m.Excuses.RelayBroken(d.Index, a.pending[oldest].SentAt, m.Now())
		a.pending = slices.Delete(a.pending, oldest, oldest+1)
	}
}

// resendAt sends again whatever is in flight now and has not come back by then, unless it is to go again sooner.
func (m *Module) resendAt(d *device.Device, a *author, at time.Duration) {
	marked := false
	for _, p := range a.pending {
		if p.inFlight && !p.Once && (p.resendAt == 0 || p.resendAt > at+time.Second) {
			p.resendAt, marked = at, true
		}
	}
	if !marked {
		return
	}
	a.retries = min(a.retries+1, 8)
	m.Clock.At(at, func() {
		for _, p := range a.pending {
			if p.resendAt == at {
				p.inFlight, p.resendAt = false, 0
			}
		}
		m.flush(d)
	})
}

// Idle implements traffic.Module.
func (m *Module) Idle(d *device.Device) bool {
	a := m.authors[d.Index]
	return a == nil || !slices.ContainsFunc(a.pending, func(p *pending) bool { return !p.Once })
}

func (m *Module) countUnanswered(observe.Ended) {
	for _, d := range m.Local() {
		if !m.Idle(d) && !d.Departed() {
			m.Tally.Doubt(results.Unserved, "Some commits had not come back to their authors when the run ended, so they may not have been stored.")
		}
	}
}

// Survey implements traffic.Module.
func (m *Module) Survey(*results.Sample) (held int) {
	for _, a := range m.authors {
		for _, p := range a.pending {
			held += len(p.Message)
		}
	}
	return held
}

// Prompt implements traffic.Module. A commit must come without being asked for.
func (*Module) Prompt() {}

// Audit implements traffic.Module. One member of each group that has commits subscribes again, and must be replayed all of them.
func (m *Module) Audit(deadline time.Duration) bool { return m.audit(deadline) }
