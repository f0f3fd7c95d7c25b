package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/membership"
)

var removedDevicesStayOut = rule{
	name:     results.RemovedStayOut,
	says:     "A device that a new access set leaves out loses its connections within 10 s, whatever it is doing, and gets no new one.",
	required: (*plan.Plan).HasRemovals,
	needs:    func(p *plan.Plan) string { return unless(p.HasRemovals(), "a leave or probe-removal event") },
	watch:    watchRemovals,
	// The evidence counts the devices that stayed out, by what they were doing.
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		var all int64
		var states []string
		for _, was := range slices.Sorted(maps.Keys(e.Seen)) {
			all, states = all+e.Seen[was], append(states, words.Count(e.Seen[was])+" "+was)
		}
		return exercised(all, "every removed device was put out and turned away: "+strings.Join(states, "; "), "no device was removed")
	},
}

func watchRemovals(e *evidence) {
	if membership.Of(e.Workspace) == nil {
		return
	}
	// watched are the removed devices against which the relay has not been found at fault.
	var watched []*membership.Outcast
	fail := func(o *membership.Outcast, what string) {
		watched = slices.DeleteFunc(watched, func(other *membership.Outcast) bool { return other == o })
		cell := ""
		if e.Layout.Probe != nil && o.Device == plan.Subject {
			cell = "probe"
		}
		e.violatedIn(cell, o.Device, 0, fmt.Sprintf("a device that was removed while %s %s", o.Was, what), o.Story...)
	}
	observe.On(e.Stream, func(o membership.Removed) { watched = append(watched, o.Outcast) })
	observe.On(e.Stream, func(o membership.Readmitted) { fail(o.Outcast, "was given a new connection") })
	observe.On(e.Stream, func(o membership.Heard) {
		// Only the sender's shard knows its story. A relay that was broken meanwhile may not have had its time to close.
		i := slices.IndexFunc(watched, func(w *membership.Outcast) bool { return w.Device == o.Sender })
		if i >= 0 && e.Excuses.RelayBroken(watched[i].Device, watched[i].RemovedAt, e.Now()) == excuse.None {
			watched[i].Story = append(watched[i].Story, e.now(o.Reader, "has that beat"))
			fail(watched[i], fmt.Sprintf("could still reach its colleagues %s later", words.Duration(e.Now()-watched[i].RemovedAt)))
		}
	})
	observe.On(e.Stream, func(o probe.Removal) {
		if o.Took > e.Ledger.Levels.Worst.D() && !o.RelayFault && !e.Excuses.Paused(o.Began, e.Now()) {
			e.violatedIn("held-up", plan.Subject, 0, "the relay took "+words.Duration(o.Took)+" over the access set that left out a device which was not reading", o.Story...)
		} else if o.Unfilled {
			e.unproven(notFilled)
		}
	})
	observe.On(e.Stream, func(observe.Tick) {
		for _, o := range slices.Clone(watched) {
			if o.Connected() && e.Now() > o.Deadline() {
				fail(o, fmt.Sprintf("was still connected %s later", words.Duration(e.Now()-o.RemovedAt)))
			}
		}
	})
	observe.On(e.Stream, func(observe.Ended) {
		for _, o := range watched {
			if o.TurnedAway {
				e.seen(o.Was, 1)
			} else {
				e.doubt("the run ended before the relay had put out and turned away every removed device; raise drain, or move the event earlier")
			}
		}
	})
}
