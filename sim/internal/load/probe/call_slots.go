package probe

import (
	"fmt"
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/wire"
)

// callSlots fills the relay's table of calls. The subject then takes the last slot, gives it up in each way in turn, and must get it again each time.
func (f *filling) callSlots() {
	phones, outcome := calls.Of(f.Workspace), Slots{Of: "call", Episode: &Episode{}}
	var held []*calls.Leg
	var mine *calls.Leg
	turnedAway := false
	say := func(what string) {
		outcome.Story = append(outcome.Story, traffic.Step{At: f.Now(), Device: plan.Subject, What: what})
	}
	full := func(l *calls.Leg) bool { return l.Refusal.Is(wire.RateLimited) }

	f.Within(patience, func() bool {
		switch {
		case mine == nil:
			outcome.Began = f.Now()
		case !mine.Decided():
			return false
		case !mine.Joined():
			return true
		default:
			held = append(held, mine)
		}
		if len(held) == len(f.in) {
			return true
		}
		mine = phones.Join(phones.New(0), f.in[len(held)], nil)
		return false
	})
	// take adds the step in which the subject offers a call, again and again, until the relay takes it.
	take := func() {
		var askedAt time.Duration
		back := f.admitted(func() []*device.Device { return []*device.Device{f.subject} })
		f.Do(func() { mine, turnedAway = nil, false })
		f.Within(slotReturn, func() bool {
			if outcome.Held == 0 || len(outcome.Leaks) > 0 || (mine != nil && mine.Joined()) {
				return true
			}
			turnedAway = turnedAway || (mine != nil && full(mine))
			if back() && (mine == nil || (mine.Decided() && f.Now()-askedAt >= time.Second)) {
				mine, askedAt = phones.Join(phones.New(0), f.subject, nil), f.Now()
			}
			return false
		})
	}
	round := func(way string, leave func()) {
		on := false
		f.Do(func() {
			on = outcome.Held > 0 && len(outcome.Leaks) == 0 && outcome.Spoiled == ""
			if on {
				leave()
			}
		})
		take()
		f.Do(func() {
			switch {
			case !on:
			case mine != nil && mine.Joined():
				outcome.Tried++
			case turnedAway:
				outcome.Leaks = append(outcome.Leaks, way)
				say(fmt.Sprintf("is still refused a call, %s after %s", slotReturn, way))
			default:
				outcome.Spoiled = "the probe could not make its call"
			}
		})
	}
	f.Do(func() {
		if mine != nil && full(mine) {
			outcome.Held = len(held)
			say(fmt.Sprintf("is refused a call, after %d others", len(held)))
		}
	})
	round("another caller says bye", func() { phones.Leave(held[0], wire.HangUp) })
	round("a caller says bye", func() { phones.Leave(mine, wire.HangUp) })
	round("a caller declines", func() { phones.Leave(mine, wire.Decline) })
	for _, end := range endings {
		round("a caller's connection "+end.name, func() { rejoin(f.subject, end.how) })
	}
	f.Do(func() {
		outcome.RelayFault = f.outcome.RelayFault
		observe.Emit(f.Stream, outcome)
		for _, leg := range append(held, mine) {
			if leg != nil {
				phones.Leave(leg, wire.HangUp)
			}
		}
	})
	f.Within(patience, f.admitted(func() []*device.Device { return []*device.Device{f.subject} }))
}
