package stack

import (
	"errors"
	"fmt"
	"maps"
	"sync"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/stack/founder"
)

// notebook holds the signs that have been seen in the stack. Any goroutine may use it.
type notebook struct {
	mu    sync.Mutex
	signs results.Signs
}

func (n *notebook) note(sign results.Sign, seen results.Sighting) {
	n.mu.Lock()
	defer n.mu.Unlock()
	seen.Count = 1
	n.signs.Add(results.Signs{sign: seen})
}

// Traces are what a stack leaves for a diagnosis. They are bounded and hold no secret.
type Traces struct {
	// Logs are what the processes that the run started have printed, by the name of a file for each.
	Logs  map[string]string
	Signs results.Signs
}

// Traces returns those so far.
func (t *Target) Traces() Traces {
	t.seen.mu.Lock()
	defer t.seen.mu.Unlock()
	signs := maps.Clone(t.seen.signs)
	for sign, seen := range signs {
		seen.Detail, seen.Subject = fmt.Sprintf("%.400s", words.Plain(t.withoutSecrets(seen.Detail))), words.Plain(seen.Subject)
		signs[sign] = seen
	}
	return Traces{t.logs(), signs}
}

// noteFailure notes what the relay had to do with an error of Open.
func (t *Target) noteFailure(err error) {
	if errors.Is(err, founder.ErrUnguarded) {
		t.seen.note(results.AccessSetOff, results.Sighting{})
	}
	for _, s := range t.relays {
		switch p := s.process; {
		case p == nil || !p.Exited():
		case p.ExitCode() == exitConfig:
			t.seen.note(results.RefusedToStart, results.Sighting{Detail: p.Obituary().Error()})
		default:
			t.seen.note(results.EndedAtStart, results.Sighting{Detail: p.Obituary().Error()})
		}
	}
}

// failedOpen is an error of Open, with the traces of what had been started by then.
type failedOpen struct {
	error
	traces Traces
}

func (e failedOpen) Unwrap() error { return e.error }

// TracesOf returns the Traces of a target that could not be opened.
func TracesOf(err error) Traces {
	failed, _ := errors.AsType[failedOpen](err)
	return failed.traces
}
