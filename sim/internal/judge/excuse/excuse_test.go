package excuse

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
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
	run, stream := &Run{Tally: counts, WayBack: 15 * s}, &observe.Stream{}
	p := pair{run.Follow(stream, 2), stream}
	observe.Emit(stream, observe.Ready{Device: 0})
	observe.Emit(stream, observe.Ready{Device: 1})
	return p
}

func (p pair) wait(d time.Duration) { p.clock.Now += d }

func (p pair) requireHangUp(t *testing.T, want results.Excuse) {
	t.Helper()
	if got := p.Covers(observe.Closed{By: observe.ByRelay}); got != want {
		t.Fatalf("at %s a hang-up is excused by %q, want %q", p.clock.Now, got, want)
	}
}

func TestAFaultExcusesOnlyTheConnectionThatItTouched(t *testing.T) {
	p := newPair()
	observe.Emit(p.stream, observe.FaultBegan{})
	observe.Emit(p.stream, observe.FaultEnded{})
	p.wait(5 * s) // nothing shows that it has read its backlog
	p.requireHangUp(t, results.InjectedFault)
	observe.Emit(p.stream, observe.Closed{By: observe.ByRelay})
	observe.Emit(p.stream, observe.Connected{})
	p.requireHangUp(t, None)
}

func TestAFaultMovesOnlyTheDeadlinesThatItTouched(t *testing.T) {
	p := newPair()
	p.wait(9 * s)
	observe.Emit(p.stream, observe.FaultBegan{})
	p.wait(10 * s)
	observe.Emit(p.stream, observe.FaultEnded{})
	p.Arrived(0, 20*s)
	for due, want := range map[time.Duration]time.Duration{4 * s: 9 * s, 6 * s: 35 * s, 15 * s: 35 * s, 21 * s: 35 * s, 22 * s: 27 * s} {
		if got := p.Deadline(1, 0, due, 5*s); got != want {
			t.Errorf("a frame that was due at %s must come by %s, want %s", due, got, want)
		}
	}
	if got := p.Deadline(1, 1, 15*s, 5*s); got != 20*s {
		t.Errorf("another device's frame must come by %s", got)
	}
}

func TestASlowLinkAddsItsDelayAndExcusesNoHangUp(t *testing.T) {
	p := newPair()
	observe.Emit(p.stream, observe.FaultBegan{OnlyDelays: true, Adds: 2 * s})
	p.requireHangUp(t, None)
	if got := p.Deadline(1, 0, 10*s, s); got != 13*s {
		t.Errorf("the frame must come by %s", got)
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
