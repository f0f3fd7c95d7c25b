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

func entry(name, means string) string {
	return fmt.Sprintf("- `%s`: %s\n", name, strings.ReplaceAll(means, "<", `\<`))
}

func commandsPage() string {
	page := "# Commands\n\nEach command's `--help` has its flags, their defaults and examples.\n\n"
	for _, cmd := range root().Commands() {
		if !cmd.Hidden {
			page += entry(cmd.Name(), cmd.Short+".")
		}
	}
	return page
}

type schemaKey struct {
	Description string
	Items       *schemaKey
	Properties  map[string]schemaKey
}

// entries lists the keys below k as a nested list.
func (k schemaKey) entries(indent string) (list string) {
	if k.Items != nil {
		return k.Items.entries(indent)
	}
	for _, name := range slices.Sorted(maps.Keys(k.Properties)) {
		list += indent + entry(name, k.Properties[name].Description)
		if name != "week" { // Only learn writes it, so its page describes it.
			list += k.Properties[name].entries(indent + "  ")
		}
	}
	return list
}

func keysPage(t *testing.T) string {
	var top schemaKey
	if err := json.Unmarshal(scenarios.Schema(), &top); err != nil {
		t.Fatal(err)
	}
	return "# Keys of a scenario\n\n[Scenarios](scenarios.md) has the defaults and the rules, and [learn](learn.md) the keys of `week`.\n\n" + top.entries("")
}

// countersPage only names a counter whose sentence is so short that it says no more than the name, or is shared with others.
func countersPage() string {
	const short = 9
	uses := map[string]int{}
	for _, c := range results.CounterNames() {
		uses[c.Spec().Means]++
	}
	var named []string
	described := ""
	for _, c := range results.CounterNames() {
		if means := c.Spec().Means; len(strings.Fields(means)) <= short || uses[means] > 1 {
			named = append(named, string(c))
		} else {
			described += entry(string(c), means)
		}
	}
	page := "# Counters and debts\n\n## Counters\n\nProbes' traffic is included, except where a counter speaks of the population. " +
		"Each counter's [metric](watching.md#prometheus-and-grafana) has its definition as help text.\n\n" +
		described + "\nThe others are `" + strings.Join(named, "`, `") + "`.\n"
	all := results.Ledger{results.OwedAnswers: {}, results.OwedReturns: {}}
	for _, k := range results.Kinds() {
		for _, d := range k.Debts {
			all[d.Debt] = results.Balance{}
		}
	}
	page += "\n## Debts\n\nThese are the rows of [the ledger](checks.md#the-ledger).\n\n"
	for _, d := range all.Debts() {
		page += entry(string(d.Debt), d.Means)
	}
	return page
}
