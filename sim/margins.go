package sim

import (
	"path/filepath"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/verdict"
)

// AddMargins gives its margins to a result from a release that stored none, if its scenario can still be read.
func AddMargins(r *results.Result) {
	if s, err := scenarios.Parse("scenario.yaml", r.Scenario); err == nil && r.Summary.Margins == nil {
		r.Summary.Margins = verdict.Margins(r, s)
	}
}

// AddEdge fills in the Edge and the Shape of the search in that folder. Without that trial's folder, it leaves them empty.
func AddEdge(c *results.Capacity, dir string) {
	folder := c.EdgeTrial().Folder
	if !filepath.IsLocal(folder) {
		return
	}
	r, err := results.Open(filepath.Join(dir, folder))
	if err != nil {
		return
	}
	AddMargins(r)
	c.Edge = &r.Summary
	if s, err := scenarios.Parse("scenario.yaml", r.Scenario); err == nil {
		c.Shape = s.Shape()
	}
}
