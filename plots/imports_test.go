package plots

import (
	"go/build"
	"slices"
	"strings"
	"testing"
)

func TestPlotsKnowOnlyResultsAndWording(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range slices.Concat(pkg.Imports, pkg.TestImports, pkg.XTestImports) {
		if strings.HasPrefix(path, "wealdsim/") && !slices.Contains([]string{"wealdsim/results", "wealdsim/internal/words", "wealdsim/internal/display"}, path) {
			t.Errorf("plots imports %s", path)
		}
	}
}
