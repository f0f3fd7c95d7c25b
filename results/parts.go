package results

import (
	"cmp"
	"fmt"
	"slices"
)

// CommandPart is one run of a command that makes several: a part of conform, a trial, a repeat, or one side of a pair.
type CommandPart struct {
	Name  string    `json:"name"`
	State PartState `json:"state"`
	// Stage says how far it has come, while it runs.
	Stage string `json:"stage,omitempty"`
	// Verdict is its own, and is empty until it has ended and if it decides nothing. Failure is set as soon as it is known.
	Verdict Verdict `json:"verdict,omitempty"`
	Failure Failure `json:"failure,omitempty"`
	// Failed are the checks that failed in it. Each has one witness at most, whose times are on this part's clock.
	Failed []Check `json:"failed,omitempty"`
	// Note is what else tells it from the others, such as a trial's load.
	Note string `json:"note,omitempty"`
	// AckP99 and DeliveryP99 are in milliseconds, and are nil if they were not measured.
	AckP99      *float64 `json:"ack_p99_ms,omitempty"`
	DeliveryP99 *float64 `json:"delivery_p99_ms,omitempty"`
}

// PartState is how far a part has come.
type PartState string

// A part that is Stopped did not reach its end.
const (
	PartWaiting PartState = "waiting"
	PartRunning PartState = "running"
	PartStopped PartState = "stopped"
	PartEnded   PartState = "ended"
)

// RepeatName is the name, and the folder, of the nth of some repeats.
func RepeatName(n int) string { return fmt.Sprintf("repeat-%02d", n) }

// AsPart is a run that is over, as a part of its command. It leaves out what the run took over from other parts.
func (s Summary) AsPart(name string) CommandPart {
	p := CommandPart{Name: name, State: PartEnded, Verdict: Pass, AckP99: s.Latency[Ack].P99, DeliveryP99: s.Latency[Delivery].P99}
	var others []CheckName
	for _, c := range s.Checks {
		own := slices.IndexFunc(c.Witnesses, func(w Witness) bool { return w.Part == "" })
		switch {
		case c.Verdict != Fail:
		case own < 0 && len(c.Witnesses) > 0:
			others = append(others, c.Name)
		default:
			c.Witnesses = c.Witnesses[max(own, 0) : own+1]
			p.Failed = append(p.Failed, c)
		}
	}
	own := slices.DeleteFunc(slices.Clone(s.Why), func(r Reason) bool { return r.Part != "" || slices.Contains(others, r.Check) })
	switch {
	case len(own) == len(s.Why):
		p.Verdict, p.Failure = s.Verdict, s.Failure
	case slices.ContainsFunc(own, func(r Reason) bool { return r.Kind == CheckFailed }):
		p.Verdict, p.Failure = Fail, FailureOf(p.Failed)
	case len(own) > 0 || s.Partial:
		p.Verdict = Inconclusive
	}
	if s.Partial {
		p.State = PartStopped
	}
	return p
}

// FailureOf says in which way those failed checks fail a run, going by the first witness of each. It is empty if all are allowed to fail.
// Beside a missed service level, a frame that is late or was refused by a busy relay is more of the same slowness.
func FailureOf(failed []Check) (f Failure) {
	for _, c := range failed {
		switch {
		case c.Allowed:
		case c.Name == ServiceIsTimely:
			f = TooSlow
		case len(c.Witnesses) > 0 && (c.Witnesses[0].Slow || c.Witnesses[0].Busy):
			f = cmp.Or(f, BrokeARule)
		default:
			return BrokeARule
		}
	}
	return f
}
