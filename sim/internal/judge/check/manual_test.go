package check

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the manual's list of checks")

// TestTheReferenceIsWhatTheRulesSay also writes that list, for `make docs`.
func TestTheReferenceIsWhatTheRulesSay(t *testing.T) {
	const path = "../../../../docs/reference/checks.md"
	list := "<!-- `make docs` writes this list from the code. -->\n"
	for _, r := range rules {
		list += fmt.Sprintf("- `%s`: %s\n", r.name, r.says)
	}
	stored, err := os.ReadFile(path)
	place := regexp.MustCompile(`<!--.*-->\n(- .*\n)*`)
	if err != nil || !place.Match(stored) {
		t.Fatal("checks.md has no place for the list:", err)
	}
	page := place.ReplaceAllLiteralString(string(stored), list)
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != string(stored) {
		t.Error("checks.md is out of date; run make docs")
	}
}
