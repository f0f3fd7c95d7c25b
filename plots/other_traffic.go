package plots

import (
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// otherTrafficPlots are those of commits, calls and cursors. A run that had none of a kind gets no word of it.
func otherTrafficPlots(t timeline) []picture {
	perSecond := func(what string) axis { return axis{label: what + " per second"} }
	delay := func(title string, m results.Measure) panel {
		return panel{title: title, y: latencyAxis, curves: []curve{t.percentile("p50", bluePen, m, 50), t.percentile("p99", vermilionPen, m, 99)}}
	}
	var pictures []picture
	for _, f := range []figure{{
		name: "commits", title: "Commits",
		caption: "Every subscription replays its group's whole log, so replays come with each wave of connections.",
		panels: []panel{
			{title: "To the relay", y: perSecond("commits"), curves: []curve{
				t.rate("sent", bluePen, results.CommitsSent), t.rate("refused", purplePen, results.CommitsRefused),
			}},
			{title: "To readers", y: perSecond("commits"), curves: []curve{
				t.rate("delivered", greenPen, results.CommitsDelivered), t.rate("replayed", orangePen, results.CommitsReplayed),
			}},
			delay("Delay", results.Commit),
		},
	}, {
		name: "calls", title: "Calls",
		caption: "A listener notices frames that are lost, and those that come too late for the jitter buffer.",
		panels: []panel{
			{title: "To listeners", y: perSecond("frames"), curves: []curve{
				t.rate("delivered", greenPen, results.MediaDelivered),
				t.rate("too late", orangePen, results.MediaLate), t.rate("lost", vermilionPen, results.MediaLost),
			}},
			delay("One-way delay", results.Media), delay("Jitter", results.MediaJitter),
		},
	}, {
		name: "cursors", title: "Cursors",
		caption: "Cursors share the budget of beats. Once a device has spent it, the relay refuses both until its minute is over.",
		panels: []panel{
			{title: "To the relay", y: perSecond("claims"), curves: []curve{
				t.rate("sent", bluePen, results.CursorsSent), t.rate("refused", purplePen, results.CursorsRefused),
			}},
			delay("Delay", results.Cursor),
		},
	}} {
		if slices.ContainsFunc(f.panels, func(p panel) bool { return unlessIdle(p) != nil }) {
			pictures = append(pictures, t.over(f).picture())
		}
	}
	return pictures
}

func callTable(s results.Summary) table {
	t := table{Title: "Calls", Modelled: s.Modelled(), Note: "What a listener would have noticed, those under an injected fault included."}
	if lost, late, ok := s.MediaShares(); ok {
		t.Rows = [][]string{
			{"Calls made", words.Count(s.Counters[results.CallsMade])},
			{"Frames lost", fmt.Sprintf("%.2f%%", 100*lost)},
			{"Frames too late for the jitter buffer", fmt.Sprintf("%.2f%%", 100*late)},
		}
	}
	return t
}
