package socket

import (
	"time"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/fleet"
)

const (
	// inboxSize bounds what other goroutines have handed to a loop. Past it they wait, and the lag shows it.
	inboxSize = 4096
	// timerTurn is how long timers may run before the sockets and the inbox have their turn.
	timerTurn = 5 * time.Millisecond
	// rest is how long a loop sleeps without watching its sockets, so that it wakes once for a whole fan-out and not for each copy.
	rest = time.Millisecond
	// crowd is how many sockets must have filled during one rest for the loop to take another at once.
	crowd = 64
	// longestCredit is how far a frame's arrival may be backdated from when it is read. Timers are set from that time, so it must stay recent.
	longestCredit = 300 * time.Millisecond
	// wakingUp is how long a machine that has slept may take to find out which of its connections are gone.
	wakingUp = 30 * time.Second
)

// loop is the one goroutine that runs a fleet: its timers, its sockets, TLS and the checks.
type loop struct {
	engine *Engine
	clock  clock.Clock
	fleet  *fleet.Fleet
	inbox  chan event
	mail   mailbox
	poller poller
	conns  map[*conn]struct{}
	// plain, framed and sealed are buffers that all connections share: for decrypted bytes, an outgoing WebSocket frame, and encrypted bytes.
	plain, framed, sealed []byte
	// sends counts the frames that devices have sent, and backlog the bytes that wait for sockets, as of a moment ago.
	sends, backlog int

	// awake is the latest time at which the loop is known to have been running, and awakeWall the time of day when it last looked.
	awake     time.Duration
	awakeWall time.Time
	lag
}

// event is something for a loop to do.
type event struct {
	at time.Duration
	do func()
	// opened is the new connection that the event carries, if any. It is closed if the engine stops before the event has its turn.
	opened *stream
}

func (e *Engine) newLoop() *loop {
	l := &loop{engine: e, inbox: make(chan event, inboxSize), conns: map[*conn]struct{}{}, plain: make([]byte, 16<<10), lag: newLag()}
	e.loops = append(e.loops, l)
	return l
}

func (l *loop) launch() (err error) {
	l.clock.Epoch, l.awakeWall = l.engine.epoch, l.engine.epoch
	if l.engine.cfg.Portable {
		l.poller = newGoroutines(l)
	} else if l.poller, err = newPoller(l); err != nil {
		return err
	}
	l.watchLag()
	l.engine.running.Go(l.run)
	return nil
}

// post stamps an event and hands it to the loop. It returns false once the engine has stopped.
func (l *loop) post(e event) bool {
	e.at = l.engine.Now()
	select {
	case l.inbox <- e:
		l.poller.wake()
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

// called reports whether the loop has something to do that no socket or timer would wake it for.
func (l *loop) called() bool { return len(l.inbox) > 0 || l.engine.ctx.Err() != nil }

func (l *loop) run() {
	for rested := false; l.engine.ctx.Err() == nil; {
		l.noticeSleep()
		before := l.sends
		l.fireTimers()
		scheduled := l.sends
		for range len(l.inbox) {
			e := <-l.inbox
			l.setClock(e.at)
			e.do()
		}
		read, more := l.poller.poll()
		l.passed(read, more)

		now, next := l.engine.Now(), l.clock.Next()
		// A device that has answered a frame is in a conversation, such as a handshake, and a rest would slow each of its steps.
		conversing := l.sends > scheduled
		expecting := scheduled > before || next-now < rest || (read > 0 && !rested) || read >= crowd
		switch rested = expecting && !conversing; {
		case more || next <= now:
		case rested:
			l.poller.wait(min(next-now, rest), false)
		default:
			l.poller.wait(next-now, true)
		}
	}
	for c := range l.conns {
		c.end(true)
	}
}

func (l *loop) fireTimers() {
	if l.pull(); l.mail.news {
		l.mail.news = false
		l.fleet.Release()
	}
	began := l.engine.Now()
	for now := began; l.clock.Next() <= began && now-began < timerTurn; now = l.engine.Now() {
		l.setClock(now)
		l.clock.Fire()
	}
}

// received hands a connection bytes that reached the kernel at since, and turns the clock back so that their frames arrive at that time.
// The caller must have called setClock after it read them.
func (l *loop) received(c *conn, data []byte, since time.Duration) {
	l.clock.Now = min(max(since, c.resumedAt, l.awake-longestCredit), l.awake)
	c.take(data)
}

// setClock moves the clock, and first tells the fleet if the loop has been paused. A timer fires every lagEvery,
// so a long gap between two calls can only be the generator's own delay.
func (l *loop) setClock(now time.Duration) {
	if now-l.awake > policy.Delay {
		l.fleet.Delayed(l.awake, now)
	}
	l.clock.Now, l.awake = now, max(l.awake, now)
}

// noticeSleep finds a pause of the whole machine, which moves the time of day and not the engine's clock.
func (l *loop) noticeSleep() {
	now := time.Now()
	if slept := now.Round(0).Sub(l.awakeWall.Round(0)) - now.Sub(l.awakeWall); slept > policy.Delay {
		l.fleet.Delayed(l.awake-policy.Delay, l.awake+min(slept, wakingUp))
	}
	l.awakeWall = now
}
