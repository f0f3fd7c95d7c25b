package sim

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file writes down what the population really sent to a faulty hub and was sent by it. It shares no code with the checks.

type groupPlace struct{ workspace, index int }

var nowhere = groupPlace{-1, -1}

// hubDevice is one device of the population.
type hubDevice struct {
	workspace, number int
	groups            []uint16
	lines             []*hubLine // those that it was admitted on
	troubles          []trouble
	arrives           time.Duration // its turn in a ramp-up
	admittedAt        time.Duration // for the first time
	hasCaughtUp       bool
}

// trouble is a time in which one of the scenario's own faults was on a device, or in which the device was on its way back from one.
type trouble struct {
	scenarios.Event
	from, to time.Duration
	wayBack  bool
}

// lineRecord is what is known of one connection. Its device is nil until AUTH, and for a probe.
type lineRecord struct {
	device                         *hubDevice
	workspace                      int
	version                        uint16
	newcomer, returned, in, left   bool
	opened, caughtUp, over, denied time.Duration
	subscribed                     map[int]bool
	listening                      map[int]time.Duration // since when, by group
	nextCommit                     map[int]uint64
	call                           wire.CallID
	inCall                         bool
	beats, sounds, frames          []time.Duration // when it sent each beat and frame of media, and when it was sent each frame
	debts                          []*hubDebt
}

// newest is the latest connection of the same device.
func (l *hubLine) newest() *hubLine {
	if d := l.device; d != nil && len(d.lines) > 0 {
		return d.lines[len(d.lines)-1]
	}
	return l
}

// hubDebt is one frame that one device is owed. Its kind is "ack", "push", "commit", "fetch" or the name of the frame.
type hubDebt struct {
	kind        string
	from, to    *hubLine
	group       int
	content     uint64
	since, paid time.Duration
}

// debtKey names what a frame would pay. A debt that outlives a connection has no line.
type debtKey struct {
	device  *hubDevice
	line    *hubLine
	kind    string
	content uint64
}

type hubBooks struct {
	plan                *plan.Plan
	presenceOff         bool
	clock, start, ended time.Duration
	groups              map[wire.ID]groupPlace
	keys                map[wire.ID]*hubDevice
	devices             []*hubDevice
	admitted            []*hubLine
	abandoned           []time.Duration       // when a device ended a handshake
	lastHeard           map[int]time.Duration // by workspace

	debts    []*hubDebt
	open     map[debtKey][]*hubDebt
	origins  map[uint64]*hubDebt      // the ack of each envelope and commit
	counts   map[debtKey]int          // of the frames that each device has "said" and has "got", and with no device, that all have said
	firstOut map[uint64]time.Duration // when each beat, signal and frame of media first went to anyone

	// discards says that the fault does away with frames, and does not merely hold or copy them.
	discards bool
	harms    []harm
}

func newHubBooks(cfg *virtual.Config) *hubBooks {
	b := &hubBooks{
		plan: cfg.Plan, presenceOff: cfg.Hub.PresenceOff, start: forever / 2, ended: forever, firstOut: map[uint64]time.Duration{},
		groups: map[wire.ID]groupPlace{}, keys: map[wire.ID]*hubDevice{},
		lastHeard: map[int]time.Duration{}, open: map[debtKey][]*hubDebt{}, origins: map[uint64]*hubDebt{}, counts: map[debtKey]int{},
	}
	for _, w := range b.plan.Workspaces {
		keys, members := virtual.Secret(b.plan.Scenario.Seed).Keyring(presence.Checksum{}, w.Index, w.Size, w.Groups), b.plan.Members(w)
		for g, id := range keys.Groups {
			b.groups[id] = groupPlace{w.Index, g}
		}
		for i := 0; i < w.Size && w.Probe == nil; i++ {
			d := &hubDevice{workspace: w.Index, number: w.First + i, groups: members.Of(i)}
			b.keys[keys.Members[i].Public()], b.devices = d, append(b.devices, d)
		}
	}
	return b
}

