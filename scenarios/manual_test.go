package scenarios

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the settings in the manual's tables of events")

// manualSettings lists a kind's settings: in bold those that must be given, and the others with any default.
func manualSettings(k Kind) string {
	defaults := map[string]string{}
	for e, i := reflect.ValueOf(kinds[k].defaults), 0; i < e.NumField(); i++ {
		if key, _, _ := strings.Cut(e.Type().Field(i).Tag.Get("yaml"), ","); !e.Field(i).IsZero() {
			defaults[key] = fmt.Sprintf(" (%v)", e.Field(i))
		}
	}
	keys := strings.Fields(kinds[k].keys)
	for i, key := range keys {
		keys[i] += defaults[key]
		if key, must := strings.CutSuffix(key, "!"); must {
			keys[i] = "**" + key + "**"
		}
	}
	return strings.Join(keys, ", ")
}

// TestTheReferenceIsWhatTheKindsTake also writes the second column of each row that names kinds of event, for `make docs`.
func TestTheReferenceIsWhatTheKindsTake(t *testing.T) {
	const path = "../docs/reference/scenarios.md"
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	row, rows := regexp.MustCompile("(?m)^\\| `([^|]*)` \\|[^|]*\\|"), 0
	page := row.ReplaceAllStringFunc(string(stored), func(cells string) string {
		names := row.FindStringSubmatch(cells)[1]
		all := strings.Split(names, "`, `")
		if _, known := kinds[Kind(all[0])]; !known {
			return cells
		}
		settings := manualSettings(Kind(all[0]))
		for _, name := range all {
			if rows++; manualSettings(Kind(name)) != settings {
				t.Errorf("%s needs a row of its own", name)
			}
		}
		return "| `" + names + "` | " + settings + " |"
	})
	if rows != len(kinds) {
		t.Errorf("the tables have %d of the %d kinds", rows, len(kinds))
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != string(stored) {
		t.Error("scenarios.md is out of date; run make docs")
	}
}
