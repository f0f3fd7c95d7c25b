// Package compaction is the deletion of a group's history: the snapshots and the checkpoint that stand in for it,
// the authorizers' consent, and the DROP. It takes the groups of the first workspace one after another.
package compaction

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model}

// Module is the compactions of one workspace.
type Module struct {
	traffic.Passive
	w       *traffic.Workspace
	log     *envelopes.Module
	answers *ledger.Account
	// jobs are those that have not ended, of which only the first is ever under way. Every shard has them all.
	jobs []job
	// stage is the newest step of the first job, and steward is nil unless this shard carries that job out.
	stage   step
	steward *steward
	// Acks are timed for the envelopes that were due from the newest DROP until its end.
	droppingFrom, droppingTo time.Duration
	dropper                  int
	// extra counts, by group, the envelopes below the barrier that the relay has chosen to keep beside the anchors.
	extra map[int]int64
	// restoresLeft counts the restores that have yet to happen. Each comes before any compaction, and may begin late.
	restoresLeft int
	tellStep     func(step)
	tellHeard    func(devices int)
}

// job is the compaction of one group.
type job struct {
	scenarios.Event
	group int
	due   time.Duration
}

// step is how far the first job has come, as its steward tells the other shards.
type step struct {
	Stage   stage
	Steward int
	Anchors wire.Items
}

type stage uint8

const (
	notBegun stage = iota
	pinned         // its snapshots are about to be written
	ordered        // its DROP is about to be sent
	deleted
	untouched
)

// Ordered says that a DROP is about to be sent for a group. Every shard emits it.
type Ordered struct{ Group int }

func newModule(w *traffic.Workspace) traffic.Module {
	// A group that other runs use holds what this one did not make.
	if !w.Plan.Compacts(w.Layout) || w.Reused {
		return nil
	}
	m := &Module{w: w, log: envelopes.Of(w), extra: map[int]int64{}, droppingFrom: clock.Never}
	m.answers = w.Ledger.Account(ledger.Terms{Debt: results.OwedDrops, Life: ledger.Answer, Limit: w.Ledger.Levels.Worst})
	m.tellStep = feed.Open(w.Feed, func(s step, _ feed.When) {
		m.take(s)
		if s.Stage == pinned || s.Stage == ordered {
			m.tellHeard(len(w.Local()))
		}
	})
	m.tellHeard = feed.Open(w.Feed, func(devices int, _ feed.When) {
		if m.steward != nil {
			m.steward.unaware -= devices
		}
	})
	observe.On(w.Stream, func(o envelopes.Accepted) {
		if o.Due >= m.droppingFrom && o.Due <= m.droppingTo && o.Sender != m.dropper && w.Layout.Holds(o.Sender) && w.Excuses.Healthy(o.Sender, o.Due) {
			w.Tally.Time(results.AckBesideDrop, w.Now()-o.Due)
		}
	})
	observe.On(w.Stream, func(observe.Restored) { m.restoresLeft-- })
	observe.On(w.Stream, func(observe.Auditing) { m.stop() })
	observe.On(w.Stream, func(observe.Ending) { m.stop() })
	return m
}

// Of returns a workspace's compactions, or nil if it has none.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

// Schedule implements traffic.Module.
func (m *Module) Schedule(start, _ time.Duration) {
	for _, e := range m.w.Plan.Scenario.Events {
		if e.Do == scenarios.Restore {
			m.restoresLeft++
		}
		if e.Do != scenarios.Compact {
			continue
		}
		first, end := 0, m.w.Layout.Groups
		if e.Channel != "" {
			first, end = m.w.Plan.Channel(e.Channel)
		}
		for g := first; g < end; g++ {
			if len(m.w.Staying(g)) > 0 {
				m.jobs = append(m.jobs, job{e, g, start + e.At.D()})
			}
		}
	}
	slices.SortStableFunc(m.jobs, func(a, b job) int { return cmp.Compare(a.due, b.due) })
	m.next()
}

// next sets the first job going, if this shard holds its steward, which is the member that audits the group.
func (m *Module) next() {
	if m.stage, m.steward = (step{}), nil; len(m.jobs) > 0 {
		if d := m.w.Auditor(m.jobs[0].group); d != nil {
			m.steward = newSteward(m, m.jobs[0], d)
		}
	}
}

// take acts on a step, in every shard.
func (m *Module) take(s step) {
	if len(m.jobs) == 0 {
		return
	}
	g := m.jobs[0].group
	switch m.stage = s; s.Stage {
	case pinned:
		m.log.Pin(g)
	case ordered:
		m.log.Order(g, s.Anchors)
		m.droppingFrom, m.droppingTo, m.dropper = m.w.Now(), clock.Never, s.Steward
		observe.Emit(m.w.Stream, Ordered{g})
	default:
		m.log.Conclude(g, s.Stage == deleted)
		m.jobs, m.droppingTo = m.jobs[1:], min(m.droppingTo, m.w.Now())
		m.next()
	}
}

// stop gives up what is left when the run ends. A DROP whose outcome is not known may yet be carried out.
func (m *Module) stop() {
	if len(m.jobs) == 0 {
		return
	}
	if m.steward != nil {
		m.steward.abandon(len(m.jobs))
	}
	m.log.Conclude(m.jobs[0].group, m.stage.Stage == ordered)
	m.jobs, m.steward = nil, nil
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	f, ok := wire.As[wire.Drop](frame)
	switch r := m.asking(d); {
	case ok && r != nil:
		r.answered(f)
	case ok && len(m.jobs) > 0:
		observe.Emit(m.w.Stream, observe.Malformed{Device: d.Index, Why: "a DROP that answers nothing", Unasked: true})
	}
	return ok
}

// asking returns the DROP whose answer a device waits for, or nil.
func (m *Module) asking(d *device.Device) *request {
	if s := m.steward; s != nil && s.device == d && s.request != nil && !s.request.over {
		return s.request
	}
	return nil
}

// Down implements device.Traffic.
func (m *Module) Down(d *device.Device) {
	if r := m.asking(d); r != nil {
		r.end(false)
	}
}

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, _ wire.Error) device.Fit {
	if m.asking(d) != nil {
		return device.Awaited
	}
	return device.Unrelated
}

// Refused implements device.Traffic.
func (m *Module) Refused(d *device.Device, refusal device.Refusal) {
	if r := m.asking(d); r != nil {
		r.refused(refusal.Error)
	}
}

// Idle implements traffic.Module. A compaction that is left keeps every device busy, so that the run waits for its outcome.
func (m *Module) Idle(*device.Device) bool { return len(m.jobs) == 0 }
