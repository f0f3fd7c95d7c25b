package size

import (
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/load/plan"
)

func TestAnyTeamOrCompanyCanBeTriedAtItsAge(t *testing.T) {
	for _, h := range []Host{{[]int{3}, 1}, {[]int{0, 1}, 2}, {[]int{0, 1, 2, 3}, 0.5}, {[]int{0, 1, 2, 3, 4, 5, 6, 7}, 8}} {
		for _, name := range []string{"team", "company"} {
			for _, people := range []string{"2", "30", "38", "150", "1100", "2500"} {
				a := sized(t, builtIn(t), usual, name, "population.people="+people)
				trial := a.Trial(h)
				p, err := plan.New(trial.Scenario)
				if err != nil {
					t.Fatalf("%s of %s on %+v: %v", name, people, h, err)
				}
				rows, _, _ := p.Stored(p.Workspaces)
				whole := int(trial.Scenario.Population.Devices) == a.Devices
				if rows > 1.1*mostRows || trial.restart > longestRestart || !strings.HasSuffix(trial.who(), "at an age of 12 months") || (a.Devices <= 76 && h.Cores >= 1 && !whole) {
					t.Errorf("%s of %s on %+v has %d rows: %s", name, people, h, rows, trial.Plan())
				}
			}
		}
	}
}

// measured is the result of a trial on a processor that takes so many times as long for the day, and for a restart. No MinIO ran.
func measured(a *Answer, trial Trial, steady, connecting float64) *results.Result {
	r := &results.Result{Series: results.NewSeries(60)}
	r.Summary = results.Summary{Verdict: results.Pass, Duration: 60, Relay: &results.Usage{PeakRSS: 2 << 30}, Database: &results.Usage{PeakRSS: 1}, Proxy: &results.Usage{PeakRSS: 1}}
	m := a.fleet.model
	m.costs = m.costs.Times(steady, connecting)
	f := m.ran(trial, r.Summary)
	r.Summary.Restarts = []results.Restart{{Outage: new(9.0), AllBack: new(9 + f.restart.seconds(1))}}
	for second := range 60 {
		r.Series.Add(results.Sample{Second: second, Gauges: map[results.Gauge]float64{results.RelayCPU: f.inUse(f.load.At(0).Work, 1)}})
	}
	return r
}

func TestAProofCorrectsTheCostsOnlyIfItsRunCanBeTrusted(t *testing.T) {
	a := sized(t, builtIn(t), usual, "company", "population.people=1100")
	trial := a.Trial(Host{[]int{0, 1}, 2})
	r := measured(a, trial, 0.5, 2)
	proved, verdict := a.Corrected(trial, r)
	costs, text := proved.fleet.costs, said(proved)
	if verdict != results.Pass || !near(costs.Relay.Delivery/a.fleet.costs.Relay.Delivery, 0.5, 0.02) || !near(costs.Relay.ReconRow/a.fleet.costs.Relay.ReconRow, 2, 0.02) ||
		proved.Memory <= a.Memory || strings.Contains(text, "The processor:") || !strings.Contains(text, "the storage, which did not run") || strings.Contains(text, "of the storage") {
		t.Error(text)
	}
	r.Measurements.BusyHost = map[int]float64{5: 1, 6: 1, 7: 1, 8: 1, 9: 1, 10: 1, 11: 1}
	if spoiled, verdict := a.Corrected(trial, r); verdict != results.Inconclusive || spoiled.rental != a.rental || !strings.Contains(said(spoiled), "Other work crowded") {
		t.Error(said(spoiled))
	}
	r.Measurements.BusyHost, r.Summary.Verdict = nil, results.Fail
	if failed, verdict := a.Corrected(trial, r); verdict != results.Fail || failed.rental != a.rental || !strings.Contains(said(failed), "corrects nothing") {
		t.Error(said(failed))
	}
}
