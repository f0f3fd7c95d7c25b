package record

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/run/live"
)

// Board is where the run is shown as it happens, or nil.
func (r *Record) Board() *live.Board { return r.board }

// follow starts to keep what the board shows. A check that the run can exercise has no verdict yet.
func (r *Record) follow(board *live.Board) {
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
	r.board, r.shown = board, live.NewRun(s)
	board.Show(r.shown)
}

// show hands samples to the board. It first puts this run back on the board, since a side run of conform may have taken its place.
func (r *Record) show(samples ...results.Sample) {
	if r.board == nil {
		return
	}
	r.board.Show(r.shown)
	for _, s := range samples {
		r.shown.Add(s)
	}
}

// showViolations puts on the board the violations that were found outside the engine, and so are in no sample.
func (r *Record) showViolations(m results.Measurements) {
	for name, e := range m.Evidence {
		if e.Violations > 0 && len(e.Witnesses) > 0 && r.board != nil {
			r.shown.Add(results.Sample{Broken: map[results.CheckName]results.Witness{name: e.Witnesses[0]}})
		}
	}
}
