package conduct

import (
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/plan"
)

// describeUpgrade joins what the target knows of an upgrade to what the devices saw of it. u may be nil.
func describeUpgrade(r *results.Result, p *plan.Plan, u *results.Upgrade) {
	r.Summary.Upgrade = u
	if u == nil {
		return
	}
	first := -1
	for n, e := range p.Scenario.Events {
		if e.Do == scenarios.RestartRelay && (first < 0 || e.At < p.Scenario.Events[first].At) {
			first = n
		}
	}
	u.Restart = r.Measurements.Downtimes[first].Restart(first)
	for _, w := range p.Workspaces {
		if w.Probe == nil {
			u.History += int64(w.Groups) * int64(p.Scenario.Population.History)
		}
	}
	checks := r.Summary.Checks
	loss := checks[slices.IndexFunc(checks, func(c results.Check) bool { return c.Name == results.NoSilentLoss })]
	if loss.Verdict == results.Fail || (loss.Verdict == results.Pass && !r.Summary.Partial) {
		u.Lost = new(loss.Verdict == results.Fail)
	}
}
