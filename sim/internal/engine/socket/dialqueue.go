package socket

import (
	"runtime"
	"sync"
)

// dialQueue starts connections as fast as this process can work on them. A storm asks for thousands in one instant,
// and with a goroutine ready for each, a loop would wait behind all of their handshakes for its turn.
type dialQueue struct {
	mu      sync.Mutex
	waiting []func()
}

// startDial runs dial on a goroutine of its own. It puts no limit on how many wait for the relay at once.
func (e *Engine) startDial(dial func()) {
	q := &e.dials
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting = append(q.waiting, dial); len(q.waiting) == 1 {
		e.running.Go(func() {
			for ; dial != nil && e.ctx.Err() == nil; dial = q.next() {
				e.running.Go(dial)
				runtime.Gosched()
			}
		})
	}
}

// next drops the dial that has just been started, and returns the one after it, or nil.
func (q *dialQueue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting[0], q.waiting = nil, q.waiting[1:]; len(q.waiting) == 0 {
		return nil
	}
	return q.waiting[0]
}
