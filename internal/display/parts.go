package display

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Parts is the list of a command's parts. While the command goes on, those that wait are still to come.
func Parts(parts []results.CommandPart, goesOn bool) Block {
	b := Block{ID: "parts", Title: "Parts", Head: []string{"Part", "Outcome", "Seen"}, Prose: true, Medium: PagesOnly}
	for _, p := range parts {
		seen := []string{p.Note}
		if p.Failure != "" {
			seen = append(seen, p.Stage)
		}
		for _, c := range p.Failed {
			text := string(c.Name) + " failed"
			if len(c.Witnesses) > 0 && c.Witnesses[0].At != 0 {
				text += fmt.Sprintf(" at %.1f s", c.Witnesses[0].At)
			}
			if c.Allowed {
				text += ", as allowed"
			}
			seen, b.Note = append(seen, text), "Each part counts its seconds from the start of its own load."
		}
		if p.AckP99 != nil && p.DeliveryP99 != nil {
			seen = append(seen, fmt.Sprintf("ack p99 %s, delivery p99 %s", words.Millis(p.AckP99), words.Millis(p.DeliveryP99)))
		}
		seen = slices.DeleteFunc(seen, func(text string) bool { return text == "" })
		b.Rows = append(b.Rows, Row{{Text: p.Name}, outcome(p, goesOn), {Text: strings.Join(seen, "; ")}})
	}
	return b
}

// addRepeats adds the list of parts for some runs of so many that were asked for, with a link to each one's report.
func (a *Answer) addRepeats(runs []Repeat, asked int) {
	var parts []results.CommandPart
	for _, r := range runs {
		parts = append(parts, r.AsPart(r.Folder))
	}
	for len(parts) < asked {
		parts = append(parts, results.CommandPart{Name: results.RepeatName(len(parts) + 1), State: results.PartWaiting})
	}
	b := a.addParts(parts)
	for i, r := range runs {
		b.Rows[i][0].Link = path.Join(r.Folder, "report.html")
	}
}

func outcome(p results.CommandPart, goesOn bool) Cell {
	switch {
	case p.Failure != "":
		return Cell{Text: p.Failure.Words(), Mark: results.Fail}
	case p.State == results.PartWaiting && goesOn:
		return Cell{Text: "to come"}
	case p.State == results.PartWaiting:
		return Cell{Text: "not run", Mark: results.NotExercised}
	case p.State == results.PartStopped:
		return Cell{Text: string(p.State), Mark: p.Verdict}
	}
	return Cell{Text: cmp.Or(p.Stage, string(p.Verdict), string(p.State)), Mark: p.Verdict}
}

// AddParts gives the answer that list, and a line that counts the parts by their outcome and names those that did not pass, if they are few.
// It adds nothing for a command of one part.
func (a *Answer) AddParts(parts []results.CommandPart) {
	if len(parts) > 1 {
		a.addParts(parts)
	}
}

func (a *Answer) addParts(parts []results.CommandPart) Block {
	const mostNamed = 2
	b := Parts(parts, false)
	b.Modelled = a.Modelled
	rows := slices.Clone(b.Rows)
	slices.SortStableFunc(rows, func(x, y Row) int {
		return cmp.Or(Urgency(y.Worst())-Urgency(x.Worst()), strings.Compare(x[1].Text, y[1].Text))
	})
	var counts []string
	for len(rows) > 0 {
		var names []string
		first := rows[0][1]
		for ; len(rows) > 0 && rows[0][1] == first; rows = rows[1:] {
			names = append(names, rows[0][0].Text)
		}
		text := fmt.Sprintf("%d %s", len(names), first.Text)
		if Urgency(first.Mark) >= Urgency(results.Inconclusive) && len(names) <= mostNamed {
			text += " (" + strings.Join(names, "; ") + ")"
		}
		counts = append(counts, text)
	}
	a.About = append(a.About, "Parts: "+strings.Join(counts, ", ")+".")
	a.Blocks = append(a.Blocks, b)
	return b
}
