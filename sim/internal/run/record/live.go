package record

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/run/live"
)

// follow starts to keep what the board shows. A check that the run can exercise has no verdict yet.
func (r *Record) follow(part *live.Part) {
	s := r.result.Summary
	s.Events = r.Plan.Timeline()
	for _, name := range results.CheckNames() {
		c := check.Judge(name, results.Measurements{})
		c.Required, c.Allowed = check.Required(r.Plan, name), len(r.Plan.Scenario.AllowFail.Cells(name)) > 0
		if c.Detail = ""; check.Lacks(r.Plan, name) == "" {
			c.Verdict = ""
		}
		s.Checks = append(s.Checks, c)
	}
	for _, t := range r.Plan.Scenario.Thresholds {
		s.Thresholds = append(s.Thresholds, results.Threshold{Figure: t.Figure.String()})
	}
	r.part, r.shown = part, live.NewRun(s)
	part.Follow(r.shown)
}

// show hands samples to the board.
func (r *Record) show(samples ...results.Sample) {
	if r.part == nil {
		return
	}
	for _, s := range samples {
		r.shown.Add(s)
	}
}

// showViolations puts on the board the violations that were found outside the engine, and so are in no sample. Another part shows its own.
func (r *Record) showViolations(m results.Measurements) {
	for name, e := range m.Evidence {
		if e.Violations > 0 && len(e.Witnesses) > 0 && e.Witnesses[0].Part == "" && r.part != nil {
			r.shown.Add(results.Sample{Broken: map[results.CheckName]results.Witness{name: e.Witnesses[0]}})
		}
	}
}
