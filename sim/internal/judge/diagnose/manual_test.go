package diagnose

import (
	"fmt"
	"os"
	"testing"
)

// TestTheReferenceIsWhatTheTableOfCausesSays also writes that page, for `make docs`.
func TestTheReferenceIsWhatTheTableOfCausesSays(t *testing.T) {
	const path = "../../../../docs/reference/causes.md"
	page := "<!-- `make docs` writes this page from the code. -->\n# Causes\n\n" +
		"A run's [diagnosis](results.md#diagnosis) is the first of these that fits, and says what to try. Evidence against a cause is in italics.\n"
	for i, r := range table {
		if r.signs == "" || r.try == "" || (r.ruledOut != nil && r.against == "") {
			t.Errorf("a row of %s lacks words for the manual or the user", r.cause)
		}
		if i == 0 || table[i-1].cause != r.cause {
			page += fmt.Sprintf("\n- `%s`:", r.cause)
		} else {
			page += "<br>"
		}
		if page += " " + r.signs; r.against != "" {
			page += " *" + r.against + "*"
		}
	}
	page += "\n"
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != page {
		t.Error("causes.md is out of date; run make docs")
	}
}