// begin works out when the scenario's own faults will be on each device. Churn is random, and is noted as devices say goodbye.
func (b *hubBooks) begin(start time.Duration) {
	b.start = start
	for n, e := range b.plan.Scenario.Events {
		for _, d := range b.devices {
			place, hit := b.plan.Choose(n, e.Devices).Place(d.number)
			t, family := trouble{Event: e, from: start + e.At.D(), to: start + e.End()}, e.Do.Family()
			turn := t.from + time.Duration(place*float64(e.For))
			switch {
			case family == scenarios.RelayFault:
			case !hit || e.Do == scenarios.Churn || (family != scenarios.LinkFault && family != scenarios.FleetFault):
				continue
			case e.Do == scenarios.RampUp:
				d.arrives = turn
				continue
			case e.Do == scenarios.Reset:
				t.from, t.to = turn, turn
			}
			d.troubles = append(d.troubles, t)
		}
	}
}

func (b *hubBooks) newLine() lineRecord {
	// Until AUTH names the device, only the time tells a newcomer from one that returns.
	ramping := slices.ContainsFunc(b.plan.Scenario.Events, func(e scenarios.Event) bool {
		return e.Do == scenarios.RampUp && b.clock <= b.start+e.End()
	})
	return lineRecord{
		workspace: -1, opened: b.clock, caughtUp: forever, over: forever, subscribed: map[int]bool{},
		newcomer: b.clock >= b.start && ramping, returned: b.clock >= b.start && !ramping,
		listening: map[int]time.Duration{}, nextCommit: map[int]uint64{},
	}
}

func (b *hubBooks) sight(l *hubLine, f seenFrame, up bool) sighting {
	s := sighting{f.name, up, l.workspace, -1, f.group.index, l.newcomer, l.returned, b.isProbe(l), b.clock - b.start}
	if l.device != nil {
		s.device = l.device.number
	}
	return s
}

func (b *hubBooks) isProbe(l *hubLine) bool {
	return l.workspace >= 0 && b.plan.Workspaces[l.workspace].Probe != nil
}

// live reports whether a device is at the other end. One that sleeps, or is in a black hole, has left without a word.
func (b *hubBooks) live(l *hubLine) bool {
	if l.device == nil {
		return false
	}
	for _, t := range l.device.troubles {
		if (t.Do == scenarios.Sleep || t.Do == scenarios.Blackhole) && l.opened < t.to-time.Second/10 && t.from <= b.clock {
			l.over = min(l.over, t.from)
		}
	}
	return l.over == forever
}

var contentSeed = maphash.MakeSeed()

func (f seenFrame) id() uint64 { return maphash.Bytes(contentSeed, f.content) }

// key is what a frame of that kind pays on a connection. Answers are matched to requests by their group alone.
func (l *hubLine) key(kind string, f seenFrame) debtKey {
	switch kind {
	case "SUB_ACK", "RECON":
		return debtKey{l.device, l, kind, uint64(f.group.workspace<<16 + f.group.index)}
	case "ack", "fetch", "said", "got":
		return debtKey{l.device, nil, kind, f.id()}
	}
	return debtKey{l.device, l, kind, f.id()}
}

func (b *hubBooks) owe(kind string, from, to *hubLine, f seenFrame) *hubDebt {
	d, key := &hubDebt{kind, from, to, f.group.index, f.id(), b.clock, forever}, to.key(kind, f)
	b.debts, to.debts, b.open[key] = append(b.debts, d), append(to.debts, d), append(b.open[key], d)
	return d
}

func (b *hubBooks) pay(l *hubLine, kind string, f seenFrame) bool {
	key := l.key(kind, f)
	open := b.open[key]
	if len(open) > 0 {
		open[0].paid, b.open[key] = b.clock, open[1:]
	}
	return len(open) > 0
}

// aheadOfReplay reports whether a frame is backfill, and the one that it is overtaking is of the replay for the same SUB.
func (b *hubBooks) aheadOfReplay(f seenFrame, pays, overtaken *hubDebt) bool {
	return f.name == "PUSH" && pays == nil && overtaken != nil && overtaken.kind == "replay" && overtaken.group == f.group.index && overtaken.since == b.clock
}

