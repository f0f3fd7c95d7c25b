package check

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/probe"
)

const (
	seenConnections = "connections"
	seenFaults      = "faults"
	seenExcused     = "excused"
	// hangUpsAFault is how many one fault can account for: the connection that it hit, and one that was made while it lasted.
	hangUpsAFault = 2
	// returnWithin is how long after its fault a device may still be away at the end of a run without putting the check in doubt.
	returnWithin = 5 * time.Second
)

var connectionsStayUp = rule{
	name:          results.ConnectionsStayUp,
	says:          "The relay does not hang up on a device that keeps reading and is under no fault.",
	always:        true,
	loadSensitive: inAnyScenario,
	watch:         watchConnections,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		figures := fmt.Sprintf("none of %s connections was ended without cause", words.Count(e.Seen[seenConnections]))
		if excused := e.Seen[seenExcused]; excused > hangUpsAFault*e.Seen[seenFaults] {
			return results.Inconclusive, fmt.Sprintf("the relay hung up %s times on devices that were under a fault, which is too often to excuse",
				words.Count(excused))
		}
		return exercised(e.Seen[seenConnections], figures, "no device connected")
	},
}

func watchConnections(e *evidence) {
	connections, faults := e.counter(seenConnections), e.counter(seenFaults)
	lastRefusal := map[int]step{}
	// underFault counts the faults that are on for each device, and freeFrom is when the workspace's newest was undone.
	var underFault map[int]int
	var freeFrom time.Duration
	observe.On(e.Stream, func(observe.Connected) { *connections++ })
	observe.On(e.Stream, func(o observe.Refused) { lastRefusal[o.Device] = e.now(o.Device, "ERROR "+o.Error.String()) })
	observe.On(e.Stream, func(o observe.FaultBegan) {
		if underFault == nil {
			underFault = map[int]int{}
		}
		*faults++
		underFault[o.Device]++
	})
	observe.On(e.Stream, func(o observe.FaultEnded) {
		underFault[o.Device]--
		freeFrom = e.Now()
	})
	observe.On(e.Stream, func(o observe.Closed) {
		refusal, refused := lastRefusal[o.Device]
		delete(lastRefusal, o.Device)
		if o.By != observe.ByRelay {
			return
		}
		story := []step{e.now(o.Device, "the relay closes the connection")}
		if refused {
			story = append([]step{refusal}, story...)
		}
		switch e.Excuses.HangUp(o.Device) {
		case excuse.None:
			e.violated(o.Device, 0, "the relay hung up on a healthy device", story...)
		case results.InjectedFault:
			e.seen(seenExcused, 1)
		}
	})
	if e.Layout.Probe != nil {
		observe.On(e.Stream, func(o probe.CaughtUp) {
			if !o.Cut && !o.Unanswered && o.Spoiled == "" {
				e.note("nor was a reader that asked for a backlog while the relay was still sending it")
			}
		})
	}
	observe.On(e.Stream, func(observe.Ended) {
		for _, d := range e.Standing() {
			if !d.Online() && d.HasConnected() && underFault[d.Index] == 0 && e.Now()-freeFrom > returnWithin {
				e.doubt("some devices had not been let back in when the run ended")
			}
		}
	})
}
