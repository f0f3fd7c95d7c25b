package sim

import (
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
)

func TestOtherTrafficIsOffUnlessAScenarioAsks(t *testing.T) {
	for name, n := range runNamed(t, "smoke", Options{Virtual: true}).Summary.Counters {
		kind, _, _ := strings.Cut(string(name), "_")
		if n > 0 && (kind == "commits" || kind == "calls" || kind == "media" || kind == "cursors") {
			t.Errorf("%s is %d", name, n)
		}
	}
}

func TestEveryReconnectionReplaysTheWholeHistory(t *testing.T) {
	r := runText(t, Options{Virtual: true}, `
duration: 20s
population: {devices: 10}
commits: {rate: 0/s, history: 400}
events: [{at: 5s, for: 1s, do: drop}, {at: 12s, for: 2s, do: commit-burst, rate: 1/s, devices: 50%}]`)
	wantVerdict(t, r, results.Pass)
	// Ten devices connect twice, and one of them asks for the log once more at the end.
	n := r.Summary.Counters
	if n[results.CommitsReplayed] != 2*10*400+410 || n[results.CommitsStored] != 10 || n[results.CommitsDelivered] != 90 {
		t.Errorf("%d replayed, %d stored and %d delivered", n[results.CommitsReplayed], n[results.CommitsStored], n[results.CommitsDelivered])
	}
}

func TestWhatAListenerWouldNotice(t *testing.T) {
	// Every tenth frame of media is 100 ms late, which a jitter buffer of 60 ms cannot hide and one of 200 ms can.
	everyTenthLate := func(cfg *virtual.Config) {
		var hub *tampered
		cfg.Start = func(h *relay.Hub) relay.Rules { hub = &tampered{Hub: h}; return hub }
		withProfile(func(p *profile) {
			late := map[*relay.Conn]func() bool{}
			p.media = func(c *relay.Conn, frame []byte) {
				if late[c] == nil {
					late[c] = every(10)
				}
				if late[c]() {
					hub.after(100*time.Millisecond, func() { p.Reference.OfferMedia(c, frame) })
				} else {
					p.Reference.OfferMedia(c, frame)
				}
			}
		})(cfg)
	}
	for buffer, want := range map[string]float64{"60ms": 0.1, "200ms": 0} {
		r := runText(t, Options{Virtual: true, tamper: everyTenthLate},
			"{duration: 20s, population: {devices: 10}, calls: {people: 2, jitter_buffer: "+buffer+"}, thresholds: [{figure: media.p50, max: 5ms}]}")
		if tooSlow := r.Summary.Failure == results.TooSlow; tooSlow != (want > 0) || (r.Summary.Verdict == results.Pass) == tooSlow {
			t.Errorf("with %s, the verdict is %s: %q", buffer, r.Summary.Verdict, r.Summary.Reasons)
		}
		due := float64(max(r.Summary.Counters[results.MediaDelivered]+r.Summary.Counters[results.MediaLost], 1))
		lost, late := float64(r.Summary.Counters[results.MediaLost])/due, float64(r.Summary.Counters[results.MediaLate])/due
		jitter := r.Summary.Latency[results.MediaJitter]
		if lost != 0 || late < want-0.01 || late > want+0.01 || *jitter.P50 > 1 || *jitter.P99 < 99 {
			t.Errorf("with %s, %v were lost and %v late, and the jitter is %v ms at p50 and %v at p99", buffer, lost, late, *jitter.P50, *jitter.P99)
		}
	}
}

func TestMoreCallsThanTheRelayCarriesDoNotPass(t *testing.T) {
	r := runText(t, Options{Virtual: true}, "{duration: 10s, calls: {at_once: 12, people: 2}}")
	wantVerdict(t, r, results.Inconclusive)
	if c := checkNamed(r, results.MediaStaysInCall); !strings.Contains(c.Detail, "MAX_CONCURRENT_CALLS") {
		t.Errorf("nothing names the setting: %s", c.Detail)
	}
}

func TestCursorsPastTheBudgetAreRefusedAsExpected(t *testing.T) {
	const text = "{duration: 60s, population: {devices: 20}, cursors: {share: 10%}}"
	for profile, refused := range map[string]bool{"reference": true, "wealdrelay": false} {
		r := runText(t, Options{Virtual: true, Target: Target{HubProfile: profile}}, text)
		wantVerdict(t, r, results.Pass)
		n, remarks := r.Summary.Counters, strings.Join(r.Summary.Remarks, "\n")
		if n[results.CursorsSent] != 1200 || (n[results.CursorsRefused] > 1000) != refused || strings.Contains(remarks, "as expected") != refused {
			t.Errorf("%s: %d sent and %d refused, with the remarks %q", profile, n[results.CursorsSent], n[results.CursorsRefused], remarks)
		}
	}
}

func TestARelayWithNoCapProvesNothingOfItsSlots(t *testing.T) {
	r := runNamed(t, "slots", Options{Virtual: true}, "relay.max_connections=0")
	wantVerdict(t, r, results.Inconclusive)
	if c := checkNamed(r, results.SlotsComeBack); c.Verdict != results.NotExercised || !strings.Contains(c.Detail, "no cap") {
		t.Errorf("%s: %s", c.Verdict, c.Detail)
	}
}
