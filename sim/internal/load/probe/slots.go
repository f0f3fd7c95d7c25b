package probe

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// slotReturn is how long a relay has to free the slot of a connection whose end it can see.
	slotReturn = 12 * time.Second
	// silentReturn is the same for one that was left open, which the generator resets after 30 s.
	silentReturn = 30*time.Second + slotReturn
	// retryEvery is how often a device that was turned away tries again.
	retryEvery = 250 * time.Millisecond
	// knocks is how many requests are abandoned. Only some of them die at the very moment that matters.
	knocks = 40
	// mostLeaks is how many leaked slots the probe finds before it stops, since proving each one takes a long wait.
	mostLeaks = 2
	// A clogged connection has been sent this many envelopes of the largest size, which no kernel's buffers hold.
	clogEnvelopes = 12
)

// Slots is the outcome of a probe-slots: whether a full relay freed the slot of a connection or a call after each way of leaving.
type Slots struct {
	*Episode
	// Of says what was filled: "connection" or "call".
	Of string
	// Held is how many of the probe's connections or calls the relay took before it refused one. It is 0 if it refused none.
	Held int
	// Tried counts the ways of leaving, and Leaks are those after which the relay took fewer.
	Tried int
	Leaks []string
}

// stage is how far a connection gets: it ends after it has sent that many frames.
type stage struct {
	frames int
	name   string
}

var (
	stages = []stage{{0, "before CONNECT"}, {1, "after CONNECT"}, {2, "after AUTH"}, {3, "after SUB"}, {4, "after RECON"}}
	// endings are those that a relay sees at once.
	endings = []struct {
		how  device.Ending
		name string
	}{{device.Hangup, "closes"}, {device.Reset, "is reset"}, {device.ResetMidFrame, "is reset in the middle of a frame"}}
)

// tripwire is a link that passes on only a device's first few frames, and calls tripped when the last of them has gone.
type tripwire struct {
	device.Link
	left    int
	tripped func()
}

func (t *tripwire) Send(frame []byte) {
	if t.left > 0 {
		t.Link.Send(frame)
	}
	t.left--
	if t.left <= 0 && t.tripped != nil {
		t.tripped()
		t.tripped = nil
	}
}

// filling is the state of a probe-slots, which keeps a relay at its cap of connections.
type filling struct {
	*Probe
	outcome Slots
	// in are the spare devices that should be connected now, and next is the index of the first spare that has not been tried.
	in   []*device.Device
	next int
}

// slots fills the relay's connections, and then its table of calls. Devices then leave in each way and try
// to come back. Since the relay is full, they get in only if it has freed their slots.
func (p *Probe) slots() {
	f := &filling{Probe: p, outcome: Slots{Of: "connection"}, next: p.Layout.Standing()}
	p.startEpisode()
	// The subject reconnects many times, so the episode is ended at once and follows none of its connections.
	p.Do(func() { f.outcome.Episode, p.episode.over = p.episode, true })
	f.fill()
	f.round("a device says BYE and closes", slotReturn, func(gone func()) {
		rejoin(p.subject, device.Hangup)
		gone()
	})
	for _, at := range stages {
		for _, end := range endings {
			f.round("a connection "+end.name+" "+at.name, slotReturn, func(gone func()) { f.leaveAt(p.subject, at, end.how, gone) })
		}
	}
	f.round("a request for a WebSocket is reset before its answer", slotReturn, f.knock)
	f.round("a device says BYE, and does not read what is queued for it", slotReturn, f.clog)
	f.round("a connection is left open, at each stage", silentReturn, f.abandon)
	var filled Slots
	p.Do(func() {
		filled = f.outcome
		observe.Emit(p.Stream, filled)
	})
	if !p.Plan.Scenario.Relay.CallsOff() {
		f.callSlots()
	}
	p.Do(func() {
		for _, d := range f.in {
			d.Leave(device.Hangup)
		}
	})
	p.crowd(&filled)
}

// Crowd is how many connections that never authenticate a relay held Open at once, where it may hold only a Share of its cap.
type Crowd struct {
	*Episode
	Open, Share int
}

// stranger is one connection of a crowd.
type stranger struct {
	chaos.Transport
	open, answered bool
}

func (s *stranger) Opened()        { s.open, s.answered = true, true }
func (s *stranger) Closed(error)   { s.open, s.answered = false, true }
func (s *stranger) Receive([]byte) {}

// crowd adds the steps that open one connection more than our addresses may hold unauthenticated, if the relay's cap has proved to be no more than the declared one.
func (p *Probe) crowd(filled *Slots) {
	limit := int(p.Plan.Scenario.Relay.MaxConnections)
	share := max(limit/4, 1) * max(p.Routes, 1)
	var all []*stranger
	p.Sleep(time.Second).Do(func() {
		for share < filled.Held && filled.Held <= limit && len(all) <= share {
			s := &stranger{}
			s.Transport, all = p.Table.Transport(s), append(all, s)
			s.Dial()
		}
	})
	p.Within(patience, func() bool { return !slices.ContainsFunc(all, func(s *stranger) bool { return !s.answered }) })
	p.Sleep(time.Second).Do(func() { // a relay may make room by closing an older one
		o := Crowd{Episode: filled.Episode, Share: share}
		for _, s := range all {
			if s.open {
				o.Open++
			}
			s.Close(device.Hangup)
		}
		observe.Emit(p.Stream, o)
	})
}

