package stack

import (
	"context"
	"errors"
	"time"

	"wealdsim/scenarios"
)

// Break injects a fault into a relay or database that the run started, and Mend ends it. Faults may overlap.
// stopped is told how each relay took a SIGTERM, unless another fault was in its way.
func (t *Target) Break(ctx context.Context, kind scenarios.Kind, stopped func(took time.Duration, obeyed bool)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var err error
	for _, s := range t.victims(kind) {
		switch kind {
		case scenarios.PauseRelay, scenarios.PauseDatabase:
			s.pauses++
			err = errors.Join(err, s.applyPauses())
		case scenarios.FailWrites:
			t.failing.faults++
		case scenarios.RestartRelay:
			s.stops++
			t.terminate(ctx, s, stopped)
		default:
			s.stops++
			s.stop()
		}
	}
	return t.redact(errors.Join(err, t.applyFailing(ctx)))
}

// Mend ends a fault, and returns once what was stopped serves again.
func (t *Target) Mend(ctx context.Context, kind scenarios.Kind) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f := t.failing; f != nil && kind == scenarios.Restore {
		f.on = f.faults == 0 // The backup held what the database had been told then, so it is told again.
	}
	var err error
	for _, s := range t.victims(kind) {
		switch kind {
		case scenarios.PauseRelay, scenarios.PauseDatabase:
			s.pauses--
		case scenarios.FailWrites:
			t.failing.faults--
		default:
			s.stops--
			if s.stops == 0 {
				err = errors.Join(err, t.startAgain(ctx, s))
			}
		}
		err = errors.Join(err, s.applyPauses())
	}
	return t.redact(errors.Join(err, t.applyFailing(ctx)))
}

func (t *Target) victims(kind scenarios.Kind) []*service {
	if kind.BreaksDatabase() {
		return []*service{t.postgres}
	}
	return t.relays
}

func (s *service) applyPauses() error {
	if s.stops > 0 || s.process == nil {
		return nil
	}
	return s.process.Pause(s.pauses > 0)
}

// terminate stops a relay as an orchestrator would. The first time, the release to upgrade to takes its place.
func (t *Target) terminate(ctx context.Context, s *service, stopped func(time.Duration, bool)) {
	swap := t.upgrade != nil && !t.upgrade.swapped
	if swap {
		t.upgrade.ledger = t.upgrade.readLedger(ctx)
	}
	began := time.Now()
	if obeyed := s.process.Terminate(); s.stops == 1 && (t.postgres == nil || t.postgres.stops+t.postgres.pauses == 0) {
		stopped(time.Since(began), obeyed)
	}
	if swap {
		t.swap(time.Since(began))
	}
}

func (t *Target) startAgain(ctx context.Context, s *service) error {
	if u := t.upgrade; u != nil && u.swapped && !u.started && s != t.postgres {
		return u.migrate(ctx, s)
	}
	return s.start(ctx)
}
