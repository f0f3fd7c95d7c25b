package diagnose

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

// typed matches the flags, settings and commands in advice, which a terminal shows without markup.
var typed = regexp.MustCompile(`--[a-z-]+|WEALD_\w+(=\w+)?|TMPDIR|wealdsim size|ulimit -n|machine\.\w+|\$?\b[a-z]+(_[a-z]+)+`)

// TestTheReferenceIsWhatTheTableOfCausesSays also writes that page, for `make docs`.
func TestTheReferenceIsWhatTheTableOfCausesSays(t *testing.T) {
	const path = "../../../../docs/reference/causes.md"
	page := "<!-- `make docs` writes this page from the code. -->\n# Causes\n\n" +
		"The first row that fits a run is its [diagnosis](diagnosis.md). A cause that can show in several ways has a row for each.\n\n" +
		"| `cause` | Evidence for | Evidence against | Change to try |\n| --- | --- | --- | --- |\n"
	for _, r := range table {
		if r.signs == "" || r.try == "" || (r.ruledOut != nil && r.against == "") {
			t.Errorf("a row of %s lacks words for the manual", r.cause)
		}
		page += fmt.Sprintf("| `%s` | %s | %s | %s |\n", r.cause, r.signs, r.against, typed.ReplaceAllString(r.try, "`$0`"))
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != page {
		t.Error("causes.md is out of date; run make docs")
	}
}
