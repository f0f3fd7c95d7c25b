package plots

import (
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// leadingReasons is how many reasons are shown unfolded.
const leadingReasons = 4

// opening is the first screen of a report.
type opening struct {
	Headline             string
	Run                  string
	Partial              string
	Reasons, MoreReasons []string
	// Carried are the failed checks that were allowed to fail, and Broken the other failed ones.
	Carried, Broken []results.CheckName
	// Events have a line each, under EventsTitle.
	Events      []results.Event
	EventsTitle string
	Daggered    bool // a reason bears the mark of a strict rule
}

func newOpening(s results.Summary, t timeline) opening {
	lead := min(len(s.Reasons), leadingReasons)
	o := opening{
		Run: fmt.Sprintf("%s devices for %s against %s, seed %d.",
			words.Count(s.Devices), seconds(s.Duration), s.Target, s.Seed),
		Reasons:     s.Reasons[:lead],
		MoreReasons: s.Reasons[lead:],
		Daggered:    slices.ContainsFunc(s.Reasons, func(r string) bool { return strings.Contains(r, "†") }),
		EventsTitle: "Faults",
		Events:      slices.DeleteFunc(slices.Clone(s.Events), func(e results.Event) bool { return e.Toll == nil && e.Window == nil }),
	}
	if slices.ContainsFunc(o.Events, func(e results.Event) bool { return e.Window != nil }) {
		o.EventsTitle = "Events"
	}
	for _, c := range s.Checks {
		switch {
		case c.Verdict != results.Fail:
		case c.Allowed:
			o.Carried = append(o.Carried, c.Name)
		default:
			o.Broken = append(o.Broken, c.Name)
		}
	}
	if s.Partial {
		o.Partial = "The run stopped before its load began."
		if _, end := t.span(); end > 0 && !s.NotMade {
			o.Partial = fmt.Sprintf("The run stopped early, after about %s.", seconds(end))
		}
	}
	o.Headline = o.headline(s.Verdict)
	if s.Diagnosis != nil {
		o.Headline = s.Diagnosis.What
	}
	if s.Failure != "" {
		o.Headline = words.Capital(s.Failure.Words()) + ". " + o.Headline
	}
	return o
}

func (o opening) headline(v results.Verdict) string {
	switch {
	case v == results.Pass && len(o.Carried) > 0:
		return "Nothing failed but what was allowed to."
	case v == results.Pass:
		return "The relay passed every check that this run required."
	case v != results.Fail:
		return "This run cannot say whether the relay keeps its promises."
	case len(o.Broken) == 0:
		return "The run went past a limit that its scenario sets."
	case len(o.Broken) == 1:
		return "The relay failed a check."
	}
	return fmt.Sprintf("The relay failed %d checks.", len(o.Broken))
}

// seconds writes a time to a tenth of a second, in the unit of the plots.
func seconds(s float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", s), ".0") + " s" }
