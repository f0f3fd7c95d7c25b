package plan

import (
	"time"

	"wealdsim/scenarios"
)

// LastRestart is when the relay or its database is last restarted, from the start of the load. An outage counts from its beginning.
func (p *Plan) LastRestart() (at time.Duration, some bool) {
	for _, e := range p.Scenario.Events {
		if e.Do.EndsConnections() || e.Do == scenarios.RestartDatabase {
			at, some = max(at, e.At.D()), true
		}
	}
	return at, some
}
