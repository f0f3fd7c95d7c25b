package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
)

// TrialName is the name, and the folder, of a search's nth trial.
func TrialName(n int) string { return fmt.Sprintf("trial-%02d", n) }

// Parts lists the runs that a search has made, in order.
func (c *Capacity) Parts() (parts []CommandPart) {
	trials, n := slices.Concat(c.SetAside, c.Trials), 0
	for i, t := range trials {
		// A trial whose devices could not connect names no folder, so it gets the first name that no other has.
		for t.Folder == "" {
			n++
			if !slices.ContainsFunc(trials, func(o Trial) bool { return o.Folder == TrialName(n) }) {
				t.Folder = TrialName(n)
			}
		}
		p := c.PartOf(t.Folder, t)
		if i < len(c.SetAside) {
			p.Note += "; set aside"
		}
		parts = append(parts, p)
	}
	slices.SortFunc(parts, func(a, b CommandPart) int { return cmp.Or(len(a.Name)-len(b.Name), strings.Compare(a.Name, b.Name)) })
	for i, t := range c.CostRuns {
		parts = append(parts, c.PartOf(cmp.Or(t.Folder, fmt.Sprintf("cost run %d", i+1)), t))
	}
	return parts
}

// PartOf is one run of the search. A cost run, which has no load, has no verdict either.
func (c *Capacity) PartOf(name string, t Trial) CommandPart {
	p := CommandPart{Name: name, State: PartEnded, AckP99: t.Ack.P99, DeliveryP99: t.Delivery.P99}
	if t.Load > 0 {
		p.Verdict, p.Note = t.Verdict, words.Number(t.Load)+" "+c.Unit
	}
	if t.Load > 0 && t.Bottleneck != "" {
		p.Note += "; bottleneck: " + string(t.Bottleneck)
	}
	return p
}
