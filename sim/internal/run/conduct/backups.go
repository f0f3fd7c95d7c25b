package conduct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/fleet"
	"wealdsim/sim/internal/stack"
)

// copyFailed is the failure of a backup or a restore.
type copyFailed struct{ error }

// takeCopies carries out the backups and restores, one at a time and each as soon as it is due. It runs beside the
// other faults, which keep their own times. Once halted is done, it goes on only with a user's command that is restoring the relay.
func (c *conductor) takeCopies(ctx, halted context.Context) error {
	events := c.record.Plan.Scenario.Events
	var order []int
	for n, e := range events {
		if e.Do.Copies() {
			order = append(order, n)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(events[a].At, events[b].At) })
	for _, n := range order {
		e := events[n]
		if !sleep(halted, c.start+e.At.D()-policy.FaultLead-c.engine.Now()) {
			return nil
		}
		if c.tell(fleet.RestoreStep{Event: n}); !sleep(halted, policy.FaultLead) {
			return nil
		}
		within := halted
		if e.Do == scenarios.Restore && !c.spec.Started() {
			within = ctx
		}
		switch err := c.takeCopy(within, n, e); {
		case err == nil:
			c.tell(fleet.RestoreStep{Event: n, Over: true})
		case within.Err() != nil && c.spec.Started():
			return nil // Nothing is left behind.
		default:
			return copyFailed{fmt.Errorf("the %s at %s failed: %w", e.Do, e.At, err)}
		}
	}
	return nil
}

// takeCopy carries out the nth event, and records how that went.
func (c *conductor) takeCopy(ctx context.Context, n int, e scenarios.Event) (err error) {
	began := c.engine.Now()
	copying := results.Copying{Event: n, Start: (began - c.start).Round(time.Millisecond).Seconds()}
	note := func() { c.record.Add(results.Measurements{Copies: map[int]results.Copying{n: copying}}) }
	note()
	if e.Do == scenarios.BackUp {
		err = c.target.BackUp(ctx, &copying)
	} else {
		endAt := func(time.Duration) {}
		if !c.spec.Started() {
			endAt = c.watch.ExpectRestart(began, began+2*stack.CopyLimit+e.For.D())
		}
		err = c.target.Restore(ctx, &copying, time.Now().Add(e.For.D()))
		endAt(c.engine.Now() + policy.FaultTail)
	}
	copying.Took, copying.Done = new((c.engine.Now() - began).Round(time.Millisecond).Seconds()), err == nil
	copying.Killed = errors.Is(err, stack.ErrKilled)
	note()
	return err
}

// tell hands the engine a step by way of the goroutine that owns it, and returns once the devices know.
func (c *conductor) tell(step fleet.RestoreStep) {
	told := make(chan struct{})
	select {
	case c.errands <- func() { c.engine.Copying(step); close(told) }:
		<-told
	case <-c.over:
	}
}

// sleep reports whether that time passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
