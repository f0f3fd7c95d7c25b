package watch

import (
	"slices"
	"time"

	"wealdsim/sim/internal/stack"
)

// ExpectRestart says that whatever the user asked to watch may be restarted in that stretch of the engine's clock.
// A process that is down then has no gap, so long as it, or one in its place, can be read again afterwards.
// The function returned moves the stretch's end. Any goroutine may call either.
func (w *Watcher) ExpectRestart(from, until time.Duration) (endAt func(time.Duration)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.restarts = append(w.restarts, Load{from, until})
	i := len(w.restarts) - 1
	return func(until time.Duration) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.restarts[i].Until = until
	}
}

// restarting reports whether a restart is expected in some part of that stretch. The caller holds the lock.
func (w *Watcher) restarting(from, to time.Duration) bool {
	return slices.ContainsFunc(w.restarts, func(r Load) bool { return r.From <= to && r.Until >= from })
}

// read takes a reading, from a successor if there may be one. followed says that it came from a new one.
func read(m stack.Metered, restarting bool) (r stack.Reading, followed bool, err error) {
	r, err = m.Read()
	if err != nil && restarting && m.Follow != nil && m.Follow() {
		r, err = m.Read()
		followed = true
	}
	return r, followed, err
}
