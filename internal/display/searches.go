package display

import (
	"cmp"
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// OfCapacity is the answer of a search, or as much of it as there is. It fails only if the relay was shown to fail at the least load.
func OfCapacity(c *results.Capacity) Answer {
	a := Answer{
		Name: c.Scenario + ": capacity", Verdict: results.Inconclusive, Modelled: c.Engine == results.VirtualEngine, Headline: c.Answer(),
		About: []string{fmt.Sprintf("%s against %s, in %s", c.Scenario, c.Target, c.Unit)},
	}
	switch {
	case !c.Finished:
		a.Reasons = []string{"The search did not finish. Run it again with the same --out to resume it."}
	case c.MaxLoad > 0:
		a.Verdict = results.Pass
	case !c.AtLeast:
		a.Verdict = results.Fail
	}
	if a.About = append(a.About, held(c.Edge)); c.Edge != nil {
		a.About = append(a.About, shape(c)...)
		a.Margin = tightest("Tightest margin of the last trial", *c.Edge)
		if c.MaxLoad > 0 {
			a.Margin = tightest("Tightest margin of the last trial that held", *c.Edge)
		}
	}
	if m := c.Machine; c.RelayCores > 0 {
		a.About = append(a.About, fmt.Sprintf("The relay was held to %d of %d cores of %s.", c.RelayCores, m.Cores, m.CPU))
	}
	if c.Bottleneck != "" {
		a.Reasons = append(a.Reasons, fmt.Sprintf("Bottleneck: %s; %s.", c.Bottleneck, c.Evidence))
	}
	a.Blocks = []Block{Trials(c.Trials), {Title: "Notes", Lines: c.Notes}}
	a.Blocks[0].Keep = Nothing // each was printed as it ended
	if a.Blocks[0].Modelled = a.Modelled; c.Costs != nil {
		costs := Table("Fitted costs", CostRows(c.Costs))
		costs.Keep, a.Asides = Nothing, []Block{{Lines: []string{"To size a machine with the fitted costs, give this folder to wealdsim size --from."}}}
		a.Blocks = slices.Insert(a.Blocks, 1, costs)
	}
	a.AddParts(c.Parts())
	return a
}

// shape says which load a search's answer is for, if that is known.
func shape(c *results.Capacity) []string {
	if c.Shape == "" {
		return nil
	}
	writes := float64(c.Edge.Counters[results.EnvelopesSent]) / max(c.EdgeTrial().Seconds, 1)
	return []string{fmt.Sprintf("The shape was %s, writing %s envelopes a second in all. Another shape has another limit.", c.Shape, words.Number(writes))}
}

// Trials lists a search's runs in the order in which they were made.
func Trials(trials []results.Trial) Block {
	b := Block{
		ID: "trials", Title: "Trials",
		Head: []string{"Load", "Verdict", "Ack p99", "Delivery p99", "CPU of the stack", "Relay memory", "Length", "Bottleneck"},
	}
	for _, t := range trials {
		length, cpu, memory := "not run", "not measured", "not measured"
		if t.Seconds > 0 {
			length = fmt.Sprintf("%g s", t.Seconds)
		}
		if t.Relay != nil {
			cpu, memory = fmt.Sprintf("%.2f cores", t.Cores()), words.Bytes(t.Relay.PeakRSS)
		}
		row := Cells(words.Number(t.Load), string(t.Verdict), words.Millis(t.Ack.P99), words.Millis(t.Delivery.P99), cpu, memory, length, string(t.Bottleneck))
		b.Rows = append(b.Rows, row.Marked(1, t.Verdict))
	}
	return b
}

// Repeat is one run of several, in a subfolder of that name.
type Repeat struct {
	Folder string
	results.Summary
}

// OfRepeats is the answer of some runs, which is the worst of theirs. It cannot be a pass if they are fewer than were asked for.
func OfRepeats(runs []Repeat, asked int) Answer {
	a, first := Answer{Verdict: results.Pass}, OfRun(runs[0].Summary)
	a.Name, a.About, a.Modelled = first.Name, first.About, first.Modelled
	closest := slices.MaxFunc(runs, func(x, y Repeat) int { return cmp.Compare(used(x.Summary), used(y.Summary)) })
	a.Margin = tightest("Tightest margin of any run", closest.Summary)
	passed := 0
	for _, r := range runs {
		for _, reason := range r.Reasons {
			a.Reasons = append(a.Reasons, r.Folder+": "+reason)
		}
		if Urgency(r.Verdict) > Urgency(a.Verdict) {
			a.Verdict, a.Diagnosis = r.Verdict, cmp.Or(r.Diagnosis, a.Diagnosis)
		} else if r.Verdict == results.Pass {
			passed++
		}
	}
	a.addRepeats(runs, asked)
	a.Headline = fmt.Sprintf("%d of %d runs passed.", passed, asked)
	if len(runs) < asked {
		a.Reasons = append(a.Reasons, fmt.Sprintf("Only %d of the %d runs were made.", len(runs), asked))
		if a.Verdict == results.Pass {
			a.Verdict = results.Inconclusive
		}
	}
	return a
}
