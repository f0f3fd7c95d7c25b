package conduct

import (
	"time"

	"wealdsim/sim/internal/run/live"
)

// Stage is a part of a run.
type Stage string

// The stages, in order, and the one stage of an exploration.
const (
	Starting   Stage = "starting the relay"
	Admitting  Stage = "admitting the devices"
	Seeding    Stage = "writing the history"
	Connecting Stage = "connecting"
	Loading    Stage = "running"
	Draining   Stage = "draining"
	Exploring  Stage = "exploring"
)

// Progress is how far a stage has come: in devices while connecting, and in seconds while running.
type Progress struct {
	Stage    Stage
	Done, Of int
	Health   live.Health
}

// Reporter is told how a run goes. It may be nil.
type Reporter func(Progress)

// Stage reports how much of a stage is done.
func (r Reporter) Stage(stage Stage, done, of int) {
	if r != nil {
		r(Progress{Stage: stage, Done: done, Of: of})
	}
}

// load reports on the load, given the time since it began.
func (r Reporter) load(elapsed, duration time.Duration) {
	if elapsed > duration {
		r.Stage(Draining, 0, 0)
	} else {
		r.Stage(Loading, int(max(elapsed, 0).Seconds()), int(duration.Seconds()))
	}
}
