package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const seenRosters = "rosters"

var unavailableIsNotOffline = rule{
	name: results.UnavailableIsApart,
	says: "With presence off, and at version 1, no beat travels, envelopes flow, and rosters say unavailable rather than offline.",
	needs: func(p *plan.Plan) string {
		return unless(!bool(p.Scenario.Relay.Presence) || p.Scenario.Population.Version1 > 0, "presence off, or version 1 devices")
	},
	required: func(p *plan.Plan) bool {
		s := p.Scenario
		return (!bool(s.Relay.Presence) || s.Population.Version1 > 0) && s.Writes()
	},
	watch: watchUnavailable,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		rosters, deliveries := e.Seen[seenRosters], e.Seen[seenDeliveries]
		return exercised(min(rosters, deliveries),
			fmt.Sprintf("%s rosters said unavailable while %s envelopes reached them", words.Count(rosters), words.Count(deliveries)),
			"no device was without presence while envelopes reached it")
	},
}

type unavailable struct {
	*evidence
	connections []offState // by device
	// travelled says that some beat has arrived, which shows that presence was on for a while at least.
	travelled bool
}

type offState struct {
	sent, refusedAsOff int32
	// off says that the latest sign on this connection is that it has no presence.
	off bool
}

func watchUnavailable(e *evidence) {
	c := &unavailable{evidence: e, connections: make([]offState, e.Layout.Size)}
	observe.On(e.Stream, func(o observe.Connected) { c.connections[o.Device] = offState{off: o.Version < wire.PresenceVersion} })
	observe.On(e.Stream, func(o observe.Closed) { c.connections[o.Device] = offState{} })
	observe.On(e.Stream, func(o beats.Sent) { c.connections[o.Sender].sent++ })
	observe.On(e.Stream, func(o beats.Refused) {
		if s := &c.connections[o.Sender]; o.Error.Is(wire.Unsupported) {
			s.refusedAsOff, s.off = s.refusedAsOff+1, true
		}
	})
	observe.On(e.Stream, c.arrived)
	observe.On(e.Stream, func(beats.Passed) { c.travelled = true })
	observe.On(e.Stream, func(o beats.Contradicted) {
		if o.Error.Is(wire.Unsupported) {
			e.violated(o.Sender, 0, "a beat was forwarded, and its sender was told that presence is off", e.now(o.Sender, "ERROR "+o.Error.String()))
		}
	})
	deliveries := e.counter(seenDeliveries)
	observe.On(e.Stream, func(o envelopes.Arrived) {
		if c.connections[o.Reader].off {
			*deliveries++
		}
	})
	observe.On(e.Stream, c.rosterRead)
	observe.On(e.Stream, c.ended)
}

func (c *unavailable) arrived(o beats.Arrived) {
	switch {
	case !o.Awaited && c.withoutPresence(o.Reader):
		c.violated(o.Reader, o.Group, "a beat was forwarded to a version 1 client", c.arrival(o)...)
	case c.StartedWithoutPresence:
		c.violated(o.Reader, o.Group, "a beat was forwarded although presence is off", c.arrival(o)...)
	default:
		c.connections[o.Reader].off = false
	}
}

func (c *unavailable) rosterRead(o beats.RosterRead) {
	switch {
	case !c.connections[o.Device].off:
	case o.Shows == presence.Unavailable:
		c.seen(seenRosters, 1)
	default:
		c.violated(o.Device, 0, "a roster without presence does not say unavailable", c.now(o.Device, "shows a colleague as offline"))
	}
}

// ended fails a connection whose beats vanished without a word while presence was off.
// Its device cannot know, and shows everyone as offline.
func (c *unavailable) ended(o observe.Ended) {
	for device, s := range c.connections {
		// Where a beat has no reader, only a refusal shows that presence was off on a relay that the run did not start.
		off := c.StartedWithoutPresence || (!c.travelled && s.refusedAsOff > 0 && c.Excuses.PresenceOff)
		if o.Flushed && off && s.refusedAsOff < s.sent {
			what := fmt.Sprintf("presence is off, and the relay said so for only %d of this connection's %d beats", s.refusedAsOff, s.sent)
			c.violated(device, 0, what, c.now(device, "has had every answer"))
		}
	}
}
