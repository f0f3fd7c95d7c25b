package socket

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/judge/tally"
)

const lagEvery = 20 * time.Millisecond

// lag is the generator's own share of any latency: the time from when a timer is due until every socket has then had its turn.
type lag struct {
	start time.Duration // of the load
	// marks are the timers that have fired and wait for every socket to have a turn. reads counts those turns.
	marks   []mark
	reads   int
	byPhase map[results.Phase]*tally.Recorder
	recent  tally.Recorder
}

type mark struct {
	due   time.Duration
	reads int // once lag.reads gets this far, every socket has had a turn, however busy they are
}

func newLag() lag {
	return lag{start: clock.Never, byPhase: map[results.Phase]*tally.Recorder{}, recent: tally.Recorder{Coarse: true}}
}

func (l *loop) watchLag() {
	l.clock.Pace(clock.Load{End: clock.Never, Rate: float64(time.Second / lagEvery)}, func(due time.Duration) bool {
		l.poller.trace(func() { l.marks = append(l.marks, mark{due, l.reads + len(l.conns)}) })
		return true
	})
}

// passed takes the outcome of one poll, and records the lag of each mark since which every socket has had a turn.
func (l *loop) passed(read int, more bool) {
	l.reads += read
	for len(l.marks) > 0 && (!more || l.reads >= l.marks[0].reads) {
		l.lagged(l.marks[0].due)
		l.marks = l.marks[1:]
	}
}

func (l *loop) lagged(due time.Duration) {
	lag, p := l.engine.Now()-due, l.engine.cfg.Plan
	l.recent.Record(lag)
	if lag > policy.Delay {
		l.fleet.Delayed(due, due+lag)
	}
	if at := due - l.start; at >= 0 && at < p.Scenario.Duration.D() {
		phase := p.Phase(at)
		if l.byPhase[phase] == nil {
			l.byPhase[phase] = &tally.Recorder{Coarse: true}
		}
		l.byPhase[phase].Record(lag)
	}
}

func (l *loop) emit(s results.Sample) {
	if s.Latency != nil {
		if h := l.recent.Take(); h != nil {
			s.Latency[results.Lag] = h
		}
	}
	l.engine.cfg.Emit(s)
}

func (l *loop) measurements() results.Measurements {
	m := l.fleet.Measurements()
	add := func(phase results.Phase, h results.Histogram) {
		for _, name := range []results.Measure{results.Lag, results.Lag.In(phase)} {
			m.Histograms[name] = m.Histograms[name].Merge(h)
		}
	}
	for phase, r := range l.byPhase {
		add(phase, r.Histogram())
	}
	return m
}
