package check

import (
	"cmp"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
)

// Kinds of evidence that more than one check counts.
const (
	seenDeliveries = "deliveries"
	seenBeats      = "beats"
	seenProbes     = "probes"
	seenUnproven   = "unproven"
)

// evidence is one check in one workspace: where it reads observations, and where it puts what it finds.
type evidence struct {
	*traffic.Workspace
	check results.CheckName
}

type step = traffic.Step

// now is a step that is happening.
func (e *evidence) now(device int, what string) step {
	return step{At: e.Now(), Device: device, What: what}
}

// seen counts occasions on which the rule was put to the test.
func (e *evidence) seen(what string, n int) {
	if n > 0 {
		e.Tally.Add(e.check, results.Evidence{Seen: map[string]int64{what: int64(n)}})
	}
}

// counter is seen for occasions that come with every frame. The check adds to it directly.
func (e *evidence) counter(what string) *int {
	n := new(int)
	observe.On(e.Stream, func(observe.Report) {
		e.seen(what, *n)
		*n = 0
	})
	return n
}

// doubt keeps the check from passing.
func (e *evidence) doubt(why string) { e.Tally.Add(e.check, results.Evidence{Doubts: []string{why}}) }

// note adds to the check's detail, and decides nothing.
func (e *evidence) note(what string) { e.Tally.Add(e.check, results.Evidence{Notes: []string{what}}) }

func (e *evidence) witness(device, g int, what string, steps []step) []results.Witness {
	w := results.Witness{What: what, Device: e.Name(device), Group: e.Keys.Groups[max(g, 0)].Short(), At: e.Tally.Seconds(e.Now())}
	for _, s := range steps {
		w.Frames = append(w.Frames, results.Step{At: e.Tally.Seconds(s.At), Device: e.Name(s.Device), What: s.What})
	}
	slices.SortStableFunc(w.Frames, func(a, b results.Step) int { return cmp.Compare(a.At, b.At) })
	return []results.Witness{w}
}

// violated records that the relay broke the rule against a device, in group g.
func (e *evidence) violated(device, g int, what string, steps ...step) {
	e.Tally.Add(e.check, results.Evidence{Violations: 1, Witnesses: e.witness(device, g, what, steps)})
}
