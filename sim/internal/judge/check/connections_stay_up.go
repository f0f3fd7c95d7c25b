package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/probe"
)

const (
	seenConnections = "connections"
	seenFaults      = "faults"
	seenExcused     = "excused"
)

var connectionsStayUp = rule{
	name:          results.ConnectionsStayUp,
	says:          "The relay does not hang up on a device that keeps reading and is under no fault, and sends it no answer that it did not ask for.",
	required:      always,
	loadSensitive: inAnyScenario,
	watch:         watchConnections,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		figures := fmt.Sprintf("none of %s connections was ended without cause", words.Count(e.Seen[seenConnections]))
		if excused := e.Seen[seenExcused]; excused > policy.HangUpsAFault*e.Seen[seenFaults] {
			return results.Inconclusive, fmt.Sprintf("the relay hung up %s times on devices that were under a fault, which is too often to excuse",
				words.Count(excused))
		}
		return exercised(e.Seen[seenConnections], figures, "no device connected")
	},
}

func watchConnections(e *evidence) {
	connections, faults := e.counter(seenConnections), e.counter(seenFaults)
	lastRefusal := map[int]step{}
	observe.On(e.Stream, func(observe.Connected) { *connections++ })
	observe.On(e.Stream, func(o observe.Refused) { lastRefusal[o.Device] = e.now(o.Device, "ERROR "+o.Error.String()) })
	observe.On(e.Stream, func(observe.FaultBegan) { *faults++ })
	observe.On(e.Stream, func(o observe.Malformed) {
		if o.Unasked {
			e.violated(o.Device, 0, "the relay sent "+o.Why, e.now(o.Device, "has "+o.Why))
		}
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
		switch e.Excuses.HangUp(o) {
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
}
