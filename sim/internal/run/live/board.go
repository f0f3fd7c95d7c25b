package live

import (
	"sync"

	"wealdsim/internal/display"
)

// Board follows a command through one run after another. Any goroutine may call its methods.
type Board struct {
	mu      sync.Mutex
	current *Run
	stage   string
	soFar   *display.Answer
}

// Show makes a run the current one.
func (b *Board) Show(r *Run) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.current = r
}

// Stage says what the current run is doing, and returns its health.
func (b *Board) Stage(stage string) Health {
	b.mu.Lock()
	b.stage = stage
	r := b.current
	b.mu.Unlock()
	if r == nil {
		return Health{}
	}
	return r.Health()
}

// SoFar shows what the runs that have ended amount to. If that is Unjudged, as in a search, a run that fails does not make the command fail.
func (b *Board) SoFar(a display.Answer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.soFar = &a
}

// state is the content of state.json, which the page polls.
type state struct {
	Stage string          `json:"stage"`
	Run   *view           `json:"run"`
	SoFar *display.Answer `json:"so_far"`
}

func (b *Board) state() state {
	b.mu.Lock()
	s, r := state{Stage: b.stage, SoFar: b.soFar}, b.current
	b.mu.Unlock()
	if r != nil {
		s.Run = r.view()
	}
	return s
}
