package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/target"
)

const (
	pollEvery = 100 * time.Millisecond
	saveEvery = 5 * time.Second

	interrupted = "The run was interrupted."
)

// engine is devices on real sockets: in this process, or in workers.
type engine interface {
	Now() time.Duration
	Joined() (online, of int, err error)
	Begin(start time.Duration)
	Halt()
	Done() bool
	Measurements() results.Measurements
	Waiting() results.Histogram
	// Elsewhere is what other processes have cost, and an error if one of them has been lost.
	Elsewhere() (results.Usage, error)
	Close()
}

// conductor takes a run on sockets through its stages, in real time.
type conductor struct {
	engine engine
	target *target.Target
	record *record
	watch  *watcher
	opts   Options

	start    time.Duration
	cutShort string
}

func (c *conductor) conduct(ctx context.Context) error {
	defer c.watch.stop()
	c.watch.start(c.engine.Now)
	if err := c.join(ctx); err != nil {
		return err
	}
	c.start = (c.engine.Now() + 1300*time.Millisecond).Truncate(time.Second)
	c.record.begin(c.start)
	c.engine.Begin(c.start)
	c.watch.begin(c.start, c.record.plan.Scenario.Duration.D())

	faultCtx, stopFaults := context.WithCancel(ctx)
	faults := make(chan error, 1)
	go func() { faults <- c.injectFaults(faultCtx) }()
	c.follow(ctx, faults)
	stopFaults()
	<-faults
	c.watch.stop()
	c.save(c.cutShort)
	return nil
}

func (c *conductor) join(ctx context.Context) error {
	for ; ; time.Sleep(pollEvery) {
		online, of, err := c.engine.Joined()
		c.opts.report(Connecting, online, of)
		switch err = cmp.Or(c.target.Died(), err); {
		case ctx.Err() != nil:
			return errors.New("interrupted before the devices had connected")
		case err != nil:
			return joinFailure(online, of, err)
		case online == of:
			return nil
		}
	}
}

// follow returns when the engine is done. It puts back what it takes from faults.
func (c *conductor) follow(ctx context.Context, faults chan error) {
	s := c.record.plan.Scenario
	var saved, judged time.Duration
	for ; !c.engine.Done(); time.Sleep(pollEvery) {
		now := c.engine.Now()
		c.opts.reportLoad(now-c.start, s.Duration.D())
		c.record.flush()
		if ctx.Err() != nil {
			c.halt(interrupted)
		}
		_, lost := c.engine.Elsewhere()
		if err := cmp.Or(c.target.Died(), lost); err != nil {
			c.halt(fmt.Sprintf("The run was cut short: %v.", err))
		}
		select {
		case err := <-faults:
			if faults <- nil; err != nil {
				c.halt(fmt.Sprintf("The run was cut short, because a fault could not be injected or mended: %v.", err))
			}
		default:
		}
		if aborts(s) && c.cutShort == "" && now-judged >= time.Second {
			if figure := breached(s, c.engine.Measurements(), c.engine.Waiting()); figure != "" {
				c.record.own.Aborted = figure
				c.halt(abortedBy(figure))
			}
			judged = now
		}
		// Saving takes longer as the histograms fill, so a long run does it less often.
		if c.record.folder != nil && (saved == 0 || now-saved >= min(max(saveEvery, now/60), time.Minute)) {
			c.save(killed)
			saved = now
		}
	}
}

func (c *conductor) halt(why string) {
	if c.cutShort == "" {
		c.cutShort = why
		c.engine.Halt()
	}
}

func (c *conductor) save(cutShort string) {
	m := c.engine.Measurements()
	m.Add(c.watch.fill(c.record))
	workers, _ := c.engine.Elsewhere()
	c.record.result.Summary.Generator.Add(workers)
	c.record.save(m, cutShort)
}

// injectFaults carries out the events that act on the relay or its database.
func (c *conductor) injectFaults(ctx context.Context) error {
	type action struct {
		at   time.Duration
		kind scenarios.Kind
		do   func(context.Context, scenarios.Kind) error
	}
	var actions []action
	for _, e := range c.record.plan.Scenario.Events {
		if e.Do.Family() == scenarios.RelayFault {
			actions = append(actions, action{e.At.D(), e.Do, c.target.Break}, action{e.End(), e.Do, c.target.Mend})
		}
	}
	slices.SortStableFunc(actions, func(a, b action) int { return cmp.Compare(a.at, b.at) })
	for _, a := range actions {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(c.start + a.at - c.engine.Now()):
		}
		if err := a.do(ctx, a.kind); err != nil {
			return err
		}
	}
	return nil
}
