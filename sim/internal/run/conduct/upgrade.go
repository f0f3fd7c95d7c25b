package conduct

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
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
	envelopes, _, _ := p.Stored(p.Workspaces)
	u.History = int64(envelopes)
	u.Lost = lost(r.Summary)
}

// lost is true if either check of what is stored failed, false if both passed in a whole run, and otherwise nil.
func lost(s results.Summary) *bool {
	passed := 0
	for _, c := range s.Checks {
		switch {
		case c.Name != results.NoSilentLoss && c.Name != results.HistoryIsKept:
		case c.Verdict == results.Fail:
			return new(true)
		case c.Verdict == results.Pass:
			passed++
		}
	}
	if passed < 2 || s.Partial {
		return nil
	}
	return new(false)
}
