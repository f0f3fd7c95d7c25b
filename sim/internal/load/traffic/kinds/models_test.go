package kinds

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
)

func TestEveryKindDeclaresItsResults(t *testing.T) {
	if len(All()) != len(results.Kinds()) {
		t.Errorf("%d kinds are listed here, and %d in package results", len(All()), len(results.Kinds()))
	}
}

// Beats and envelopes are in every scenario, so generic code may speak of them.
func TestGenericCodeNamesNoOtherKind(t *testing.T) {
	named := regexp.MustCompile(`Commit|Cursor|Media|^Calls[A-Z]?|^(commits|cursors|calls)$`)
	// These are the stored form of costs, the list of kinds, the names of checks, the faults of each release, and the relay's own settings.
	allowed := []string{"results/work.go", "results/kind.go", "results/names.go", "results/releases.go", "sim/internal/judge/diagnose/settings.go"}
	const root = "../../../../../"
	for _, pattern := range []string{
		"results/*.go", "plots/*.go", "internal/terminal/*.go", "internal/display/*.go", "internal/compare/*.go", "scenarios/figure.go", "scenarios/threshold.go",
		"sim/internal/run/search/*.go", "sim/internal/model/fit/*.go", "sim/internal/model/cost/*.go",
		"sim/internal/model/demand/*.go", "sim/internal/judge/diagnose/*.go", "sim/internal/run/explore/*.go", "sim/internal/model/forecast/*.go",
		"sim/internal/run/live/*.go", "sim/internal/run/metrics/*.go", "sim/internal/judge/verdict/*.go", "sim/internal/engine/virtual/*.go",
	} {
		paths, _ := filepath.Glob(root + pattern)
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			name := strings.TrimPrefix(filepath.ToSlash(path), root)
			if strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "results/kind_") || slices.Contains(allowed, name) {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if id, ok := node.(*ast.Ident); ok && named.MatchString(id.Name) {
					t.Errorf("%s names %s; it should read what the kind declares", name, id.Name)
				}
			}
		}
	}
}
