// Package calls is voice calls: signals, which tell a group who joins and leaves, and media, which goes to the participants alone.
// A relay may shed both, and must store neither.
package calls

import (
	"encoding/binary"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// A voice is VoiceRate frames a second, of voiceSize bytes each.
	VoiceRate = 50
	voiceSize = 60
	// signalSize is about that of a sealed session description.
	signalSize = 256
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model, Sealed: sealed}

// Module is the calls of one workspace.
type Module struct {
	*debts
	phones map[int]*phone // by device
	made   uint64
	heard  *observe.Topic[Heard]
}

// phone is one device's own state.
type phone struct {
	signals, frames uint64 // ever sent
	// legs are those of the present connection that the relay has not provably ended.
	legs []*Leg
	// signalledAt and spokeAt are when it last sent each, and strayedAt when it last sent media that the relay should deny.
	signalledAt, spokeAt, strayedAt time.Duration
	// oversize says that it has sent a signal past the size limit, which has not been refused yet.
	oversize bool
	// ringing is the call that it will answer when the offer comes.
	ringing *conversation
}

// Style says how a frame of media differs from a voice's.
type Style struct {
	Size, Stream int
	Reckless     bool
}

func newModule(w *traffic.Workspace) traffic.Module {
	if !w.Plan.HasCalls(w.Layout) {
		return nil
	}
	return &Module{debts: newDebts(w), phones: map[int]*phone{}, heard: observe.TopicOf[Heard](w.Stream)}
}

// Of returns a workspace's calls, or nil if the run has none.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

func (m *Module) phone(d *device.Device) *phone {
	if m.phones[d.Index] == nil {
		m.phones[d.Index] = &phone{}
	}
	return m.phones[d.Index]
}

// New names a call in a group. It begins when somebody joins it.
func (m *Module) New(g int) *Call {
	m.made++
	c, salt := &Call{Group: g}, m.Keys.Root.Public() // the root key is unique to this workspace and run, so the call's id is too
	binary.BigEndian.PutUint64(c.ID[copy(c.ID[:8], salt[:]):], uint64(m.Local()[0].Index)<<48|m.made)
	return c
}

// Signal sends a signal of that size, or of the usual one for 0, and changes nothing else. It returns nil if the device cannot.
func (m *Module) Signal(c *Call, d *device.Device, kind wire.Signal, size int) *Signal {
	if !d.Online() || d.Version() < wire.CallVersion || m.Halted {
		return nil
	}
	if size == 0 {
		size = signalSize
	}
	p := m.phone(d)
	p.signals, p.signalledAt, p.oversize = p.signals+1, m.Now(), p.oversize || size > wire.MaxSignal
	body := m.Keys.Seal(c.Group, presence.Label{Holds: presence.ASignal, Member: d.Index, Number: p.signals}, nil, size)
	s := &Signal{Entry: ledger.Entry{Sender: d.Index}, Call: wire.Call{ID: c.ID, Group: m.Keys.Groups[c.Group], Kind: kind, Body: body}}
	frame := wire.Encode(s.Call)
	observe.Emit(m.Stream, Signalled{s})
	d.Send(frame)
	return s
}

// Join has a device offer a call, or answer one that has begun. A relay does not answer a signal that it accepts, so the device sends a request
// after it, and has joined if that is answered with no refusal first. then, if set, is called once the outcome is known.
func (m *Module) Join(c *Call, d *device.Device, then func(*Leg)) *Leg {
	leg, kind := NewLeg(c, d.Index), wire.Answer
	if len(c.legs) == 0 {
		kind = wire.Offer
	}
	observe.Emit(m.Stream, Asked{leg})
	if leg.signal = m.Signal(c, d, kind, 0); leg.signal == nil {
		leg.Leaving, leg.LeftAt = true, m.Now()
		return leg
	}
	m.phone(d).legs = append(m.phone(d).legs, leg)
	d.Confirm(func(answered bool) {
		if answered && !leg.Leaving {
			leg.JoinedAt = m.Now()
		}
		if then != nil {
			then(leg)
		}
	})
	return leg
}

// Leave has a participant hang up or decline.
func (m *Module) Leave(leg *Leg, kind wire.Signal) {
	d := m.Devices[leg.Device]
	if leg.LeftAt != clock.Never {
		return
	}
	if leg.Leaving = true; !leg.silent {
		m.left(leg)
	}
	m.Signal(leg.Call, d, kind, 0)
	d.Confirm(func(bool) {
		p := m.phone(d)
		p.legs = slices.DeleteFunc(p.legs, func(l *Leg) bool { return l == leg })
		leg.LeftAt = min(leg.LeftAt, m.Now())
	})
}

// Intrude returns a leg by which a device that never joined can send into a call.
func (m *Module) Intrude(c *Call, d *device.Device) *Leg {
	leg := NewLeg(c, d.Index)
	leg.Outsider, leg.Leaving, leg.LeftAt = true, true, 0
	observe.Emit(m.Stream, Asked{leg})
	return leg
}

