package fleet

import (
	"errors"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
)

// How long connecting may make no progress before the run is given up.
const (
	stuckIfRefused    = 2 * time.Second
	stuckIfFailing    = 7 * time.Second  // past the 5 s that a full relay asks for
	stuckIfRecovering = 20 * time.Second // past a proxy's next health check, or a restart of the database, and a backoff
	stuckIfSilent     = 40 * time.Second
)

// joining connects devices before the load, at the scenario's rate and a few at a time,
// since a relay turns away an address that has many connections in the handshake.
type joining struct {
	queue           []*device.Device
	started, online int
	interval        time.Duration
	next            time.Duration // the earliest that another may start
	progressAt      time.Duration
	waiting         bool
	attempts        cause.History
}

func (f *Fleet) join() {
	j := &f.joining
	ceilings := make([]device.Ceiling, max(f.Relays, 1))
	for _, w := range f.workspaces {
		w.Ceiling = &ceilings[w.Layout.Index%len(ceilings)]
		for _, d := range w.Standing() {
			if d.Index >= w.Layout.Founding() {
				continue
			}
			if late := f.rampsUp(w, d.Index); late == 0 {
				j.queue = append(j.queue, d)
			} else {
				for range late - 1 {
					d.Leave(device.Hangup) // each ramp-up will start it once
				}
			}
		}
	}
	share := float64(plan.Connections(f.Workspaces)) / float64(plan.Connections(f.Plan.Workspaces))
	j.interval = time.Duration(float64(time.Second) / (share * float64(f.Plan.Scenario.Population.ConnectRate)))
	j.next, j.progressAt = f.Clock.Now, f.Clock.Now
	f.admitNext()
}

// rampsUp counts the events that will connect a device during the load.
func (f *Fleet) rampsUp(w *workspace, i int) (n int) {
	for at, e := range f.Plan.Scenario.Events {
		if e.Do != scenarios.RampUp || w.probe != nil {
			continue
		}
		if _, _, hit := w.aim(at, i); hit {
			n++
		}
	}
	return n
}

func (f *Fleet) admitNext() {
	j := &f.joining
	if j.waiting || j.started == len(j.queue) || j.started-j.online >= f.Handshakes {
		return
	}
	j.waiting = true
	f.Clock.At(j.next, func() {
		// A little lateness is made up for, but not a long wait for a slow relay.
		j.waiting, j.next = false, max(j.next, f.Clock.Now-10*time.Millisecond)+j.interval
		j.queue[j.started].Start()
		j.started++
		f.admitNext()
	})
}

func (f *Fleet) joined() {
	if j := &f.joining; j.online < len(j.queue) {
		j.online, j.progressAt = j.online+1, max(j.progressAt, f.Clock.Now)
		f.admitNext()
	}
}

// Joined reports how many devices are connected, of those that must be before the load. An error means that the rest cannot.
func (f *Fleet) Joined() (online, of int, err error) {
	j := &f.joining
	idle := f.Clock.Now - j.progressAt
	if j.online == len(j.queue) || idle < stuckIfRefused {
		return j.online, len(j.queue), nil
	}
	last := j.commonestTrouble()
	switch {
	case last != nil && idle >= patience(j.attempts.Blame(last)):
		stuck := &cause.Stuck{Last: last}
		stuck.Add(j.attempts)
		err = stuck
	case idle >= stuckIfSilent:
		err = errors.New("the relay does not answer subscriptions")
	}
	return j.online, len(j.queue), err
}

// Attempts is how the attempts to connect have gone so far. Its map is the fleet's own, to be read at once.
func (f *Fleet) Attempts() cause.History { return f.joining.attempts }

// commonestTrouble is an error of the kind that keeps the most devices out, or nil. A limit of the generator goes before all others.
func (j *joining) commonestTrouble() (commonest error) {
	devices, most := map[*cause.Cause]int{}, 0
	for _, d := range j.queue[:j.started] {
		if d.HasConnected() || d.Trouble() == nil {
			continue
		}
		c := cause.Of(d.Trouble())
		if c == cause.OwnLimit {
			return d.Trouble()
		}
		devices[c]++
		if devices[c] > most {
			commonest, most = d.Trouble(), devices[c]
		}
	}
	return commonest
}

func patience(c *cause.Cause) time.Duration {
	switch c {
	case cause.NotARelay, cause.OwnLimit:
		return stuckIfRefused
	case cause.Unavailable, cause.Database:
		return stuckIfRecovering
	}
	return stuckIfFailing
}
