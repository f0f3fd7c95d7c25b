package excuse

import (
	"maps"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/wire"
)

const s = time.Second

// pair is a workspace of two devices that are connected and caught up.
type pair struct {
	*Workspace
	stream *observe.Stream
}

func newPair() pair {
	counts := tally.New(&clock.Clock{Now: s}, func(time.Duration) results.Phase { return results.Calm })
	counts.Start = 0
	run, stream := &Run{Tally: counts, Devices: 100, Loaded: func(time.Duration) bool { return false }}, &observe.Stream{}
	p := pair{run.Follow(stream, 2), stream}
	observe.Emit(stream, observe.Ready{Device: 0})
	observe.Emit(stream, observe.Ready{Device: 1})
	return p
}

func (p pair) wait(d time.Duration) { p.clock.Now += d }

func (p pair) requireHangUp(t *testing.T, want results.Excuse) {
	t.Helper()
	if got := p.CoversHangUp(0); got != want {
		t.Fatalf("at %s a hang-up is excused by %q, want %q", p.clock.Now, got, want)
	}
}

func TestTheWayBackIsBoundedHoweverOftenTheRelayHangsUp(t *testing.T) {
	p := newPair()
	observe.Emit(p.stream, observe.FaultBegan{})
	observe.Emit(p.stream, observe.Closed{By: observe.ByRun})
	observe.Emit(p.stream, observe.FaultEnded{})
	for range 62 { // 30 s, and 10 ms for each device
		p.wait(s / 2)
		p.requireHangUp(t, results.InjectedFault)
		observe.Emit(p.stream, observe.Ready{})
		observe.Emit(p.stream, observe.Closed{By: observe.ByRelay})
	}
	p.wait(1)
	p.requireHangUp(t, None)
}

func TestASlowLinkExcusesALostBeatAndNoHangUp(t *testing.T) {
	p := newPair()
	observe.Emit(p.stream, observe.FaultBegan{OnlyDelays: true})
	p.requireHangUp(t, None)
	if got := p.Covers(Shed{Sender: 1, From: s, To: s}); got != results.InjectedFault {
		t.Errorf("the beat is excused by %q", got)
	}
}

func TestASlowLinkDoesNotProlongTheExcuseOfAStall(t *testing.T) {
	p := newPair()
	observe.Emit(p.stream, observe.FaultBegan{OnlyDelays: true})
	observe.Emit(p.stream, observe.FaultBegan{})
	p.requireHangUp(t, results.InjectedFault)
	p.wait(s)
	observe.Emit(p.stream, observe.FaultEnded{})
	p.wait(5 * time.Minute)
	p.requireHangUp(t, None)
}

func TestEveryGrantIsCounted(t *testing.T) {
	p := newPair()
	decide := func() {
		now := p.clock.Now
		p.Shed(Shed{Sender: 1, From: now, To: now})
		p.Downgrade(0, now)
		p.HangUp(0)
		p.Finding(now, false, true)
		p.Covers(Shed{Sender: 1, From: now, To: now})
		p.CoversHangUp(0)
	}
	decide()
	p.Delayed(0, s)
	decide()
	p.wait(time.Minute)
	p.Loaded = func(time.Duration) bool { return true }
	decide()
	p.Loaded = func(time.Duration) bool { return false }
	observe.Emit(p.stream, observe.FaultBegan{})
	decide()
	p.Shed(Shed{Refusal: wire.RateLimited, OverBudget: true})
	p.PresenceOff = true
	p.Shed(Shed{Presence: true})
	want := map[results.Excuse]int64{
		results.GeneratorDelay: 4, results.InjectedLoad: 2, results.InjectedFault: 3, results.OverBudget: 1, results.PresenceOff: 1,
	}
	if got := p.Tally.Measurements().Excused; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
