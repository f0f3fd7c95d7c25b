package record

import (
	"fmt"

	"wealdsim/scenarios"
)

// describeRestarts lists what devices saw of each restart. If the run is whole, it also says which outages never came.
func (r *Record) describeRestarts(whole bool) {
	s := &r.result.Summary
	s.Restarts = nil
	for n, e := range r.Plan.Scenario.Events {
		seen := r.result.Measurements.Downtimes[n]
		if !e.Do.EndsConnections() || (!whole && seen.Dropped == 0) {
			continue
		}
		s.Restarts = append(s.Restarts, seen.Restart(n))
		if e.Do == scenarios.Outage && seen.Dropped == 0 && s.Shard == nil {
			s.Remarks = append(s.Remarks, fmt.Sprintf("No outage was seen in the window declared from %s to %s: "+
				"the relay ended no connection in it, so the verdict says nothing about a restart there.", e.At, scenarios.Duration(e.End())))
		}
	}
}
