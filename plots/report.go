// Package plots draws a stored result: its plots, and a report in one HTML file.
package plots

import (
	"path/filepath"
	"slices"

	"wealdsim/results"
)

// report is what page/report.html shows.
type report struct {
	results.Summary
	Opening opening
	Glance  glance
	// Judged are the checks that bear on the verdict or were exercised, and Idle the rest.
	Judged, Idle []results.Check
	Balances     []balance
	Conformance  table
	Rehearsal    table
	Grid         grid
	Failures     []failure
	Figures      []table
	Plots        []exhibit
	Details      []table
	YAML         string
}

// failure is a failed check that has witnesses.
type failure struct {
	results.Check
	Frames table
	Plot   exhibit
}

// Report writes report.html and plots/ into a result's folder, replacing any earlier drawing.
func Report(dir string, r *results.Result) error {
	s, t := r.Summary, newTimeline(r)
	g, err := newGallery(dir, s.Modelled())
	if err != nil {
		return err
	}
	page := report{
		Summary:     s,
		Opening:     newOpening(s, t),
		Glance:      newGlance(t, s),
		Conformance: promiseTable(s),
		Grid:        newGrid(s),
		Rehearsal:   upgradeTable(s),
		Figures:     slices.Concat([]table{latencyTable(s)}, trafficTables(s), []table{rosterTable(s), eventTable(s, t), restartTable(s)}),
		Balances:    balances(s.Ledger),
		Details:     []table{counterTable(s), usageTable(s), setupTable(s), machineTable(s)},
		YAML:        string(r.Scenario),
	}
	for _, c := range s.Checks {
		if c.Verdict == results.NotExercised && !c.Required {
			page.Idle = append(page.Idle, c)
			continue
		}
		page.Judged = append(page.Judged, c)
		if witnessed(c) {
			plot, err := g.save(witnessPlot(c.Name, c.Witnesses[0]))
			if err != nil {
				return err
			}
			page.Failures = append(page.Failures, failure{c, frameTable(s, c.Witnesses[0]), plot})
		}
	}
	slices.SortStableFunc(page.Judged, func(a, b results.Check) int { return urgency(b.Verdict) - urgency(a.Verdict) })
	for _, p := range slices.Concat([]picture{
		latencyPlot(t), percentilesPlot(r.Measurements.Histograms),
	}, trafficPlots(t), []picture{
		devicesPlot(t), presencePlot(t), recoveryPlot(t, s.Devices), resourcesPlot(t, s.Modelled()), healthPlot(t),
	}) {
		plot, err := g.save(p)
		if err != nil {
			return err
		}
		page.Plots = append(page.Plots, plot)
	}
	return writePage(filepath.Join(dir, "report.html"), "report.html", page)
}

// urgency puts what needs attention above what passed.
func urgency(v results.Verdict) int {
	return slices.Index([]results.Verdict{results.Pass, results.NotExercised, results.Inconclusive, results.Fail}, v)
}

func witnessed(c results.Check) bool { return c.Verdict == results.Fail && len(c.Witnesses) > 0 }
