package conduct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/load/chaos"
)

// commandSlack is how late a restart command may start. Devices expect each restart from the moment of its event.
const commandSlack = time.Second

// action is one step in injecting or mending a fault of the relay or its database, at a time from the start of the load.
type action struct {
	at time.Duration
	do func(context.Context) error
}

// planFaults lists what the events do to the relay or its database, in order, and tells the watcher of restarts that it cannot see.
func (c *conductor) planFaults() (actions []action) {
	for _, e := range c.record.Plan.Scenario.Events {
		switch {
		case e.Do.Family() != scenarios.RelayFault, e.Do.Copies():
		case e.Do == scenarios.Outage:
			c.watch.ExpectRestart(c.start+e.At.D(), c.start+e.End())
		case c.spec.Started():
			stopped := func(took time.Duration, obeyed bool) { c.record.Add(check.Stop(e.At.D().Seconds(), took, obeyed)) }
			actions = append(actions,
				action{e.At.D(), func(ctx context.Context) error { return c.target.Break(ctx, e.Do, stopped) }},
				action{e.End(), func(ctx context.Context) error { return c.target.Mend(ctx, e.Do) }})
		default:
			c.watch.ExpectRestart(c.start+e.At.D(), c.start+e.End()+chaos.RestartLimit)
			actions = append(actions, action{e.At.D(), func(ctx context.Context) error { return c.runCommand(ctx, e) }})
		}
	}
	slices.SortStableFunc(actions, func(a, b action) int { return cmp.Compare(a.at, b.at) })
	return actions
}

func (c *conductor) runCommand(ctx context.Context, e scenarios.Event) error {
	if c.commandEnded > c.start+e.At.D()+commandSlack {
		return fmt.Errorf("--restart-command was still running when the %s at %s was due; put the events further apart", e.Do, e.At)
	}
	err := c.spec.RunRestartCommand(ctx, e.Do, e.For.D()+chaos.RestartLimit)
	c.commandEnded = c.engine.Now()
	return err
}

// injectFaults carries out the planned steps until the run is over. Only ctx cuts short a step that has begun,
// so that the end of the load neither leaves a relay half restarted nor hides how long a migration takes.
func (c *conductor) injectFaults(ctx context.Context, actions []action) error {
	for _, a := range actions {
		select {
		case <-ctx.Done():
			return nil
		case <-c.over:
			return nil
		case <-time.After(c.start + a.at - c.engine.Now()):
		}
		if err := a.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// faultFailed ends the run, unless err is nil. If it has been cut short already, the failure is added as a doubt, since the relay may have been left stopped.
func (c *conductor) faultFailed(err error) {
	if err == nil {
		return
	}
	if _, ofCopy := errors.AsType[copyFailed](err); !ofCopy {
		err = fmt.Errorf("a fault could not be injected or mended: %w", err)
	}
	if c.cutShort != nil {
		c.record.Doubt(results.FaultFailed, words.Capital(err.Error())+".")
	}
	c.haltAt(results.FaultFailed, err)
}

// doubtRestarts keeps a whole run from passing if its command restarted nothing.
func (c *conductor) doubtRestarts() {
	if c.spec.Started() || c.cutShort != nil {
		return
	}
	seen := c.engine.Measurements().Downtimes
	for n, e := range c.record.Plan.Scenario.Events {
		if e.Do == scenarios.Restore && seen[n].Dropped == 0 {
			c.record.Doubt(results.Untested, fmt.Sprintf("--restore-command succeeded for the restore at %s, but no device lost its connection, "+
				"so no restore was tested. The command must stop the relay that --target names, put the backup back, and start it.", e.At))
		}
		if e.Do.Restarts() && seen[n].Dropped == 0 {
			c.record.Doubt(results.Untested, fmt.Sprintf("--restart-command succeeded for the %s at %s, but no device lost its connection, "+
				"so no restart was tested. The command must restart the relay that --target names, before the load ends.", e.Do, e.At))
		}
	}
}
