package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

var presenceIsAuthentic = rule{
	name: results.PresenceIsAuthentic,
	says: "Every beat received was sent by a member of that group, is unchanged and comes once; " +
		"never as an echo, never to a version 1 client.",
	needs:    needsPresence,
	required: hasPresence,
	watch:    watchAuthenticity,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		return exercised(e.Seen[seenBeats], words.Count(e.Seen[seenBeats])+" beats arrived as they were sent", "no beat was delivered")
	},
}

func watchAuthenticity(e *evidence) {
	observe.On(e.Stream, func(o beats.Strange) {
		e.violated(o.Reader, 0, "a beat arrived that no member of the group sent in that form",
			e.now(o.Reader, fmt.Sprintf("LIVE of %d bytes for group %s", len(o.Frame.CT), o.Frame.Group.Short())))
	})
	verified := e.counter(seenBeats)
	observe.On(e.Stream, func(o beats.Arrived) {
		var what string
		switch {
		case o.Awaited:
		case !e.Groups.Readers(o.Group).Has(o.Reader):
			what = "a beat arrived at a device that never subscribed"
		case e.withoutPresence(o.Reader):
			what = "a beat arrived at a version 1 client"
		case o.Stray:
			what = "a beat that was sent to another group arrived in this one"
		case o.Echo:
			what = "a device got its own beat back"
		case o.Again && len(o.CT) <= wire.MaxBeat:
			what = "a beat arrived more often than it was sent"
		}
		if what == "" {
			*verified++
		} else {
			e.violated(o.Reader, o.Group, what, e.arrival(o)...)
		}
	})
}

// withoutPresence reports whether a device speaks a version of the protocol that has no beats.
func (e *evidence) withoutPresence(device int) bool {
	return e.Devices[device].Version() < wire.PresenceVersion
}

// arrival is the story of a beat that has just arrived.
func (e *evidence) arrival(o beats.Arrived) []step {
	return append(o.Story(), e.now(o.Reader, fmt.Sprintf("LIVE with beat %d of %s", o.Number, e.Name(o.Sender))))
}
