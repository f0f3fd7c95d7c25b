// Package membership is people who join a workspace or are removed from it: the access sets that say so, the commits and
// recovery wraps that go with that, a new device's first fetch, and a removed device's attempts to stay in.
package membership

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model}

const (
	// recordSize is that of the envelopes in which an admin announces a removal, and gives a receipt for it.
	recordSize = 512
	// lastWords is how long a device that is to be removed may wait for the answers to what it has sent.
	lastWords = 2 * time.Second
)

// Module is the joins and removals of one workspace.
type Module struct {
	traffic.Passive
	w *traffic.Workspace
	*admin
	wraps    *wraps
	past     *past
	outcasts []*Outcast
	// unfinished counts the events that have begun, and whose set has not been accepted.
	unfinished int
	// changedAt is when the relay last accepted a set.
	changedAt time.Duration
	// surrendered holds the devices, in any shard, that are ready to be removed.
	surrendered     members.Set
	tellSurrendered func(device int)
	tellAccepted    func(change int)
}

func newModule(w *traffic.Workspace) traffic.Module {
	if len(w.Plan.Changes(w.Layout)) == 0 && w.Layout.Stays(0) {
		return nil
	}
	m := &Module{w: w, admin: newAdmin(w), wraps: newWraps(w), past: newPast(w)}
	m.tellSurrendered = feed.Open(w.Feed, func(device int, _ feed.When) { m.surrendered.Add(device) })
	m.tellAccepted = feed.Open(w.Feed, func(change int, _ feed.When) { m.accepted(w.Plan.Changes(w.Layout)[change]) })
	m.followRestores()
	observe.On(w.Stream, func(o observe.Ready) {
		if o.First && o.Device >= w.Layout.Founding() {
			for _, g := range w.Groups.Of(o.Device) {
				m.commit(w.Devices[o.Device], int(g))
			}
		}
	})
	return m
}

// Of returns a workspace's joins and removals, or nil if it has none.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

// Schedule implements traffic.Module.
func (m *Module) Schedule(start, end time.Duration) {
	w := m.w
	w.Clock.At(end, m.past.stop)
	for n, c := range w.Plan.Changes(w.Layout) {
		script := w.Clock.Script().Do(func() { m.unfinished++ })
		if c.Joins {
			for _, d := range m.devices(c) {
				w.Absent[d.Index]++
			}
		} else {
			script.Do(func() { m.revoke(c) })
			script.Within(lastWords, func() bool { return !slices.ContainsFunc(m.devices(c), m.waitsForAnswer) })
			script.Do(func() { m.surrender(c) })
		}
		if w.Layout.Holds(0) {
			script.Until(func() bool { return c.Joins || m.allSurrendered(c) || w.Halted })
			script.Do(func() {
				m.Publish(c, func() {
					m.tellAccepted(n)
					m.accepted(c)
				})
			})
		}
		script.Start(start + w.Plan.Scenario.Events[c.Event].At.D())
	}
}

// devices are those of a change that this shard holds.
func (m *Module) devices(c plan.Change) []*device.Device {
	return slices.DeleteFunc(slices.Clone(m.w.Devices[c.From:c.To]), func(d *device.Device) bool { return d == nil })
}

func (m *Module) waitsForAnswer(d *device.Device) bool {
	return d.Online() && (!envelopes.Of(m.w).Idle(d) || !commits.Of(m.w).Idle(d))
}

// revoke is what comes before a removal: the admin announces it, and a member who stays commits in each of the person's groups.
func (m *Module) revoke(c plan.Change) {
	w, each := m.w, max(int(m.w.Plan.Scenario.Population.DevicesPerPerson), 1)
	for _, d := range m.devices(c) {
		w.Absent[d.Index]++
	}
	for first := c.From; first < c.To; first += each {
		m.record()
		for _, g := range w.Groups.Of(first) {
			if d := w.Auditor(int(g)); d != nil {
				m.onceArrived(d, func() { m.commit(d, int(g)) })
			}
		}
	}
}

// onceArrived has a device act now, or when a ramp-up has connected it. Nothing is due from one whose user has yet to come.
func (m *Module) onceArrived(d *device.Device, act func()) {
	if d.HasConnected() {
		act()
	} else if !m.w.Halted {
		m.w.Clock.After(lastWords/10, func() { m.onceArrived(d, act) })
	}
}

// record has the first device, which is the admin's, write in the root group.
func (m *Module) record() {
	if d := m.w.Devices[0]; d != nil {
		m.onceArrived(d, func() { envelopes.Of(m.w).Queue(d, 0, recordSize, m.w.Now()) })
	}
}

func (m *Module) commit(d *device.Device, g int) {
	commits.Of(m.w).Make(d, commits.Style{Group: g}, m.w.Now())
	if g > 0 {
		m.wraps.renew(d, g)
	}
}

func (m *Module) surrender(c plan.Change) {
	for _, d := range m.devices(c) {
		m.CastOut(d, d.Index).event = c.Event
		m.surrendered.Add(d.Index)
		m.tellSurrendered(d.Index)
	}
}

func (m *Module) allSurrendered(c plan.Change) bool {
	for device := c.From; device < c.To; device++ {
		if !m.surrendered.Has(device) {
			return false
		}
	}
	return true
}

// accepted is called in every shard when the relay has taken the set for a change.
func (m *Module) accepted(c plan.Change) {
	w := m.w
	m.unfinished, m.changedAt = m.unfinished-1, w.Now()
	if !c.Joins {
		m.record()
		m.Removed(c.From, c.To)
		return
	}
	for _, d := range m.devices(c) {
		w.Tally.Count(results.DevicesJoined, 1)
		w.Absent[d.Index]--
		observe.Emit(w.Stream, observe.Arriving{Device: d.Index})
		m.past.fetch(d, c.Event)
		d.Start()
	}
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	if f, ok := wire.ViewLive(frame); ok {
		return m.heard(d, f.CT)
	}
	f, ok := wire.As[wire.Wrap](frame)
	if ok {
		m.wraps.answered(d, f.Body)
	}
	return ok
}

// Down implements device.Traffic.
func (m *Module) Down(d *device.Device) { m.wraps.cut(d) }

// Fits implements device.Traffic.
func (m *Module) Fits(_ *device.Device, e wire.Error) device.Fit {
	if e.Is(wire.WrapNotNewer) {
		return device.Recognised
	}
	return device.Unrelated
}

// Refused implements device.Traffic.
func (m *Module) Refused(d *device.Device, r device.Refusal) { m.wraps.refused(d, r) }

// Idle implements traffic.Module. An event that is under way keeps every device busy, so that the run waits for its outcome.
func (m *Module) Idle(d *device.Device) bool {
	if m.w.Layout.Probe != nil {
		return true
	}
	return (m.unfinished == 0 || m.failed) && m.Settled() && m.wraps.idle(d)
}
