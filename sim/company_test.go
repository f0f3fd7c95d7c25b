package sim

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// Twenty devices are each in the root group, and ten of them in each of two channels.
const twoChannels = "{duration: 20s, population: {devices: 20, channels: [{name: ops, size: 10}, {size: 10}]}, "

func TestBeatsTravelWhereTheScenarioSays(t *testing.T) {
	for rest, want := range map[string]int64{
		"beats: {in: root}}": 20 * 19,
		"beats: {in: all}}":  20*19 + 2*10*9,
		"events: {at: 9s, do: beats-at-once, channel: OPS}}": 20*19 + 10*9,
	} {
		r := runText(t, Options{Virtual: true}, twoChannels+rest)
		wantVerdict(t, r, results.Pass)
		if got := r.Summary.Counters[results.BeatsDelivered]; got != want || !strings.Contains(r.Summary.Notes[0], "is taken to beat") {
			t.Errorf("%s: %d beats were delivered, want %d; the notes are %q", rest, got, want, r.Summary.Notes)
		}
	}
	if n := runText(t, Options{Virtual: true}, twoChannels+"events: {at: 9s, do: drop, channel: ops}}").Summary.Counters[results.Reconnects]; n != 10 {
		t.Errorf("a drop of one channel made %d devices reconnect", n)
	}
}

func TestSomeChannelsAreFarBusierThanOthers(t *testing.T) {
	written := map[wire.ID]int{}
	count := onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool {
		if send, ok := f.(wire.Send); ok {
			written[must(wire.DecodeEnvelope(send.Envelope)).Group]++
		}
		return true
	})
	runText(t, Options{Virtual: true, tamper: count},
		"{duration: 20s, population: {devices: 40, channels: {count: 20, size: 20}}, writers: {share: 100%, rate: 2/s}}")
	if counts := slices.Sorted(maps.Values(written)); len(counts) != 20 || counts[19] < 5*counts[0] {
		t.Errorf("the channels got %v envelopes", counts)
	}
}

func TestAFrameThatLeavesItsChannelIsCaught(t *testing.T) {
	leak := onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		if live, ok := f.(wire.Live); ok && c != t.conns[0] {
			if g := t.Authorize(c, live.Group); !slices.ContainsFunc(g.Subscribers(), func(s *relay.Subscriber) bool { return s.Conn == t.conns[0] }) {
				t.conns[0].Reply(f)
			}
		}
		return true
	})
	r := runText(t, Options{Virtual: true, tamper: leak}, "{population: {devices: 20, channels: {count: 9, size: 2}}, beats: {in: all}}")
	if c := checkNamed(r, results.PresenceIsAuthentic); c.Verdict != results.Fail || !strings.Contains(c.Detail, "never subscribed") {
		t.Errorf("%s: %s", c.Verdict, c.Detail)
	}
}

func TestConnectingAndCatchingUpAreCountedAndTimedApart(t *testing.T) {
	const ramp = "{duration: 10s, population: {devices: 10, groups: 4}, events: {at: 0s, for: 1s, do: ramp-up}, " +
		"thresholds: [{figure: connect.max, max: 10ms}, {figure: catch_up.max, max: 10ms}]}"
	s := runText(t, Options{Virtual: true}, ramp).Summary
	connect, catchUp := s.Latency[results.Connect], s.Latency[results.CatchUp]
	// A handshake is the upgrade and two round trips, and all the groups together take two more.
	if s.Verdict != results.Pass || connect.Count != 10 || catchUp.Count != 10 || int(*connect.Max) != 2 || int(*catchUp.Max) != 1 {
		t.Errorf("%s: %d connected in %v ms, and %d caught up in %v ms", s.Verdict, connect.Count, *connect.Max, catchUp.Count, *catchUp.Max)
	}
	deaf := onInput(func(t *tampered, _ *relay.Conn, f wire.Frame) bool {
		_, asks := f.(wire.Recon)
		return !asks || t.elapsed() < time.Second/2
	})
	s = runText(t, Options{Virtual: true, tamper: deaf}, ramp).Summary
	reasons := strings.Join(s.Reasons, " ")
	if s.Counters[results.DevicesConnected] != 10 || !strings.Contains(reasons, "never finished catching up: 5") || strings.Contains(reasons, "never connected") {
		t.Errorf("%d connected: %s", s.Counters[results.DevicesConnected], reasons)
	}
}
