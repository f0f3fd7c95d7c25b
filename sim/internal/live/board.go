package live

import (
	"fmt"
	"sync"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Board follows one run after another. Any goroutine may call its methods.
type Board struct {
	mu      sync.Mutex
	current *Run
	stage   string
	// earlier has a line for each run that has ended.
	earlier []string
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

// Ended keeps a run's verdict in view while later runs are shown.
func (b *Board) Ended(s results.Summary) {
	line := fmt.Sprintf("%s, %s devices: %s.", s.Scenario, words.Count(s.Devices), s.Verdict)
	if s.Diagnosis != nil {
		line += " " + s.Diagnosis.What
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.earlier = append(b.earlier, line)
}

// state is what the page asks for.
type state struct {
	Stage   string   `json:"stage"`
	Run     *view    `json:"run"`
	Earlier []string `json:"earlier"`
}

func (b *Board) state() state {
	b.mu.Lock()
	s, r := state{Stage: b.stage, Earlier: b.earlier}, b.current
	b.mu.Unlock()
	if r != nil {
		s.Run = r.view()
	}
	return s
}
