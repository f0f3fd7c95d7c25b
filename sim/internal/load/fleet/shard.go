package fleet

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/policy"
)

// This file connects a shard of a workspace to the others.

// A feed that is staleAfter behind counts as the generator's own delay. Nothing is judged lost or late within that time.
var staleAfter = policy.Delay * 3 / 4

const (
	pulseEvery = 50 * time.Millisecond
	// lostAfter is how many pulses in a row may find the feed stale before the load is stopped.
	lostAfter = 200
)

// delay is a stretch in which a shard was paused or behind. Its times count from the moment of the fact.
type delay struct{ From, To time.Duration }

func (w *workspace) share() {
	f := w.fleet
	w.Feed.Connect(f.Publish)
	w.tellDelay = feed.Open(w.Feed, func(d delay, when feed.When) { f.excuses.Delayed(when.Earliest+d.From, when.Latest+d.To) })
	f.shards[w.Layout.Index] = append(f.shards[w.Layout.Index], w)
}

// Take hands a fact to the shards that it concerns.
func (f *Fleet) Take(fact feed.Fact) {
	for _, w := range f.shards[fact.Workspace] {
		w.Feed.Take(fact)
	}
}

// Release lets through the frames that were waiting for the facts that have been taken.
func (f *Fleet) Release() {
	for _, shards := range f.shards {
		for _, w := range shards {
			w.lobby.release()
		}
	}
}

func (w *workspace) startFeed() {
	w.Feed.Start()
	for _, d := range w.Local() {
		w.Excuses.Tell(d.Index)
	}
	w.pulse(0)
}

// pulse tells the other shards how far this one has come, and checks that they keep up. stale counts the pulses in a row that found them behind.
func (w *workspace) pulse(stale int) {
	if w.closed {
		return
	}
	w.Feed.Pulse()
	if through := w.Feed.Through(); w.Now()-through > staleAfter {
		stale++
		w.fleet.excuses.Delayed(through, w.Now())
	} else {
		stale = 0
	}
	// A second pulse is needed, since after a pause of this process the facts are still on their way.
	if stale > 1 && w.Now()-w.Feed.ThroughFromAfar() > staleAfter {
		w.Tally.Doubt(results.WorkerLost, "A worker's news of its devices came late, so some frames could not be judged. That is not the relay's doing.")
	}
	if stale == lostAfter {
		w.Tally.Doubt(results.WorkerLost, "The load was stopped early: a part of the generator had fallen silent.")
		w.fleet.Halt()
	}
	w.Clock.After(pulseEvery, func() { w.pulse(stale) })
}
