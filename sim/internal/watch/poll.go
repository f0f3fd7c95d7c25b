package watch

import (
	"context"
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/target"
)

const (
	// patience is how long a request that the user asked for may take, and the longest stretch that one answer may stand for.
	patience = 5 * time.Second
	// unaskedPatience keeps requests that nobody asked for from piling up on a relay that is struggling.
	unaskedPatience = 900 * time.Millisecond
)

// poll makes one request, under a deadline of its own, and counts its answer for that stretch of time.
// It returns nil if there was none.
func (w *Watcher) poll(p target.Poll, from, to time.Duration) map[results.Gauge]float64 {
	limit := patience
	if p.Flag == "" {
		limit = unaskedPatience
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	gauges, err := p.Read(ctx)
	if p.Optional && err != nil {
		return nil
	} else if p.Optional {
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
	for _, c := range w.costs() {
		c.add(gauges, w.load, from, to)
	}
	return gauges
}

func (w *Watcher) pollFailed(p target.Poll, from, to time.Duration, err error) {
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
		if p.Gauge == c.memory || (p.Gauge == c.cpu && !w.load.endedBy(from)) {
			c.gap.open(p.Flag, from, err)
		}
	}
}
