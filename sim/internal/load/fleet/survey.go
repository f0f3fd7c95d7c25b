package fleet

import "wealdsim/results"

// maxHeld is the memory that unacknowledged frames may take in one fleet.
const maxHeld = 1 << 30

// survey reads the present value of each gauge, and stops the load if unanswered frames have passed maxHeld.
func (f *Fleet) survey() results.Sample {
	s := results.Sample{Gauges: map[results.Gauge]float64{results.Outbox: 0}, Seen: map[int]float64{}}
	var online, behind, held int
	for _, w := range f.workspaces {
		for _, m := range w.Modules {
			held += m.Survey(&s)
		}
		for _, d := range w.Local() {
			if w.probe == nil && d.Online() {
				online++
				if !d.CaughtUp() {
					behind++
				}
			}
		}
	}
	s.Gauges[results.Online], s.Gauges[results.CatchingUp] = float64(online), float64(behind)
	if held > maxHeld {
		f.tally.Doubt(results.LoadWithheld, "The load was stopped early: frames that had no answer had filled 1 GiB of the generator's memory.")
		f.Halt()
	}
	return s
}
