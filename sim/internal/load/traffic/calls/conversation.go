package calls

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// pause is the time between a call and the one that takes its place.
	pause = time.Second
	// stale is how far behind a speaker may fall before it drops frames, as a real one would. Sending them
	// all at once would go over the relay's limit, and the relay would be blamed for the generator's delay.
	stale = 100 * time.Millisecond
)

// conversation is one of the population's calls, from the offer to the last bye.
type conversation struct {
	*Call
	m       *Module
	called  []*device.Device
	talking bool
}

// Schedule implements traffic.Module. The run's calls are dealt out evenly over its devices, and so over its workspaces.
func (m *Module) Schedule(start, end time.Duration) {
	s := m.Plan.Scenario
	calls := s.CallsAtOnce()
	for i := range calls {
		place := (float64(i) + 0.5) / float64(calls)
		if at := int(place*float64(s.Population.Devices)) - m.Layout.First; at >= 0 && at < m.Layout.Size && m.Layout.Holds(at) {
			// The first calls are of different lengths, so that they do not all end together.
			first := time.Duration((1 - place/2) * float64(s.Calls.Length))
			m.Clock.At(start+time.Duration(place*float64(pause)), func() { m.converse(first, end) })
		}
	}
}

func (m *Module) free(d *device.Device) bool {
	p := m.phones[d.Index]
	return m.AtWork(d) && d.Version() >= wire.CallVersion && (p == nil || (len(p.legs) == 0 && p.ringing == nil))
}

// size is how many people the next call is to have.
func (m *Module) size() int {
	if people := m.Plan.Scenario.CallSettings().People; people > 0 {
		return int(people)
	}
	return 2 + m.Rand.IntN(wire.MaxParticipants-1)
}

// gather picks a group and the people for a call in it: one of the caller's channels if they are there, and else the root group.
func (m *Module) gather() (g int, people []*device.Device) {
	want := m.size()
	g = m.AnyChannel(m.Local()[m.Rand.IntN(len(m.Local()))])
	people = m.Draw(g, want, m.free)
	if len(people) < want && g != 0 {
		return 0, m.Draw(0, want, m.free)
	}
	return g, people
}

// converse makes one call, and then the next, until the load ends.
func (m *Module) converse(length, end time.Duration) {
	if m.Halted || m.Now()+pause > end {
		return
	}
	next := func() { m.converse(m.Plan.Scenario.Calls.Length.D(), end) }
	g, people := m.gather()
	if len(people) < 2 {
		m.Clock.After(pause, next)
		return
	}
	m.hold(g, people, min(m.Now()+length, end), next)
}

// Ring has a device call others of a group until that time, if it and any of them are free.
func (m *Module) Ring(caller *device.Device, g int, until time.Duration) {
	if m.Halted || !m.free(caller) {
		return
	}
	if others := m.Draw(g, m.size()-1, func(d *device.Device) bool { return d != caller && m.free(d) }); len(others) > 0 {
		m.hold(g, append([]*device.Device{caller}, others...), until, func() {})
	}
}

// hold has the first of the people call the others. It calls next a pause after they have hung up.
func (m *Module) hold(g int, people []*device.Device, until time.Duration, next func()) {
	c := &conversation{Call: m.New(g), m: m, called: people[1:], talking: true}
	for _, d := range c.called {
		m.phone(d).ringing = c
	}
	caller := m.Join(c.Call, people[0], c.talk)
	var handled *device.RoundTrip
	script := m.Clock.Script()
	script.Within(policy.Patience, caller.Decided).Until(func() bool { return m.Now() >= until || !caller.Joined() || m.Halted })
	script.Do(func() {
		c.talking = false
		c.stopRinging()
		// Once each has had an answer, the relay has dealt with all that was said, and no bye can overtake any of it.
		handled = device.NewRoundTrip(people...)
	})
	script.Within(policy.Patience, func() bool { return handled.Over() })
	script.Do(func() {
		c.silent = handled.Answered()
		for _, leg := range c.legs {
			m.Leave(leg, wire.HangUp)
		}
	})
	script.Do(func() { m.Clock.After(max(pause, time.Duration(min(caller.Refusal.RetryAfter, 60))*time.Second), next) })
	script.Start(m.Now())
}

func (c *conversation) answer(d *device.Device) {
	c.m.phone(d).ringing = nil
	c.m.Join(c.Call, d, c.talk)
}

func (c *conversation) stopRinging() {
	for _, d := range c.called {
		if p := c.m.phone(d); p.ringing == c {
			p.ringing = nil
		}
	}
}

// talk has a participant speak from when it has joined until the call ends.
func (c *conversation) talk(leg *Leg) {
	m := c.m
	if !leg.Joined() {
		return
	}
	if joined := slices.DeleteFunc(slices.Clone(c.legs), func(l *Leg) bool { return l.JoinedAt == clock.Never }); len(joined) == 2 {
		m.Tally.Count(results.CallsMade, 1)
	}
	m.Talk(leg, func() bool { return c.talking })
}

// Talk has a participant speak for as long as it is one, and goOn says so.
func (m *Module) Talk(leg *Leg, goOn func() bool) {
	m.Clock.Pace(clock.Load{Start: m.Now(), End: clock.Never, Rate: VoiceRate, Offset: m.Rand.Float64()}, func(due time.Duration) bool {
		switch {
		case !goOn() || !leg.Joined() || m.Halted:
			return false
		case m.Now()-due > stale:
			m.Tally.Odd("Frames of media that were not sent, because the generator was behind")
		default:
			m.Speak(leg, Style{}, due)
		}
		return true
	})
}
