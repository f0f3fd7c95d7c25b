package diagnose

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestTheReferenceIsWhatTheTableOfCausesSays also writes that page, for `make docs`.
func TestTheReferenceIsWhatTheTableOfCausesSays(t *testing.T) {
	const path = "../../../../docs/reference/causes.md"
	page := "<!-- `make docs` writes this page from the code. -->\n# Causes\n\n" +
		"A run's [diagnosis](results.md#diagnosis) is the first of these that fits, and says what to try.\n\n"
	// The rows before the first that can be ruled out rest on one plain fact, which the diagnosis itself states.
	weighed := slices.IndexFunc(table, func(r row) bool { return r.ruledOut != nil })
	var plain []string
	list := ""
	for i, r := range table {
		if r.signs == "" || r.try == "" || (r.ruledOut != nil && r.against == "") {
			t.Errorf("a row of %s lacks words for the manual or the user", r.cause)
		}
		switch name := fmt.Sprintf("`%s`", r.cause); {
		case i >= weighed && r.against != "":
			list += fmt.Sprintf("- %s: %s *%s*\n", name, r.signs, r.against)
		case i >= weighed:
			list += fmt.Sprintf("- %s: %s\n", name, r.signs)
		case !slices.Contains(plain, name):
			plain = append(plain, name)
		}
	}
	page += "First come the causes that an error, a setting, a log or a witness shows directly: " + strings.Join(plain, ", ") +
		".\n\nThe rest are weighed, with the evidence against each in italics.\n\n" + list
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != page {
		t.Error("causes.md is out of date; run make docs")
	}
}
