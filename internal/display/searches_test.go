package display

import (
	"testing"

	"wealdsim/results"
)

func TestRepeatsHaveTheWorstVerdictAndNeverPassUnfinished(t *testing.T) {
	const pass, fail, open = results.Pass, results.Fail, results.Inconclusive
	for _, c := range []struct {
		runs  []results.Verdict
		asked int
		want  results.Verdict
	}{
		{[]results.Verdict{pass, pass}, 2, pass}, {[]results.Verdict{fail, pass}, 2, fail}, {[]results.Verdict{open, fail, open}, 3, fail},
		{[]results.Verdict{open, pass}, 2, open}, {[]results.Verdict{pass}, 2, open}, {[]results.Verdict{fail}, 2, fail},
	} {
		var runs []Repeat
		for _, v := range c.runs {
			runs = append(runs, Repeat{Summary: results.Summary{Verdict: v}})
		}
		if got := OfRepeats(runs, c.asked); got.Verdict != c.want || got.Blocks[0].Rows[0].Worst() != c.runs[0] {
			t.Errorf("%v of %d give %+v", c.runs, c.asked, got)
		}
	}
}
