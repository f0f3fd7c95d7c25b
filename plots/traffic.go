package plots

import (
	"slices"

	"wealdsim/results"
)

// lowPanel is the height of a panel that only says when something happened.
const lowPanel = 60

// unlessIdle returns no panels if all their curves are zero throughout.
func unlessIdle(panels ...panel) []panel {
	for _, p := range panels {
		if slices.ContainsFunc(p.curves, curve.nonZero) {
			return panels
		}
	}
	return nil
}

func beatsPlot(t timeline) picture {
	perSecond := axis{label: "beats per second"}
	downgrades := t.occurrences("a reader is told that it missed envelopes", vermilionPen, results.Downgrades)
	if !downgrades.nonZero() {
		// That there were none is the finding, so the panel stays.
		downgrades = t.rate("none in this run", blackPen, results.Downgrades)
	}
	return t.over(figure{
		name: "beats", title: "Beats, shedding and downgrades",
		caption: "Each beat goes to every peer. " +
			"A relay may shed beats for a slow reader, but only a missed envelope may cause a downgrade.",
		absent: "no beats were sent",
		panels: unlessIdle(
			panel{title: "To the relay", y: perSecond, curves: []curve{
				t.rate("sent", bluePen, results.BeatsSent),
				t.rate("refused", purplePen, results.BeatsRefused),
			}},
			panel{title: "To readers", y: perSecond, curves: []curve{
				t.rate("delivered", greenPen, results.BeatsDelivered),
				t.rate("shed", vermilionPen, results.BeatsShed),
			}},
			panel{title: "Downgrades", y: axis{label: t.perStep(), whole: true}, height: lowPanel, curves: []curve{downgrades}},
		),
	}).picture()
}

func envelopesPlot(t timeline) picture {
	perSecond := axis{label: "envelopes per second"}
	return t.over(figure{
		name: "envelopes", title: "Envelope throughput",
		caption: "While the relay keeps up, acknowledged lies on top of sent. Each envelope is delivered once to every reader.",
		absent:  "no envelopes were sent",
		panels: unlessIdle(
			panel{title: "To the relay", y: perSecond, curves: []curve{
				t.rate("sent", bluePen, results.EnvelopesSent),
				t.rate("acknowledged", orangePen, results.EnvelopesAcked),
				t.rate("resent", purplePen, results.EnvelopesResent),
			}},
			panel{title: "To readers", y: perSecond, curves: []curve{t.rate("delivered", greenPen, results.EnvelopesDelivered)}},
		),
	}).picture()
}

func devicesPlot(t timeline) picture {
	return t.over(figure{
		name: "devices", title: "Connected devices",
		caption: "A dip is devices losing their connection; those catching up are connected and still fetching what they missed.",
		absent:  "no device was seen connected",
		panels: unlessIdle(panel{title: "Devices", y: axis{label: "devices", whole: true}, height: 140, curves: []curve{
			t.level("connected", bluePen, results.Online, 1),
			t.level("of those, catching up", vermilionPen, results.CatchingUp, 1),
		}}),
	}).picture()
}
