// Package envelopes is durable messages, which a relay must store, acknowledge and bring to every member of their group.
package envelopes

import (
	"encoding/binary"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Small is the size of the smallest envelope: a sealed, signed link of its author's chain.
const Small = 140

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model, Sealed: sealed}

// Module is the envelopes of one workspace.
type Module struct {
	*debts
	outboxes []*outbox // by device; nil until it first writes
	// popularity is as package plan gives it.
	popularity []float64
	audit      *audit
	received   *observe.Topic[Received]
	// prompted holds the groups that have had their last envelopes, and tellPrompt asks the other shards for them.
	prompted   members.Set
	tellPrompt func(g int)
}

func newModule(w *traffic.Workspace) traffic.Module {
	m := &Module{debts: newDebts(w), outboxes: make([]*outbox, w.Layout.Size), received: observe.TopicOf[Received](w.Stream)}
	observe.On(w.Stream, func(o Intact) {
		d := m.Devices[o.Reader]
		d.Roster.Saw(o.Author, m.Now())
		d.Hold(o.Group, o.Item)
	})
	m.followOverflow()
	m.tellPrompt = feed.Open(w.Feed, func(g int, _ feed.When) { m.prompt(g) })
	return m
}

// Of returns a workspace's envelopes.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

func (m *Module) outbox(d *device.Device) *outbox {
	if m.outboxes[d.Index] == nil {
		m.outboxes[d.Index] = &outbox{Workspace: m.Workspace, device: d, chains: map[int]chain{}}
	}
	return m.outboxes[d.Index]
}

// Schedule implements traffic.Module.
func (m *Module) Schedule(start, end time.Duration) {
	m.popularity = m.Plan.Popularity(m.Layout)
	writers, shift := m.Plan.Writers(m.Layout), m.Plan.Shift()
	for n, i := range m.Plan.WhoWrites(m.Layout) {
		d, offset := m.Devices[i], traffic.Spread(m.Layout.Index*writers+n, shift/2)
		if d == nil {
			continue
		}
		o := m.outbox(d)
		o.writer, o.turn = true, n
		m.Clock.Pace(clock.Load{Start: start, End: end, Rate: float64(m.Plan.Scenario.Writers.Rate), Offset: offset}, func(due time.Duration) bool {
			m.Work(d, 0, 0, due)
			return !m.Halted
		})
	}
	for g, rate := range m.Plan.ChannelRates(m.Layout) {
		if rate > 0 {
			m.scheduleChannel(g, clock.Load{Start: start, End: end, Rate: rate, Offset: traffic.Spread(m.Layout.Index*m.Layout.Groups+g, 0.5)})
		}
	}
}

// scheduleChannel has a channel's members take turns to write at its rate. Every shard counts all the turns, and takes those of its own devices.
func (m *Module) scheduleChannel(g int, load clock.Load) {
	authors, turn := m.Staying(g), 0
	if len(authors) == 0 {
		return
	}
	m.Plan.Shuffle(m.Layout, g, authors)
	m.Clock.Pace(load, func(due time.Duration) bool {
		if d := m.Devices[authors[turn%len(authors)]]; d != nil {
			m.Work(d, g, 0, due)
		}
		turn++
		return !m.Halted
	})
}

// IsWriter reports whether the schedule has made the device a writer.
func (m *Module) IsWriter(d *device.Device) bool {
	return m.outboxes[d.Index] != nil && m.outboxes[d.Index].writer
}

// Work has a writer send its next envelope, if its user is there. A size of 0 is the scenario's.
// With a channel of 0, the writer picks the group.
func (m *Module) Work(d *device.Device, channel, size int, due time.Duration) {
	if size == 0 {
		size = int(m.Plan.Scenario.Writers.Size)
	}
	if m.Absent[d.Index] > 0 || m.Halted {
		return
	}
	if channel == 0 {
		channel = m.pick(m.outbox(d), m.Groups.Of(d.Index))
	}
	m.Queue(d, channel, size, due)
}

