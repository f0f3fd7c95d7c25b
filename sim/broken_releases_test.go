package sim

import (
	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// brokenAsReleasesWere have the bugs that releases of the real relay have had. docs/reference/releases.md says which had which.
// The one that could not be founded is in the tests of package founder.
var brokenAsReleasesWere = []brokenHub{
	{"a SUB_ACK says that the reader is up to date", results.NoSilentLoss, "reconnect-storm", onOutput(func() output {
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if ack, ok := f.(wire.SubAck); ok && ack.Head > 1 {
				return wire.SubAck{Group: ack.Group, Head: 1}
			}
			return f
		}
	})},
	{"a request that dies before its answer keeps its slot", results.SlotsComeBack, "slots", func(cfg *virtual.Config) {
		heard := map[*relay.Conn]bool{}
		cfg.Start = func(h *relay.Hub) relay.Rules {
			return &tampered{Hub: h, heard: func(c *relay.Conn) { heard[c] = true }, closes: func(_ *tampered, c *relay.Conn) bool { return heard[c] }}
		}
	}},
	{"one address may fill the cap without authenticating", results.SlotsComeBack, "slots", func(cfg *virtual.Config) { cfg.AnyStrangers = true }},
	{"a reader that has stopped keeps its slot after its BYE", results.SlotsComeBack, "slots",
		onClose(func(_ *tampered, c *relay.Conn) bool { return c.Queued() < 2 })},
	{"a backlog is sized for an empty queue", results.ConnectionsStayUp, "{duration: 9s, events: [{at: 0s, do: probe-catch-up}]}",
		onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			// The answer would be 255 envelopes and a RECON, which is all that the queue holds.
			if _, asks := f.(wire.Recon); asks && c.Queued() > 0 {
				c.End()
			}
			return true
		})},
	{"media that is shed keeps its bytes of the queue", results.CallsNeverStarve, "{duration: 8s, population: {devices: 4}, events: [{at: 0s, for: 4s, do: stall-probe, among: media}]}",
		withProfile(func(p *profile) {
			shed := map[*relay.Conn]bool{}
			p.media = func(c *relay.Conn, frame []byte) { shed[c] = !c.Offer(frame, 128, 4<<20) || shed[c] }
			p.envelope = func(s *relay.Subscriber, frame []byte) {
				if shed[s.Conn] && len(frame) > 512<<10 {
					s.Downgrade()
				} else {
					p.Reference.OfferEnvelope(s, frame)
				}
			}
		})},
	{"a commit that does not fit downgrades its reader", results.HandshakesInOrder, stallAmong("beats", "receive-commit"),
		withProfile(func(p *profile) {
			p.commit, p.missedCommit = fitsWithin(100), (*relay.Subscriber).Downgrade
		})},
	{"a commit that does not fit unsubscribes its reader", results.HandshakesInOrder, stallAmong("media", "receive-commit"),
		withProfile(func(p *profile) {
			p.commit, p.missedCommit = fitsWithin(100), func(s *relay.Subscriber) { s.Conn.Unsubscribe() }
		})},
	{"a notice waits for an envelope, however many beats go by", results.DowngradeIsTold,
		"{duration: 40s, events: [{at: 0s, for: 4s, do: stall-probe, among: envelopes, meanwhile: receive-beat, quiet: yes}]}",
		withProfile(func(p *profile) { p.lazy, p.envelope = true, relay.Wealdrelay{}.OfferEnvelope })},
}

func stallAmong(flood, meanwhile string) string {
	return "{duration: 8s, population: {devices: 10}, events: [{at: 0s, for: 4s, do: stall-probe, volume: 7MiB, among: " +
		flood + ", meanwhile: " + meanwhile + "}]}"
}

func fitsWithin(frames int) func(*relay.Subscriber, []byte) bool {
	return func(s *relay.Subscriber, frame []byte) bool { return s.Deliver(frame, frames, 8<<20) }
}