// fill adds the step that connects spares, one at a time, until the relay is at its cap.
func (f *filling) fill() {
	var trying *device.Device
	f.Within(4*patience, func() bool {
		switch {
		case trying == nil:
		case trying.CaughtUp():
			f.in = append(f.in, trying)
		case errors.Is(trying.Trouble(), device.ErrFull):
			trying.Leave(device.Hangup)
			f.outcome.Held = len(f.in)
			f.say(fmt.Sprintf("is turned away, after %d more connections", len(f.in)))
			return true
		default:
			return false
		}
		if f.next == len(f.Devices) {
			return true
		}
		trying = f.Devices[f.next]
		f.next++
		trying.Start()
		return false
	})
}

func (f *filling) say(what string) {
	f.outcome.Story = append(f.outcome.Story, traffic.Step{At: f.Now(), Device: plan.Subject, What: what})
}

// admitted returns a condition that holds once those devices are all connected. While it does not, each call hurries their retries.
func (f *filling) admitted(devices func() []*device.Device) func() bool {
	var triedAt time.Duration
	return func() bool {
		all, again := true, f.Now()-triedAt >= retryEvery
		for _, d := range devices() {
			all = all && d.CaughtUp()
			if again {
				d.Hurry()
				triedAt = f.Now()
			}
		}
		return all
	}
}

// round adds the steps for one way of leaving. leave calls gone once every device that it took out wants to come back.
func (f *filling) round(way string, wait time.Duration, leave func(gone func())) {
	on, left := false, false
	back := f.admitted(func() []*device.Device { return append([]*device.Device{f.subject}, f.in...) })
	f.Do(func() {
		on = f.outcome.Held > len(stages) && len(f.outcome.Leaks) < mostLeaks && f.outcome.Spoiled == ""
		if on {
			leave(func() { left = true })
		}
	})
	f.Within(2*patience, func() bool {
		back() // keep retrying, since a device must be let in before it can reach the stage at which it leaves
		return !on || left
	})
	f.Within(wait, func() bool { return !on || !left || back() })
	f.Do(func() {
		switch {
		case !on:
		case !left:
			f.subject.Attach(&f.Links[plan.Subject])
			f.outcome.Spoiled = "the probe could not get as far as to try this: " + way
		case back():
			f.outcome.Tried++
		default:
			f.leaked(way, wait)
		}
	})
	f.Within(patience, func() bool { return !on || back() })
}

// leaked records that a slot was not freed, since some device is still kept out. The probe gives
// up one connection for each lost slot, so that later rounds can go on.
func (f *filling) leaked(way string, wait time.Duration) {
	var still []*device.Device
	trouble := f.subject.Trouble()
	for _, d := range f.in {
		if d.Online() {
			still = append(still, d)
			continue
		}
		trouble = d.Trouble()
		d.Leave(device.Hangup)
	}
	if !f.subject.Online() && len(still) > 0 {
		still[0].Leave(device.Hangup)
		still = still[1:]
	}
	f.in = still
	if !errors.Is(trouble, device.ErrFull) {
		f.outcome.Spoiled = "a device could not come back, and not because the relay was full"
		return
	}
	f.outcome.Leaks = append(f.outcome.Leaks, way)
	f.say(fmt.Sprintf("is still turned away, %s after %s", wait, way))
}

// leaveAt has a device make a new connection, and end it at that stage.
func (f *filling) leaveAt(d *device.Device, at stage, how device.Ending, gone func()) {
	link := &f.Links[d.Index]
	d.Leave(device.Hangup)
	d.Attach(&tripwire{Link: link, left: at.frames, tripped: func() {
		f.Clock.After(0, func() {
			d.Attach(link)
			rejoin(d, how)
			gone()
		})
	}})
	d.Return()
}

func (f *filling) knock(gone func()) {
	f.subject.Leave(device.Hangup)
	script := f.Clock.Script()
	for range knocks {
		script.Sleep(20 * time.Millisecond).Do(f.Links[plan.Subject].Transport.Knock)
	}
	script.Sleep(retryEvery).Do(f.subject.Return).Do(gone).Start(f.Now())
}

// clog has the subject stop reading until the relay cannot write to it, and then say goodbye and leave its socket open.
func (f *filling) clog(gone func()) {
	var last *envelopes.Envelope
	observe.Emit(f.Stream, observe.FaultBegan{Device: plan.Subject})
	undo := f.Links[plan.Subject].Apply(scenarios.Down, chaos.Shape{Stalls: 1})
	script := f.Clock.Script()
	for range clogEnvelopes {
		script.Do(func() { last = envelopes.Of(f.Workspace).Write(f.writer, 0, wire.MaxCiphertext, f.Now()) })
		script.Within(patience, func() bool { return last.Acked() })
	}
	script.Do(func() {
		f.subject.Send(wire.Encode(wire.Bye{}))
		f.subject.Leave(device.Abandon)
		undo()
		observe.Emit(f.Stream, observe.FaultEnded{Device: plan.Subject})
		f.subject.Return()
	})
	script.Do(gone).Start(f.Now())
}

// abandon leaves connections open at every stage at once, since each takes half a minute to end.
func (f *filling) abandon(gone func()) {
	early := stages[:3] // a spare subscribes to nothing
	left := 0
	for i, at := range early {
		f.leaveAt(f.in[i], at, device.Abandon, func() {
			left++
			if left == len(early) {
				rejoin(f.subject, device.Abandon)
				gone()
			}
		})
	}
}
