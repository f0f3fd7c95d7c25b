package terminal

import (
	"regexp"
	"strings"
	"testing"

	"wealdsim/internal/display"
	"wealdsim/results"
)

func TestTheHeadlineAndTheMarginFollowTheVerdictWhateverTheDiagnosis(t *testing.T) {
	var shown strings.Builder
	Answer(&shown, display.Answer{Verdict: results.Fail, Headline: "Five broke.", Margin: "It was close.", Diagnosis: &results.Diagnosis{What: "One did."}})
	if !strings.Contains(shown.String(), "\nFAIL\nFive broke.\nIt was close.\n") {
		t.Error(&shown)
	}
}

func TestTheLedgerAndTheFailureAreShownOnlyIfTheResultHasThem(t *testing.T) {
	s := results.Summary{Verdict: results.Fail}
	var old, now strings.Builder
	Answer(&old, display.OfRun(s))
	if strings.Contains(old.String(), "LEDGER") || !strings.Contains(old.String(), "\nFAIL\n") {
		t.Errorf("a result from an early release:\n%s", &old)
	}
	s.Failure, s.Ledger = results.TooSlow, results.Ledger{
		results.OwedReturns: {Owed: 5, Paid: 5},
		results.OwedAcks:    {Owed: 1200, Paid: 1100, Late: 90, Released: 8, Broken: 2, Unowed: 1},
	}
	Answer(&now, display.OfRun(s))
	for _, want := range []string{`acks +1,200 +1,100 +90 ! +8 +2 ! +1\n +returns +5 +5 +0 +0 +0 +0\n`, `\nFAIL: too slow\n`} {
		if !regexp.MustCompile(want).MatchString(now.String()) {
			t.Errorf("no %q in:\n%s", want, &now)
		}
	}
}
