package fleet

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/presence"
)

const (
	// Reading every roster each second would cost more than the traffic, so only the first devices' are.
	surveyedDevices = 2000
	mappedDevices   = 100
	// maxOutbox is the memory that unacknowledged envelopes may take in one fleet.
	maxOutbox = 1 << 30
)

// survey reads the levels of the moment.
func (f *Fleet) survey() results.Sample {
	s := results.Sample{Gauges: map[results.Gauge]float64{}, Seen: map[int]float64{}}
	var online, behind, unacked, bytes int
	for _, w := range f.workspaces {
		for _, d := range w.devices {
			bytes += d.OutboxBytes()
			if w.rig != nil {
				continue
			}
			unacked += d.Unacked()
			if d.Online() {
				online++
				if !d.CaughtUp() {
					behind++
				}
			}
		}
		if w.rig == nil && w.First < surveyedDevices && w.home.Greets {
			w.surveyRosters(&s)
		}
	}
	s.Gauges[results.Online], s.Gauges[results.CatchingUp], s.Gauges[results.Outbox] = float64(online), float64(behind), float64(unacked)
	if bytes > maxOutbox {
		f.tally.Doubt("The load was stopped early: unacknowledged envelopes had filled 1 GiB of the generator's memory.")
		f.Halt()
	}
	return s
}

// surveyRosters compares what each device's colleagues show with the truth.
func (w *workspace) surveyRosters(s *results.Sample) {
	now, t := w.home.Clock.Now, w.fleet.tally
	// Rosters start empty, and every device has had its turn only after one interval.
	filled := now > t.Start+w.fleet.Plan.Scenario.Beats.Every.D()+time.Second/2
	for subject, d := range w.devices {
		var observers, showing, stayed int
		for _, o := range w.devices {
			status := o.Roster.Status(subject, now)
			if o == d || status == presence.Unavailable {
				continue
			}
			observers++
			if status.Present() {
				showing++
			}
			if o.Since() < d.Since() {
				stayed++
			}
		}
		if observers > 0 && w.First+subject < mappedDevices {
			s.Seen[w.First+subject] = float64(showing) / float64(observers)
		}
		m := &w.members[subject]
		switch {
		case d.Online():
			if m.lingers = showing > 0; filled && d.Roster.Available() {
				s.Gauges[results.RosterPairs] += float64(observers)
				s.Gauges[results.RosterPairsShown] += float64(showing)
			}
		case m.lingers && showing == 0:
			if m.lingers = false; stayed > 0 {
				t.Linger.Record(now - d.Since())
			}
		}
	}
}
