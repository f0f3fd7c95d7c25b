package conduct

import (
	"strings"
	"testing"

	"wealdsim/results"
)

func TestNoneWasLostOnlyIfBothChecksPassed(t *testing.T) {
	for _, c := range []struct {
		loss, history results.Verdict
		partial       bool
		says          string
	}{
		{results.Pass, results.Pass, false, "none was lost"},
		{results.Pass, results.Pass, true, "not known"},
		{results.Pass, results.NotExercised, false, "not known"},
		{results.Inconclusive, results.Pass, false, "not known"},
		{results.Pass, results.Fail, false, "some were LOST"},
		{results.Fail, results.Inconclusive, true, "some were LOST"},
	} {
		u := results.Upgrade{Lost: lost(results.Summary{Partial: c.partial, Checks: []results.Check{
			{Name: results.NoSilentLoss, Verdict: c.loss}, {Name: results.LimitsHold, Verdict: results.Fail}, {Name: results.HistoryIsKept, Verdict: c.history},
		}})}
		if row := u.Rows()[6]; !strings.HasPrefix(row[1], c.says) {
			t.Errorf("%+v: %q", c, row)
		}
	}
}
