package conduct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/verdict"
	"wealdsim/sim/internal/load/fleet"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/watch"
)

const (
	pollEvery = 100 * time.Millisecond
	saveEvery = 5 * time.Second
)

// These say why a result is partial.
var (
	interrupted = &results.Reason{Kind: results.Interrupted, Text: "The run was interrupted."}
	killed      = &results.Reason{
		Kind: results.Interrupted, Text: "The run did not reach its end: this is what had been measured when the generator last saved.",
	}
)

var errInterrupted = errors.New("interrupted before the devices had connected")

// engine is devices on real sockets: in this process, or in workers.
type engine interface {
	Now() time.Duration
	Joined() (online, of int, err error)
	Begin(start time.Duration)
	Copying(fleet.RestoreStep)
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
	engine  engine
	spec    stack.Spec
	target  *stack.Target
	record  *record.Record
	watch   *watch.Watcher
	report  Reporter
	partner *Partner

	start    time.Duration
	cutShort *results.Reason
	// errands are run by follow, for other goroutines, until over is closed. stopCopies is called if the run is cut short.
	errands    chan func()
	over       chan struct{}
	stopCopies func()
	// commandEnded is when the restart command last returned. Only the goroutine that injects faults uses it.
	commandEnded time.Duration
}

func (c *conductor) conduct(ctx context.Context) error {
	defer c.watch.Stop()
	c.watch.Start(c.engine.Now)
	if err := c.join(ctx); err != nil {
		c.watch.Stop()
		c.record.GiveUp(c.engine.Now(), c.gather())
		return err
	}
	ready := c.partner.meet()
	c.start = (c.engine.Now() - time.Since(ready) + 1300*time.Millisecond).Truncate(time.Second)
	c.record.Begin(c.start)
	c.engine.Begin(c.start)
	c.watch.Begin(c.start, c.record.Plan.Scenario.Duration.D())

	c.record.Annotate(func(r *results.Result) { describeUpgrade(r, c.record.Plan, c.target.Upgrade()) })
	halted, stopCopies := context.WithCancel(ctx)
	defer stopCopies()
	c.errands, c.over, c.stopCopies = make(chan func()), make(chan struct{}), stopCopies
	actions, outcomes := c.planFaults(), make(chan error, 2)
	go func() { outcomes <- c.injectFaults(ctx, actions) }()
	go func() { outcomes <- c.takeCopies(ctx, halted) }()
	taken := c.follow(ctx, outcomes)
	close(c.over)
	c.watch.Stop()
	for range cap(outcomes) - taken {
		c.faultFailed(<-outcomes)
	}
	if halted.Err() != nil && c.record.Plan.Has(scenarios.BackUp) {
		c.halt(interrupted) // A backup may have outlasted the devices.
	}
	c.doubtRestarts()
	c.record.Save(c.gather(), c.cutShort)
	return nil
}

func (c *conductor) join(ctx context.Context) error {
	for ; ; time.Sleep(pollEvery) {
		online, of, err := c.engine.Joined()
		c.record.Flush()
		c.report.Stage(Connecting, online, of)
		err = cmp.Or(c.target.Died(), err)
		switch {
		case ctx.Err() != nil:
			return errInterrupted
		case err != nil:
			return joinFailure(online, of, err)
		case online == of:
			return nil
		}
	}
}

// follow watches over the load until the engine is done, and stops it early if it must.
// It returns how many outcomes of injecting faults and taking copies it has dealt with.
func (c *conductor) follow(ctx context.Context, outcomes <-chan error) (taken int) {
	s := c.record.Plan.Scenario
	var saved, judged time.Duration
	for !c.engine.Done() {
		now := c.engine.Now()
		c.report.load(now-c.start, s.Duration.D())
		c.record.Flush()
		if ctx.Err() != nil {
			c.halt(interrupted)
		}
		_, lost := c.engine.Elsewhere()
		c.haltAt(results.ProcessEnded, c.target.Died())
		c.haltAt(results.WorkerLost, lost)
		c.haltAt(results.OwnFailure, c.record.Failure())
		if verdict.Aborts(s) && c.cutShort == nil && now-judged >= time.Second {
			c.halt(verdict.Breached(s, c.engine.Measurements(), c.engine.Waiting()))
			judged = now
		}
		// Saving takes longer as the histograms fill, so a long run does it less often.
		if c.record.OnDisk() && (saved == 0 || now-saved >= min(max(saveEvery, now/60), time.Minute)) {
			c.record.Save(c.gather(), cmp.Or(c.cutShort, killed))
			saved = now
		}
		select {
		case err := <-outcomes:
			taken++
			c.faultFailed(err)
		case errand := <-c.errands:
			errand()
		case <-time.After(pollEvery):
		}
	}
	return taken
}

// haltAt stops the load, unless err is nil.
func (c *conductor) haltAt(kind results.ReasonKind, err error) {
	if err != nil {
		c.halt(&results.Reason{Kind: kind, Text: fmt.Sprintf("The run was cut short: %v.", err)})
	}
}

// halt stops the load, unless why is nil or it has been stopped already.
func (c *conductor) halt(why *results.Reason) {
	if why != nil && c.cutShort == nil {
		c.cutShort = why
		c.stopCopies()
		if !c.engine.Done() {
			c.engine.Halt()
		}
	}
}

// gather returns what the engine and the watcher have so far, and puts what the processes cost into the record.
func (c *conductor) gather() results.Measurements {
	seen, summary := c.watch.Findings(), c.record.Summary()
	summary.Generator, summary.Relay, summary.Database, summary.Proxy = seen.Generator, seen.Relay, seen.Database, seen.Proxy
	summary.Storage = seen.Storage
	summary.Upgrade = c.target.Upgrade()
	workers, lost := c.engine.Elsewhere()
	summary.Generator.Add(workers)
	if lost != nil {
		summary.Generator = results.Usage{} // a sum that lacks a worker is no total
	}
	for _, note := range seen.Notes {
		c.record.Note(note)
	}
	m := c.engine.Measurements()
	m.Add(seen.Measurements)
	return m
}
