package virtual

import (
	"maps"
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/fleet"
)

const restartTakes, backupTakes = 200 * time.Millisecond, time.Second

// schedule sets the timers of the scenario's backups, and of its faults in the relay and its database.
// A restart is the same as a kill here, since neither the hub nor wealdrelay drains its connections on SIGTERM.
// A backup holds what was stored as it began and costs the relay nothing, and a restore takes as long as a restart.
func (s *server) schedule(start time.Duration) {
	clock := &s.engine.clock
	for n, e := range s.engine.cfg.Plan.Scenario.Events {
		tell := func(at time.Duration, over bool) {
			clock.At(at, func() { s.engine.fleet.Copying(fleet.RestoreStep{Event: n, Over: over}) })
		}
		if e.Do.Copies() {
			tell(start+e.At.D()-policy.FaultLead, false)
		}
		if e.Do == scenarios.BackUp {
			clock.At(start+e.At.D(), func() { s.restore = s.engine.cfg.BackUp() })
			tell(start+e.At.D()+backupTakes, true)
		}
		level := map[scenarios.Kind]*int{
			scenarios.KillRelay: &s.kills, scenarios.RestartRelay: &s.kills, scenarios.Restore: &s.kills, scenarios.PauseRelay: &s.pauses,
			scenarios.PauseDatabase: &s.databasePauses, scenarios.RestartDatabase: &s.databaseDown, scenarios.FailWrites: &s.databaseDown,
		}[e.Do]
		if level == nil {
			continue
		}
		end, stops := start+e.End(), level == &s.kills
		if stops || e.Do == scenarios.RestartDatabase {
			end += restartTakes
		}
		if e.Do == scenarios.Restore {
			tell(end, true)
		}
		clock.At(start+e.At.D(), func() {
			*level++
			if stops {
				for _, id := range slices.Sorted(maps.Keys(s.conns)) {
					s.close(s.conns[id])
				}
			}
			if e.Do == scenarios.Restore {
				s.restore()
			}
		})
		clock.At(end, func() {
			*level--
			if stops && s.kills == 0 {
				s.start()
			}
			waiting := s.waiting
			s.waiting = nil
			for _, f := range waiting {
				f()
			}
			s.write()
		})
	}
}
