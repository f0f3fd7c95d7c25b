package socket

import "wealdsim/sim/internal/judge/cause"

// Attempts is how the attempts of all the engine's devices to connect have gone so far.
func (e *Engine) Attempts() (all cause.History) {
	e.each(func(l *loop) { all.Add(l.fleet.Attempts()) })
	return all
}
