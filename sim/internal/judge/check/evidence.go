package check

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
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
	// stall is the cell of the newest stall of a probe's subject, or empty.
	stall *string
	// These count the witnesses that slow has made, for violations and for tolerated lateness.
	slowTold, lateTold int
}

type step = traffic.Step

// now returns a step of a witness's story, dated at the present moment.
func (e *evidence) now(device int, what string) step {
	return step{At: e.Now(), Device: device, What: what}
}

// seen counts occasions on which the rule was put to the test.
func (e *evidence) seen(what string, n int) {
	if n > 0 {
		e.Tally.Add(e.check, results.Evidence{Seen: map[string]int64{what: int64(n)}})
	}
}

// counter returns a count that the check increments directly, and that is passed to seen at
// each report. Use it where calling seen for every frame would be too slow.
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
	for _, s := range slices.Concat(e.Transcript(device), steps) {
		w.Frames = append(w.Frames, results.Step{At: e.Tally.Seconds(s.At), Device: e.Name(s.Device), What: s.What})
	}
	slices.SortStableFunc(w.Frames, func(a, b results.Step) int { return cmp.Compare(a.At, b.At) })
	return []results.Witness{w}
}

// violated records that the relay broke the rule against a device, in group g.
func (e *evidence) violated(device, g int, what string, steps ...step) {
	e.violatedIn(e.cellOf(device, steps), device, g, what, steps...)
}

// violatedIn is violated for a violation whose cell is known. It may be empty.
func (e *evidence) violatedIn(cell string, device, g int, what string, steps ...step) {
	w := e.witness(device, g, what, steps)[0]
	w.Cell = cell
	e.add(w)
}

// slug makes a cell's name of the words for what a probe did.
func slug(words string) string {
	return strings.NewReplacer(", ", "-", ",", "", " ", "-", "'", "").Replace(strings.ToLower(words))
}

// add records a violation. It can be allowed if its witness has a cell.
func (e *evidence) add(w results.Witness) {
	found := results.Evidence{Violations: 1}
	if w.Provoked = w.Cell != ""; w.Provoked {
		found.Provoked, found.Cells = 1, map[string]int64{w.Cell: 1}
	}
	found.Witnesses = []results.Witness{w}
	e.Tally.Add(e.check, found)
}

// cellOf names the way in which the run had filled a device's queue on purpose when a story began. It is empty if the run had not.
func (e *evidence) cellOf(device int, story []step) string {
	if p := e.Layout.Probe; p != nil {
		switch {
		case device != plan.Subject:
			return ""
		case p.Event.Do == scenarios.ProbeCatchUp:
			return "catch-up"
		case p.Event.Do == scenarios.ProbeSlots:
			return "slots"
		}
		return *e.stall
	}
	began := e.Now()
	for _, s := range story {
		began = min(began, s.At)
	}
	if e.Excuses.Touched(device) && e.Excuses.Hindered(device, began, began) != excuse.None && e.Ledger.CouldBeFull(device, began, began+time.Second) {
		return "stalled"
	}
	return ""
}

// slow records a frame, due at that time, that came late or has not come. If violates is set, the frame fails the check by itself, unless the generator or
// a busy host explains it. counts, unless empty, is the key to count it under in Seen. tell words the witness, and is called only for the first few.
func (e *evidence) slow(device, g int, due time.Duration, violates bool, counts string, tell func() (what string, story []step)) {
	found := results.Evidence{SlowAt: map[int]int64{int(math.Floor(e.Tally.Seconds(due))): 1}}
	told := &e.lateTold
	if violates {
		found.Violations, found.Slow, told = 1, 1, &e.slowTold
	}
	if counts != "" {
		found.Seen = map[string]int64{counts: 1}
	}
	if *told < results.MaxWitnesses {
		*told++
		what, story := tell()
		found.Witnesses = e.witness(device, g, what, story)
		found.Witnesses[0].Slow, found.Witnesses[0].Tolerated = true, !violates
	}
	e.Tally.Add(e.check, found)
}
