package display

import (
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
)

func delivering(ms float64, verdict results.Verdict, why ...results.Reason) results.Summary {
	return results.Summary{Verdict: verdict, Why: why, Margins: results.Margins{
		"delivery": {Limit: 1000, Measured: &ms, Unit: results.InMillis, Of: results.Delivery},
		"beat":     {Limit: 20000, Measured: new(1500.0), Unit: results.InMillis, Of: results.Beat},
		"sound":    {Limit: 400, Unit: results.InMillis},
	}}
}

func TestAnAnswerHasItsTightestMargin(t *testing.T) {
	full := delivering(100, results.Pass)
	full.Duration, full.Relay, full.Proxy = 10, &results.Usage{CPUSeconds: 5, Cores: 1}, &results.Usage{CPUSeconds: 4}
	for want, s := range map[string]results.Summary{
		"the stack used 90% of its CPU":                         full,
		"delivery p99 985 ms, of the 1 s allowed (1% to spare)": delivering(985, results.Pass),
		"a little more load may fail":                           delivering(900, results.Pass),
		"the slowest beat was 1.50 s, of the 20 s allowed":      delivering(5, results.Pass),
		"50.00 s, of the 1 s allowed (50 times the limit)":      delivering(50e3, results.Fail),
		"delay that was not the relay's":                        delivering(1200, results.Inconclusive, results.Reason{Kind: results.OwnLag}),
	} {
		runs := []Repeat{{Summary: results.Summary{}}, {Summary: s}, {Summary: delivering(1, results.Pass)}}
		for _, a := range []Answer{OfRun(s), OfRepeats(runs, 3), OfCapacity(&results.Capacity{Edge: &s})} {
			if !strings.Contains(a.Margin, want) {
				t.Errorf("no %q in %q", want, a.Margin)
			}
		}
	}
}

func TestABriefAnswerKeepsTheTroubleAndCountsWhatItLeavesOut(t *testing.T) {
	rows := []Row{Cells("good").Marked(0, results.Pass), Cells("bad").Marked(0, results.Fail)}
	a := Answer{
		Reasons: slices.Repeat([]string{"why"}, 20), Findings: Block{Rows: rows},
		Blocks: []Block{{Rows: rows}, {Rows: rows, Keep: Trouble}, {Rows: rows, Keep: Nothing}},
	}
	got, cut := a.Brief()
	if !cut || got.Reasons[len(got.Reasons)-1] != "And 14 more." || len(got.Findings.Rows) != 2 || len(got.Blocks[0].Rows) != 2 ||
		len(got.Blocks[1].Rows) != 1 || got.Blocks[1].Rows[0][0].Text != "bad" || !got.Blocks[2].Empty() || a.Blocks[1].Rows[0][0].Text != "good" {
		t.Errorf("%+v", got)
	}
}