// pushOwed is the debt that a push would pay on a connection, or nil.
func (b *hubBooks) pushOwed(l *hubLine, f seenFrame) *hubDebt {
	if open := b.open[l.key("push", f)]; f.name == "PUSH" && len(open) > 0 {
		return open[0]
	}
	return nil
}

// received takes a frame as its device sent it, before the fault has had it.
func (b *hubBooks) received(l *hubLine, f seenFrame) {
	if connect, ok := wire.As[wire.Connect](f.bytes); ok {
		l.workspace, l.version = b.groups[connect.Groups[0]].workspace, connect.Version
	} else if auth, ok := wire.As[wire.Auth](f.bytes); ok {
		l.device = b.keys[auth.Key]
		l.returned = l.device != nil && l.device.hasCaughtUp
		l.newcomer = l.device != nil && !l.returned && b.clock >= b.start
	}
	b.lastHeard[l.workspace] = b.clock
	if !b.live(l) {
		return
	}
	switch f.name {
	case "BYE":
		l.left = true
		for _, e := range b.plan.Scenario.Events {
			if e.Do == scenarios.Churn {
				l.device.troubles = append(l.device.troubles, trouble{Event: e, from: b.clock, to: min(b.clock+e.Away.D(), b.start+e.End())})
			}
		}
	case "SUB":
		b.owe("SUB_ACK", l, l, f)
	case "RECON":
		b.owe("RECON", l, l, f)
		if b.clock-l.caughtUp <= linkTime {
			l.caughtUp = forever // that answer called for another round
		}
	case "SEND", "HANDSHAKE":
		if b.origins[f.id()] == nil {
			b.origins[f.id()] = b.owe("ack", l, l, f)
		}
	case "LIVE", "CALL", "MEDIA":
		b.said(l, f)
	}
}

// said makes a beat, a signal or a frame of media owed to all who listen, unless a relay may refuse it.
func (b *hubBooks) said(l *hubLine, f seenFrame) {
	b.counts[l.key("said", f)]++
	b.counts[debtKey{content: f.id()}]++
	switch f.name {
	case "CALL":
		if l.call, l.inCall = f.call, false; !f.joins {
			l.call = wire.CallID{}
		}
	case "MEDIA":
		if spends(&l.sounds, b.clock, wire.StreamBudget, time.Second) {
			return
		}
	case "LIVE":
		overBudget := spends(&l.beats, b.clock, wire.PublishedBeatBudget, time.Minute)
		if b.presenceOff || overBudget || len(f.content) > wire.MaxBeat || f.group.workspace != l.workspace {
			return
		}
	}
	for _, reader := range b.admitted {
		_, listens := reader.listening[f.group.index]
		if reader.device != l.device && (listens || (f.name == "MEDIA" && reader.inCall)) && reader.mayGet(f) && b.live(reader) {
			b.owe(f.name, l, reader, f)
		}
	}
}

// spends adds a frame to those that a budget counts, and reports whether it is one too many for that period.
func spends(sent *[]time.Duration, now time.Duration, budget int, period time.Duration) bool {
	*sent = append(*sent, now)
	earlier := len(*sent) - 1 - budget
	return earlier >= 0 && now-(*sent)[earlier] <= period
}

// mayGet reports whether a connection is among those that a fanned-out frame is for.
func (l *hubLine) mayGet(f seenFrame) bool {
	if f.name == "MEDIA" {
		return l.call == f.call
	}
	needs := map[string]uint16{"LIVE": wire.PresenceVersion, "CALL": wire.CallVersion}[f.name]
	return f.group.workspace == l.workspace && l.version >= needs && slices.Contains(l.device.groups, uint16(f.group.index))
}

