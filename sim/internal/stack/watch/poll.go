package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/stack"
)

const (
	// patience is how long a request that the user asked for may take, and the longest stretch that one answer may stand for.
	patience = 5 * time.Second
	// unaskedPatience keeps requests that nobody asked for from piling up on a relay that is struggling.
	unaskedPatience = 900 * time.Millisecond
)

// poll makes one request, under a deadline of its own, and counts its answer for that stretch of time.
// It returns nil if there was none.
func (w *Watcher) poll(p stack.Poll, load Load, from, to time.Duration) map[results.Gauge]float64 {
	limit := patience
	if p.Flag == "" {
		limit = unaskedPatience
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if elapsed := to - load.From; load != (Load{}) && elapsed > 0 && elapsed < p.Rate {
		// The window is cut to the load so far. It may hold too few scrapes yet, and the total does not rest on it.
		if value, err := p.Over(ctx, elapsed); err == nil {
			return map[results.Gauge]float64{p.Gauge: value}
		}
		return nil
	}
	gauges, err := p.Read(ctx)
	if p.Optional && err != nil {
		return nil
	} else if p.Optional {
		if free, read := gauges[results.DiskFree]; read && free < float64(policy.FullDisk) {
			w.diskFilled.Store(true)
		}
		return gauges
	}
	if err == nil && p.Gauge != "" && to-from > patience {
		err = fmt.Errorf("the generator was held up, and asked nothing for %d s", (to-from)/time.Second)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		w.pollFailed(p, from, to, err)
		return nil
	}
	if p.Gauge == "" {
		w.readyAnswered, w.readyDown = true, gap{}
	}
	c := w.costOf(p.Gauge)
	if c == nil {
		return gauges
	}
	c.usage.Remote, c.usage.Covers = true, "the scrapes of Prometheus"
	switch {
	case p.Gauge == c.cpuLimit:
		c.usage.CPULimit = gauges[p.Gauge]
		return nil
	case p.Gauge == c.memoryLimit:
		c.usage.MemoryLimit = int64(gauges[p.Gauge])
		return nil
	case p.Gauge == c.memory || p.Rate == 0:
		c.add(gauges, w.load, from, to)
	}
	return gauges
}

// costOf is the cost that a query is about, or nil for /readyz.
func (w *Watcher) costOf(g results.Gauge) *cost {
	for _, c := range w.costs() {
		if g != "" && slices.Contains([]results.Gauge{c.cpu, c.memory, c.cpuLimit, c.memoryLimit}, g) {
			return c
		}
	}
	return nil
}

// lagsPerLoad is how many times longer than a query's lag the load must be for the answers to pass as the load's.
const lagsPerLoad = 10

// settle checks that a query's answers are of the load, which has just ended after that long.
// A rate of CPU is asked once more, over the load and nothing else, for the total.
func (w *Watcher) settle(p stack.Poll, length time.Duration) {
	c := w.costOf(p.Gauge)
	if c == nil || (p.Gauge != c.cpu && p.Gauge != c.memory) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var cores float64
	var err error
	switch seconds := length.Seconds(); {
	case p.Lag > length/lagsPerLoad:
		err = fmt.Errorf("it looks %s back, which is over a tenth of the load's %.0f s; run for longer, "+
			"or ask for a plain series of memory and the rate() of a plain counter of CPU", p.Lag, seconds)
	case p.Rate > 0 && p.Gauge == c.cpu:
		if cores, err = p.Over(ctx, length); errors.Is(err, stack.ErrNoSeries) {
			err = fmt.Errorf("the load's %.0f s hold fewer than the two scrapes that a rate needs; run for longer, or scrape more often", seconds)
		}
	case p.Age != nil && p.Age(ctx) > length:
		err = fmt.Errorf("it was not scraped in the load's %.0f s; run for longer, or scrape more often", seconds)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		c.gap = c.gap.or(unfit(p.Flag, err))
	}
	c.usage.CPUSeconds += cores * length.Seconds()
}

func (w *Watcher) pollFailed(p stack.Poll, from, to time.Duration, err error) {
	if p.Gauge == "" {
		if w.restarting(from, to) {
			w.readyDown.open(p.Flag, from, err)
		} else {
			w.readyGap.open(p.Flag, from, err)
		}
		return
	}
	for _, c := range w.costs() {
		// A peak is taken over the whole run, but no total holds the CPU after the load.
		if w.costOf(p.Gauge) == c && (p.Gauge == c.memory || !w.load.endedBy(from)) {
			c.gap.open(p.Flag, from, err)
		}
	}
}