// Speak sends a frame of media that was due at that time. It returns nil if the device cannot.
func (m *Module) Speak(leg *Leg, s Style, due time.Duration) *Frame {
	d := m.Devices[leg.Device]
	if !d.Online() || m.Halted || m.Withholds(d.Index) {
		return nil
	}
	p := m.phone(d)
	p.frames, p.spokeAt = p.frames+1, m.Now()
	f := &Frame{Entry: ledger.Entry{Due: due}, From: leg, Reckless: s.Reckless, Uninvited: leg.LeftAt != clock.Never}
	if f.Uninvited {
		p.strayedAt = m.Now()
	}
	f.Media.Call, f.Media.Counter = leg.ID, p.frames
	binary.BigEndian.PutUint32(f.Media.Stream[:], uint32(d.Index<<8|s.Stream))
	f.Media.CT = m.Keys.Seal(leg.Group, presence.Label{Holds: presence.Sound, Member: d.Index, Number: p.frames}, nil, max(s.Size, voiceSize))
	frame := f.Media.Encode()
	observe.Emit(m.Stream, Spoke{f})
	d.Send(frame)
	return f
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	if f, ok := wire.ViewMedia(frame); ok {
		m.heard.Emit(Heard{d.Index, f})
		return true
	}
	f, ok := wire.As[wire.Call](frame)
	if !ok {
		return false
	}
	observe.Emit(m.Stream, Rung{d.Index, f})
	if p := m.phones[d.Index]; p != nil && p.ringing != nil && p.ringing.ID == f.ID && f.Kind == wire.Offer {
		p.ringing.answer(d)
	}
	return true
}

// Up implements device.Traffic. A device that has lost its connection does not call back.
func (*Module) Up(*device.Device) {}

// Down implements device.Traffic. A lost connection leaves its calls.
func (m *Module) Down(d *device.Device) {
	p := m.phones[d.Index]
	if p == nil {
		return
	}
	for _, leg := range p.legs {
		leg.Leaving, leg.LeftAt = true, m.Now()
	}
	p.legs = nil
}

// joining returns the device's oldest request to join that has had no outcome, or nil.
func (p *phone) joining() *Leg {
	if i := slices.IndexFunc(p.legs, func(l *Leg) bool { return !l.Decided() }); i >= 0 {
		return p.legs[i]
	}
	return nil
}

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, e wire.Error) device.Fit {
	p := m.phones[d.Index]
	if p == nil {
		return device.Unrelated
	}
	lately := func(at time.Duration) bool { return at > 0 && m.Now()-at < time.Minute }
	full := Full(e)
	// A call that the device is in shows that the relay has calls.
	carried := slices.ContainsFunc(p.legs, (*Leg).Joined)
	switch joining := p.joining() != nil; {
	case joining && full,
		e.Is(wire.Unsupported) && !m.Excuses.PresenceOff && !carried && (lately(p.signalledAt) || lately(p.spokeAt)),
		lately(p.spokeAt) && (e.Is(wire.IngressLimited) || (e.Is(wire.TooLarge) && e.Limit() == wire.MaxMedia)),
		p.oversize && e.Is(wire.TooLarge),
		lately(p.strayedAt) && e.Class == wire.ClassDenied,
		lately(p.signalledAt) && e.Is(wire.RateLimited) && (e.Limit() == wire.SignalBudget || (!full && p.signals > uint64(e.Limit()))):
		return device.Recognised
	case joining:
		return device.Awaited
	case lately(p.spokeAt) || lately(p.signalledAt):
		return device.Possible
	}
	return device.Unrelated
}

// Refused implements device.Traffic.
func (m *Module) Refused(d *device.Device, r device.Refusal) {
	p := m.phones[d.Index]
	switch {
	case p == nil:
	case r.Mine && r.Is(wire.TooLarge):
		p.oversize = false
	case r.Is(wire.IngressLimited):
	case p.joining() != nil && (r.Mine || r.Class == wire.ClassRetry):
		// The refusal may have been for another frame, so the device is not known to be out until it has said so itself.
		leg := p.joining()
		leg.Refusal, leg.Leaving = r.Error, true
		observe.Emit(m.Stream, Refused{leg})
	}
}

// Idle implements traffic.Module. The population's calls are over before a run is brought to rest.
func (m *Module) Idle(d *device.Device) bool {
	p := m.phones[d.Index]
	return p == nil || len(p.legs) == 0 || m.Layout.Probe != nil
}

// Survey implements traffic.Module.
func (*Module) Survey(*results.Sample) (held int) { return 0 }

// Prompt implements traffic.Module. Nothing brings back a frame of a call.
func (*Module) Prompt() {}

// Audit implements traffic.Module. A call is not stored.
func (*Module) Audit(time.Duration) bool { return true }
