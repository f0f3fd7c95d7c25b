package junit

import (
	"bytes"
	"encoding/xml"
	"strings"
	"testing"

	"wealdsim/internal/display"
	"wealdsim/results"
)

func TestTextStaysTextAndTheUnexercisedNeverPasses(t *testing.T) {
	const hostile = "<b>&\"]]>\x1b"
	var b bytes.Buffer
	err := Write(&b, display.OfRun(results.Summary{
		Scenario: hostile, Verdict: results.Fail, Failure: results.BrokeARule, Reasons: []string{"A beat was lost."},
		Checks: []results.Check{
			{Name: results.NoSilentLoss, Verdict: results.Fail, Detail: hostile}, {Name: results.LimitsHold, Verdict: results.NotExercised, Required: true},
		},
	}))
	if want := `<failure message="Broke a rule. The relay failed a check. A beat was lost.">`; err != nil || !strings.Contains(b.String(), want) {
		t.Errorf("%v; no %s in %s", err, want, &b)
	}
	var doc struct {
		Suite suite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(b.Bytes(), &doc); err != nil || !strings.Contains(doc.Suite.Name, `<b>&"]]>`) || doc.Suite.Failures != 2 || doc.Suite.Errors != 1 {
		t.Errorf("%+v, %v", doc, err)
	}
}
