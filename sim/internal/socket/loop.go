package socket

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/fleet"
	"wealdsim/sim/internal/tally"
)

const (
	// inboxSize bounds the frames that are read and not yet handled. Past it, readers wait and the lag shows it.
	inboxSize = 4096
	lagEvery  = 20 * time.Millisecond
	// wakingUp is how long a machine that has slept may take to find out which of its connections are gone.
	wakingUp = 30 * time.Second
)

// loop is the one goroutine that runs a fleet.
type loop struct {
	engine *Engine
	clock  clock.Clock
	fleet  *fleet.Fleet
	inbox  chan event
	poller *poller
	conns  map[*conn]struct{}

	// awake is the latest time at which the loop is known to have been running, and awakeWall the time of day when it last looked.
	awake     time.Duration
	awakeWall time.Time
	start     time.Duration
	lag       map[results.Phase]*tally.Recorder
	recentLag tally.Recorder
}

// event is a frame from a connection, or something else to do.
type event struct {
	at    time.Duration
	conn  *conn
	frame *bytes.Buffer
	do    func()
	// opened is closed if the engine stops before the event has its turn.
	opened *stream
}

func (e *Engine) newLoop() *loop {
	l := &loop{engine: e, inbox: make(chan event, inboxSize), conns: map[*conn]struct{}{}, start: clock.Never, lag: map[results.Phase]*tally.Recorder{}}
	l.recentLag.Coarse = true
	e.loops = append(e.loops, l)
	return l
}

func (l *loop) launch() (err error) {
	l.clock.Epoch, l.awakeWall = l.engine.epoch, l.engine.epoch
	if l.poller, err = newPoller(); err != nil {
		return err
	}
	l.engine.running.Go(l.poller.run)
	if err = l.watchLag(); err == nil {
		l.engine.running.Go(l.run)
	}
	return err
}

// post stamps an event and hands it to the loop. It returns false once the engine has stopped.
func (l *loop) post(e event) bool {
	e.at = l.engine.Now()
	select {
	case l.inbox <- e:
		return true
	default:
	}
	select {
	case l.inbox <- e:
		return true
	case <-l.engine.ctx.Done():
		return false
	}
}

// call runs f in the loop and waits for it.
func (l *loop) call(f func()) {
	done := make(chan struct{})
	if l.post(event{do: func() { f(); close(done) }}) {
		<-done
	}
}

func (l *loop) run() {
	timer, armed := time.NewTimer(0), time.Duration(0)
	defer timer.Stop()
	for {
		select {
		case e := <-l.inbox:
			l.handle(e)
			for range len(l.inbox) {
				l.handle(<-l.inbox)
			}
		case <-timer.C:
			armed = clock.Never
		case <-l.engine.ctx.Done():
			for c := range l.conns {
				c.end()
			}
			return
		}
		// Only what is due now is fired, so that timers cannot keep frames waiting for ever.
		for now := l.engine.Now(); l.clock.Next() <= now; {
			l.setClock(l.engine.Now())
			l.clock.Fire()
		}
		if next := l.clock.Next(); next < armed {
			armed = next
			timer.Reset(next - l.engine.Now())
		}
	}
}

// handle gives a frame the time at which it was read, not the later one at which its turn came.
func (l *loop) handle(e event) {
	l.setClock(e.at)
	if e.do != nil {
		l.noticeSleep()
		e.do()
		return
	}
	if t := e.conn.transport; t.conn == e.conn {
		t.peer.Receive(e.frame.Bytes())
	}
	buffers.Put(e.frame)
}

// setClock tells the fleet of a pause before anything that the pause caused. The loop has
// a timer every lagEvery, so a long gap between two readings of the time is its own doing.
func (l *loop) setClock(now time.Duration) {
	if now-l.awake > excuse.Delay {
		l.fleet.Delayed(l.awake, now)
	}
	l.clock.Now, l.awake = now, max(l.awake, now)
}

// noticeSleep finds a pause of the whole machine, which moves the time of day and not the engine's clock.
func (l *loop) noticeSleep() {
	now := time.Now()
	if slept := now.Round(0).Sub(l.awakeWall.Round(0)) - now.Sub(l.awakeWall); slept > excuse.Delay {
		l.fleet.Delayed(l.awake-excuse.Delay, l.awake+min(slept, wakingUp))
	}
	l.awakeWall = now
}

// watchLag sends a timestamp along the way that a frame takes: from a timer, through the kernel and the
// poller, to the loop. How late it arrives is the generator's own share of any latency.
func (l *loop) watchLag() error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	l.engine.pipes = append(l.engine.pipes, r, w)
	l.clock.Pace(clock.Load{End: clock.Never, Rate: float64(time.Second / lagEvery)}, func(due time.Duration) bool {
		// After a long freeze, more stamps are due than a pipe holds.
		_ = w.SetWriteDeadline(time.Now().Add(time.Millisecond))
		_, _ = w.Write(binary.BigEndian.AppendUint64(nil, uint64(due)))
		return true
	})
	stamps := &source{take: func(data []byte, _ error) {
		for stamp := range slices.Chunk(data, 8) {
			due := time.Duration(binary.BigEndian.Uint64(stamp))
			l.post(event{do: func() { l.lagged(due) }})
		}
	}}
	if stamps.raw, err = r.SyscallConn(); err != nil || l.poller.watch(stamps) {
		return err
	}
	l.engine.running.Go(func() {
		for stamp := make([]byte, 8); ; stamps.take(stamp, nil) {
			if _, err := io.ReadFull(r, stamp); err != nil {
				return
			}
		}
	})
	return nil
}

func (l *loop) lagged(due time.Duration) {
	lag, p := l.engine.Now()-due, l.engine.cfg.Plan
	l.recentLag.Record(lag)
	if lag > excuse.Delay {
		l.fleet.Delayed(due, due+lag)
	}
	if at := due - l.start; at >= 0 && at < p.Scenario.Duration.D() {
		phase := p.Phase(at)
		if l.lag[phase] == nil {
			l.lag[phase] = &tally.Recorder{Coarse: true}
		}
		l.lag[phase].Record(lag)
	}
}

func (l *loop) emit(s results.Sample) {
	if s.Latency != nil {
		if h := l.recentLag.Take(); h != nil {
			s.Latency[results.Lag] = h
		}
	}
	l.engine.cfg.Emit(s)
}

func (l *loop) measurements() results.Measurements {
	m := l.fleet.Measurements()
	for phase, r := range l.lag {
		h := r.Histogram()
		m.Histograms[results.Lag.In(phase)], m.Histograms[results.Lag] = h, m.Histograms[results.Lag].Merge(h)
	}
	return m
}
