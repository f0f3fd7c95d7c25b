package policy

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the manual's page on the policy")

// TestTheReferenceIsWhatThePolicyDeclares also writes that page, for `make docs`.
func TestTheReferenceIsWhatThePolicyDeclares(t *testing.T) {
	const path = "../../../../docs/reference/policy.md"
	page := "<!-- `make docs` writes this page from the code. -->\n# The judge's policy\n\n" +
		"Beside a scenario's own [service levels](scenarios.md#service-levels), these are all the figures by which [the checks](checks.md) decide.\n\n" +
		"## Figures\n\n"
	for _, th := range Thresholds {
		value := strconv.FormatFloat(th.Number, 'f', -1, 64)
		if th.Time > 0 {
			value = th.Time.String()
		}
		page += fmt.Sprintf("- `%s`, %s: %s\n", th.Name, value, th.Means)
	}
	page += "\n## Tolerances\n\nThese are the ways in which a relay can misbehave and not fail a run, each with its reason in italics.\n\n"
	for _, tol := range Tolerances {
		page += fmt.Sprintf("- `%s`: %s *%s*\n", tol.Name, tol.Lets, tol.Because)
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != page {
		t.Error("policy.md is out of date; run make docs")
	}
}
