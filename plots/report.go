// Package plots draws a stored result: its plots, and a report in one HTML file.
package plots

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// report is what page/report.html shows.
type report struct {
	page
	Run results.Summary
	// Stopped says when, if the run did not reach its end.
	Stopped string
	// Carried are the failed checks that were allowed to fail.
	Carried  []results.CheckName
	Glance   glance
	Grid     grid
	Failures []failure
	Figures  []display.Block
	Details  []display.Block
	YAML     string
	Refusals refusalGrid
}

// failure is a failed check that has witnesses.
type failure struct {
	results.Check
	Frames display.Block
	Plot   exhibit
}

// Report writes report.html and plots/ into a result's folder, replacing any earlier drawing.
func Report(dir string, r *results.Result) error {
	s, t := r.Summary, newTimeline(r)
	g, err := newGallery(dir, s.Modelled())
	if err != nil {
		return err
	}
	p := report{
		page: page{Answer: display.OfRun(s)}, Run: s, Stopped: stopped(s, t), Glance: newGlance(t, s), Grid: newGrid(s), YAML: string(r.Scenario),
		Refusals: newRefusalGrid(s),
		Figures:  slices.Concat([]display.Block{latencyTable(s)}, trafficTables(s), []display.Block{rosterTable(s), eventTable(s), restartTable(s)}),
		Details:  []display.Block{idleTable(s), counterTable(s), usageTable(s), setupTable(s), machineTable(s)},
	}
	p.Carried, _ = display.Failed(s)
	for _, c := range s.Checks {
		if c.Verdict == results.Fail && len(c.Witnesses) > 0 {
			plot, err := g.save(witnessPlot(c.Name, c.Witnesses[0]))
			if err != nil {
				return err
			}
			p.Failures = append(p.Failures, failure{c, frameTable(s, c.Witnesses[0]), plot})
		}
	}
	p.Plots, err = g.saveAll(slices.Concat([]picture{
		latencyPlot(t), ledgerPlot(t), waitsPlot(t), loadPlot(t, s.Duration), percentilesPlot(r.Measurements.Histograms, s.Margins),
	}, trafficPlots(t), []picture{
		devicesPlot(t), presencePlot(t), recoveryPlot(t, s.Devices), resourcesPlot(t, s), healthPlot(t),
	})...)
	if err != nil {
		return err
	}
	return writePage(dir, "report.html", p)
}

func stopped(s results.Summary, t timeline) string {
	switch _, end := t.span(); {
	case !s.Partial:
		return ""
	case end > 0 && !s.NotMade:
		return fmt.Sprintf("The run stopped early, after about %s.", seconds(end))
	}
	return "The run stopped before its load began."
}

// seconds writes a time to a tenth of a second, in the unit of the plots.
func seconds(s float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", s), ".0") + " s" }