// offered takes a frame as the reference hub sent it, before the fault has had it. It returns the debt that this very copy pays.
func (b *hubBooks) offered(l *hubLine, f seenFrame) *hubDebt {
	if (f.name != "PUSH" && f.name != "HANDSHAKE") || !b.live(l) {
		return nil
	}
	origin, got := b.origins[f.id()], b.counts[l.key("got", f)] > 0
	own := origin != nil && origin.to.device == l.device
	from, listens := l.listening[f.group.index]
	switch {
	case origin != nil && listens && from < origin.since && !got && !own:
		d := b.owe(map[string]string{"PUSH": "push", "HANDSHAKE": "commit"}[f.name], origin.from, l, f)
		d.since = origin.since
		return d
	case f.name == "HANDSHAKE":
		return b.owe("replay", l, l, f)
	case (!got && !own) || (b.clock > b.start+b.plan.Scenario.Duration.D() && l.caughtUp < b.clock):
		// After the load, a device that has caught up asks only for what the audit must see again.
		if len(b.open[l.key("fetch", f)]) == 0 {
			d := b.owe("fetch", l, l, f)
			if origin != nil && l.newcomer && !got && !own {
				// What was written before a device arrived is a delivery like any other, from when it could have had it.
				d.kind, d.since = "push", max(origin.since, l.device.admittedAt)
			}
		}
	}
	return nil
}

// sent takes a frame as it goes to a device, after the fault has had it.
func (b *hubBooks) sent(l *hubLine, f seenFrame, pays *hubDebt) {
	if !b.live(l) {
		return
	}
	l.frames = append(l.frames, b.clock)
	if pays != nil {
		pays.paid = min(pays.paid, b.clock)
	}
	if !l.in {
		if l.in = f.name == "AUTH_ACK"; l.in {
			b.admitted, l.device.lines = append(b.admitted, l), append(l.device.lines, l)
			l.device.admittedAt = cmp.Or(l.device.admittedAt, b.clock)
		}
	} else if !b.allowed(l, f) {
		b.note(l, harmStray, f.name)
	}
}

// allowed pays what a frame pays on an authenticated connection, and reports whether the protocol allows it there.
func (b *hubBooks) allowed(l *hubLine, f seenFrame) bool {
	switch g := f.group.index; f.name {
	case "ERROR":
		l.denied = b.clock
		return true
	case "BYE", "BLOB": // only a probe asks for a file here, and files have faults of their own
		return true
	case "SUB_ACK":
		l.subscribed[g] = true
		return b.pay(l, f.name, f)
	case "RECON":
		if _, listens := l.listening[g]; l.subscribed[g] && !listens {
			l.listening[g] = b.clock
		}
		if len(l.listening) == len(l.device.groups) {
			l.caughtUp, l.device.hasCaughtUp = min(l.caughtUp, b.clock), true
		}
		l.inCall = l.call != wire.CallID{}
		return b.pay(l, f.name, f)
	case "SEND_ACK":
		b.pay(l, "ack", f)
		return b.origins[f.id()] != nil && b.origins[f.id()].to.device == l.device
	case "PUSH":
		b.counts[l.key("got", f)]++
		b.pay(l, "fetch", f)
		return l.mayGet(f)
	case "HANDSHAKE":
		b.counts[l.key("got", f)]++
		b.pay(l, "ack", f)
		if f.seq == l.nextCommit[g] {
			l.nextCommit[g]++
		}
		return l.mayGet(f) && f.seq < l.nextCommit[g]
	case "LIVE", "CALL", "MEDIA":
		b.counts[l.key("got", f)]++
		b.firstOut[f.id()] = cmp.Or(b.firstOut[f.id()], b.clock)
		kept := b.firstOut[f.id()] < l.opened
		fromOthers := b.counts[debtKey{content: f.id()}] - b.counts[l.key("said", f)]
		return b.pay(l, f.name, f) || (l.mayGet(f) && !kept && b.counts[l.key("got", f)] <= fromOthers)
	}
	return false
}

func (b *hubBooks) closed(l *hubLine, byRelay bool) {
	if b.live(l) && l.in && byRelay && !l.left {
		b.note(l, harmHungUp, "it was")
	}
	if !byRelay && b.clock-l.denied <= linkTime && b.clock-l.caughtUp <= linkTime {
		l.caughtUp = forever // it left on reading a refusal, and never read the last answer
	}
	if !l.in && !byRelay {
		b.abandoned = append(b.abandoned, b.clock)
	}
	l.over = min(l.over, b.clock)
}
