package results

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestEveryDeclarationIsWholeAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/reference/results.md")
	counters, missing := os.ReadFile("../docs/reference/counters.md")
	if manual = append(manual, counters...); err != nil || missing != nil {
		t.Fatal(err, missing)
	}
	documented := func(name, means string) {
		if !strings.Contains(string(manual), "`"+name+"`") || !strings.HasSuffix(means, ".") {
			t.Errorf("%s needs a sentence in its declaration, and a place in docs/reference", name)
		}
	}
	for _, c := range counterSpecs {
		documented(string(c.Counter), c.Means)
	}
	for _, l := range Latencies() {
		documented(string(l.Measure), ".")
	}
	for _, k := range append(Kinds(), Kind{Debts: generalDebts}) {
		for _, d := range k.Debts {
			documented(string(d.Debt), d.Means)
		}
		if n := strings.Count(k.Line, "%s"); n != len(k.Readings) {
			t.Errorf("the line of %s has %d places for %d readings", k.Name, n, len(k.Readings))
		}
	}
}

func TestEveryFieldOfWorkHasOnePartAndOneCost(t *testing.T) {
	var w Work
	var c ProcessCosts
	rates, costs := map[*float64]bool{}, map[*float64]bool{}
	for _, p := range parts {
		rates[p.Rate(&w)], costs[p.Cost(&c)] = true, true
	}
	if n := reflect.TypeFor[Work]().NumField(); len(parts) != n || len(rates) != n || len(costs) != n {
		t.Errorf("%d fields have %d parts, with %d rates and %d costs", n, len(parts), len(rates), len(costs))
	}
}
