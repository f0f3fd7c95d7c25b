package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"wealdsim/results"
	"wealdsim/scenarios"
)

var update = flag.Bool("update", false, "rewrite the pages of docs/reference that come from the code")

// TestTheReferenceIsWhatTheCodeDeclares also writes those pages, for `make docs`.
func TestTheReferenceIsWhatTheCodeDeclares(t *testing.T) {
	for name, text := range map[string]string{"commands.md": commandsPage(), "keys.md": keysPage(t), "counters.md": countersPage()} {
		path := "../../docs/reference/" + name
		text = "<!-- `make docs` writes this page from the code. -->\n" + text
		if *update {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if stored, _ := os.ReadFile(path); string(stored) != text {
			t.Errorf("%s is out of date; run make docs", name)
		}
	}
}

func tableRow(name, means string) string {
	return fmt.Sprintf("| `%s` | %s |\n", name, strings.NewReplacer("|", `\|`, "<", `\<`).Replace(means))
}

func flagRow(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "0s", "0B", "0/s", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return tableRow(strings.TrimSpace("--"+f.Name+" "+value), usage)
}

// commandsPage describes the flags of run once, and only names them under the other commands that have them.
func commandsPage() string {
	const head = "| Flag | Use |\n| --- | --- |\n"
	run, _, _ := root().Find([]string{"run"})
	page := "# Commands\n\nEach command's `--help` has examples.\n\n## `wealdsim " + run.Use + "`\n\n" + run.Short + ".\n"
	for _, g := range groupsOf(run) {
		page += "\n### " + g.title + "\n\n" + head
		g.flags.VisitAll(func(f *pflag.Flag) { page += flagRow(f) })
	}
	for _, cmd := range root().Commands() {
		if cmd.Name() == run.Name() || cmd.Hidden {
			continue
		}
		page += "\n## `wealdsim " + cmd.Use + "`\n\n" + cmd.Short + ".\n"
		var shared []string
		own := ""
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if same := run.Flags().Lookup(f.Name); same != nil && same.Usage == f.Usage {
				shared = append(shared, "`--"+f.Name+"`")
			} else if !f.Hidden {
				own += flagRow(f)
			}
		})
		if len(shared) > groupedFrom {
			page += "It has the flags of `run` for the relay, the engine and following a run.\n"
		} else if len(shared) > 0 {
			page += "As for `run`: " + strings.Join(shared, ", ") + ".\n"
		}
		if own != "" {
			page += "\n" + head + own
		}
	}
	return page
}

type schemaKey struct {
	Description string
	Items       *schemaKey
	Properties  map[string]schemaKey
}

func (k schemaKey) rows(prefix string) (rows string) {
	if k.Items != nil {
		return k.Items.rows(strings.TrimSuffix(prefix, ".") + "[].")
	}
	for _, name := range slices.Sorted(maps.Keys(k.Properties)) {
		rows += tableRow(prefix+name, k.Properties[name].Description) + k.Properties[name].rows(prefix+name+".")
	}
	return rows
}

func keysPage(t *testing.T) string {
	var top schemaKey
	if err := json.Unmarshal(scenarios.Schema(), &top); err != nil {
		t.Fatal(err)
	}
	return "# Keys of a scenario\n\n[Scenarios](scenarios.md) has the defaults, the events and the limits.\n\n| Key | Means |\n| --- | --- |\n" + top.rows("")
}

func countersPage() string {
	page := "# Counters and debts\n\n## Counters\n\nProbes' traffic is included, except where a counter speaks of the population.\n\n| Counter | Counts |\n| --- | --- |\n"
	for _, c := range results.CounterNames() {
		page += tableRow(string(c), c.Spec().Means)
	}
	all := results.Ledger{results.OwedAnswers: {}, results.OwedReturns: {}}
	for _, k := range results.Kinds() {
		for _, d := range k.Debts {
			all[d.Debt] = results.Balance{}
		}
	}
	page += "\n## Debts\n\nThese are the rows of [the ledger](checks.md#the-ledger).\n\n| Debt | What is owed |\n| --- | --- |\n"
	for _, d := range all.Debts() {
		page += tableRow(string(d.Debt), d.Means)
	}
	return page
}