// pick chooses among a writer's groups: by their popularity if there are channels, and otherwise in turn.
func (m *Module) pick(o *outbox, groups []uint16) int {
	if m.popularity == nil {
		o.turn++
		return int(groups[(o.turn-1)%len(groups)])
	}
	var total float64
	for _, g := range groups {
		total += m.popularity[g]
	}
	left := o.device.Rand.Float64() * total
	for _, g := range groups {
		left -= m.popularity[g]
		if left < 0 {
			return int(g)
		}
	}
	return 0
}

// Write signs the next envelope of the device's chain in a group, and sends it as soon as it may.
func (m *Module) Write(d *device.Device, g, size int, due time.Duration) *Envelope {
	o := m.outbox(d)
	c := o.chains[g]
	c.written++
	o.written++
	link := append(binary.BigEndian.AppendUint64(make([]byte, 0, 8+32+64), c.written), c.previous[:]...)
	signature := m.Keys.Signer.Sign(&m.Keys.Members[d.Index], link)
	label := presence.Label{Holds: presence.AnEnvelope, Member: d.Index, Number: o.written}
	link = append(link, signature[:]...)
	f := m.seal(g, label, link, size)
	m.healing.keep(copyKept{f.Hash, g, size, label, link})
	o.chains[g] = chain{c.written, f.Hash}

	// The envelope and the outbox share one copy of the ciphertext, which is what a frame ends with.
	frame := f.SendFrame()
	f.CT = frame[len(frame)-len(f.CT):]
	e := New(d.Index, g, f, due)
	observe.Emit(m.Stream, Written{e})
	o.add(e, frame)
	return e
}

func (m *Module) seal(g int, label presence.Label, link []byte, size int) wire.Envelope {
	return wire.NewEnvelope(m.Keys.Groups[g], m.Keys.Seal(g, label, link, size))
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	if f, ok := wire.ViewPush(frame); ok {
		m.received.Emit(Received{d.Index, f})
		return true
	}
	ack, ok := wire.ViewSendAck(frame)
	if ok {
		item := wire.Item{Seq: ack.Seq, Hash: ack.Hash}
		observe.Emit(m.Stream, Acknowledged{d.Index, item})
		m.outbox(d).acked(item)
		m.drainOverflow(m.outbox(d))
	}
	return ok
}

// Up implements device.Traffic.
func (m *Module) Up(d *device.Device) {
	if o := m.outboxes[d.Index]; o != nil {
		o.flush()
	}
}

// Down implements device.Traffic.
func (m *Module) Down(d *device.Device) {
	if o := m.outboxes[d.Index]; o != nil {
		o.forgetSends()
	}
}

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, _ wire.Error) device.Fit {
	if o := m.outboxes[d.Index]; o != nil && o.oldestInFlight() != nil {
		return device.Awaited
	}
	return device.Unrelated
}

// Refused implements device.Traffic.
func (m *Module) Refused(d *device.Device, r device.Refusal) {
	if o := m.outboxes[d.Index]; o != nil {
		o.refused(r)
	}
}

// Idle implements traffic.Module.
func (m *Module) Idle(d *device.Device) bool {
	return m.outboxes[d.Index] == nil || m.outboxes[d.Index].unacked() == 0
}

// Survey implements traffic.Module.
func (m *Module) Survey(s *results.Sample) (held int) {
	unacked := 0
	for _, o := range m.outboxes {
		if o != nil {
			held, unacked = held+o.bytes, unacked+o.unacked()+len(o.overflow)
		}
	}
	if m.Layout.Probe == nil {
		s.Gauges[results.Outbox] += float64(unacked)
	}
	return held
}

// Prompt implements traffic.Module. It writes again in each group that has undelivered envelopes, which either prompts a notice
// that is owed or overtakes the missing envelope. Two devices write one each, since fan-out skips the sender.
func (m *Module) Prompt() {
	for g := range m.logs {
		if !m.prompted.Has(g) && (m.healing.awaits(g) || slices.ContainsFunc(m.owed[g].envelopes, func(e *Envelope) bool { return e.Debts() > 0 })) {
			m.prompt(g)
			m.tellPrompt(g)
		}
	}
}

func (m *Module) prompt(g int) {
	turns := 2
	for _, member := range m.Staying(g) {
		if turns--; turns < 0 || m.prompted.Has(g) {
			break
		}
		if d := m.Devices[member]; d != nil {
			m.Write(d, g, Small, m.Now())
		}
	}
	m.prompted.Add(g)
}
