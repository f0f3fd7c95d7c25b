package clock

import "time"

// pollEvery is how often a waiting script looks at its condition.
const pollEvery = 20 * time.Millisecond

// Script is a sequence of steps that wait for one another, without a goroutine.
type Script struct {
	clock *Clock
	steps []func() (done bool)
	began time.Duration // when the current step did
	turn  int           // counts its timers, of which only the newest is wanted
}

// Script returns an empty script. Add steps, then Start it.
func (c *Clock) Script() *Script { return &Script{clock: c} }

// Do adds a step that takes no time.
func (s *Script) Do(f func()) *Script {
	return s.Until(func() bool { f(); return true })
}

// Until adds a step that lasts until done, which is called again and again, says that it is over.
func (s *Script) Until(done func() bool) *Script {
	s.steps = append(s.steps, done)
	return s
}

// Within is Until with a limit, after which the script goes on regardless.
func (s *Script) Within(limit time.Duration, done func() bool) *Script {
	return s.Until(func() bool { return done() || s.clock.Now-s.began >= limit })
}

// Sleep adds a pause.
func (s *Script) Sleep(d time.Duration) *Script {
	return s.Within(d, func() bool { return false })
}

// Stop drops the steps that have not begun. A step may call it.
func (s *Script) Stop() { s.steps = nil }

// Finished reports whether no step is left.
func (s *Script) Finished() bool { return len(s.steps) == 0 }

// Start runs the script from a moment on.
func (s *Script) Start(at time.Duration) {
	s.began = at
	s.advanceAt(at)
}

// Wake has a script that is waiting look at its condition at once.
func (s *Script) Wake() { s.advanceAt(s.clock.Now) }

func (s *Script) advanceAt(at time.Duration) {
	s.turn++
	turn := s.turn
	s.clock.At(at, func() {
		if s.turn == turn {
			s.advance()
		}
	})
}

func (s *Script) advance() {
	for len(s.steps) > 0 {
		if !s.steps[0]() {
			s.advanceAt(s.clock.Now + pollEvery)
			return
		}
		s.steps, s.began = s.steps[min(1, len(s.steps)):], s.clock.Now
	}
}
