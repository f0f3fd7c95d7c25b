package sim

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// brokenOnArrival are hubs that mistreat a device as it subscribes.
var brokenOnArrival = []brokenHub{
	{"each device's last beat is kept, and replayed to a newcomer", results.BeatsLeaveNoTrace, "company", keepsLastBeats},
	{"a SUB's commits are replayed after its envelopes", results.HandshakesInOrder, "company", replaysCommitsLast},
	{"a reader is hung up on in the middle of a replay", results.ConnectionsStayUp,
		"{duration: 10s, population: {devices: 4, groups: 2}, commits: {history: 300}}", onOutput(func() output {
			once := true
			return func(c *relay.Conn, f wire.Frame) wire.Frame {
				if commit, ok := f.(wire.Handshake); ok && commit.Seq == 200 && once {
					once = false
					c.End()
				}
				if c.Ending() {
					return nil
				}
				return f
			}
		})},
	{"a newcomer's backlog takes 3 s", results.ServiceIsTimely,
		"{duration: 20s, population: {devices: 20, one_workspace: yes}, writers: {rate: 1/s}, events: [{at: 0s, for: 10s, do: ramp-up}]}",
		onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
			_, subscribes := f.(wire.Sub)
			if subscribes {
				t.after(3e9, func() { t.Hub.Receive(c, wire.Encode(f), t.now) })
			}
			return !subscribes
		})},
}

// queued is a hub whose frames to a connection can be added to, and held back.
type queued struct {
	*tampered
	next func(c *relay.Conn) []byte
}

func (q queued) Next(c *relay.Conn) []byte { return q.next(c) }

func keepsLastBeats(cfg *virtual.Config) {
	cfg.Start = func(h *relay.Hub) relay.Rules {
		var senders []wire.ID
		last, owed := map[wire.ID]wire.Live{}, map[*relay.Conn][][]byte{}
		t := &tampered{Hub: h, in: func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
			if live, ok := f.(wire.Live); ok {
				if _, known := last[c.Key()]; !known {
					senders = append(senders, c.Key())
				}
				last[c.Key()], _ = wire.ViewLive(live.Encode())
			}
			if sub, ok := f.(wire.Sub); ok {
				for _, sender := range senders {
					if last[sender].Group == sub.Group && sender != c.Key() && len(owed[c]) < 20 {
						owed[c] = append(owed[c], last[sender].Encode())
					}
				}
			}
			return true
		}}
		return queued{t, func(c *relay.Conn) []byte {
			frame := h.Next(c)
			if frame == nil && len(owed[c]) > 0 {
				frame, owed[c] = owed[c][0], owed[c][1:]
			}
			return frame
		}}
	}
}

func replaysCommitsLast(cfg *virtual.Config) {
	cfg.Start = func(h *relay.Hub) relay.Rules {
		held := map[*relay.Conn][][]byte{}
		return queued{&tampered{Hub: h}, func(c *relay.Conn) []byte {
			for frame := h.Next(c); frame != nil; frame = h.Next(c) {
				if _, isCommit := wire.ViewHandshake(frame); !isCommit {
					return frame
				}
				held[c] = append(held[c], frame)
			}
			if len(held[c]) == 0 {
				return nil
			}
			frame := held[c][0]
			held[c] = held[c][1:]
			return frame
		}}
	}
}

func TestAMorningsArrivalIsNoFault(t *testing.T) {
	t.Parallel()
	s := runNamed(t, "company", Options{Virtual: true}).Summary
	morning := s.Events[0]
	if s.Verdict != results.Pass || morning.Toll.Delivery.Count > 0 || *morning.Window.Latency[results.Delivery].P99 > 1000 || *s.Roster.ShownGone > 0.001 {
		t.Errorf("%s; %+v are set aside, the morning has %+v, and colleagues are shown as gone for %g of the time",
			s.Verdict, morning.Toll.Delivery, morning.Window.Latency, *s.Roster.ShownGone)
	}
}

func TestADeviceThatHangsUpOverARefusalBlamesNoRelay(t *testing.T) {
	t.Parallel()
	for nth := 1; nth <= 12; nth++ {
		asked := 0
		refusesOnce := onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
			if _, reconciles := f.(wire.Recon); reconciles && t.elapsed() > 2e9 {
				asked++
				return asked != nth || refused(c, wire.Backpressure)
			}
			return true
		})
		s := runNamed(t, "steady", Options{Virtual: true, tamper: refusesOnce}, "population.devices=50", "beats.every=2s", "calls.at_once=2", "commits.rate=6/min").Summary
		if s.Verdict != results.Pass || (nth == 1 && s.Counters[results.Reconnects] != 1) {
			t.Errorf("with RECON %d refused it is %s, after %d reconnections: %v", nth, s.Verdict, s.Counters[results.Reconnects], s.Reasons)
		}
	}
}
