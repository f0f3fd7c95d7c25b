package sim

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// These hubs may have broken no promise, but a run cannot show that they kept them. It must neither pass nor blame them.
func TestARelayCannotExcuseItself(t *testing.T) {
	t.Parallel()
	offFor := func(off func(*tampered, *relay.Conn) bool) func(*virtual.Config) {
		return onBeat(func(t *tampered, c *relay.Conn, _ wire.Live) bool { return !off(t, c) || refused(c, wire.Unsupported) })
	}
	nineInTen := offFor(func(_ *tampered, c *relay.Conn) bool { return c.Workspace()%10 != 1 })
	unlucky, old := firstOf[*relay.Conn](), every(2)
	for name, c := range map[string]struct {
		scenario, says string
		tamper         func(*virtual.Config)
	}{
		"presence is off in nine workspaces of ten": {"smoke", "presence off for some devices", nineInTen},
		"the same, and no check of beats is required": {
			"{duration: 20s, population: {workspace_size: 10}, require: no-silent-loss}", "presence off for some devices", nineInTen},
		"presence is off for one device in 2,000": {"steady", "presence off for some devices",
			offFor(func(_ *tampered, c *relay.Conn) bool { return unlucky(c) })},
		"presence was unavailable and came back": {"smoke", "for part of the run",
			offFor(func(t *tampered, _ *relay.Conn) bool { return t.elapsed() < 5*time.Second })},
		"presence is off throughout": {"smoke", "relay: {presence: off}", offFor(func(*tampered, *relay.Conn) bool { return true })},
		"half of the devices are told to speak version 1": {"smoke", "presence off for some devices", speaking(func(f *wire.Connect) uint16 {
			if old() {
				return 1
			}
			return f.Version
		})},
		"devices under a fault are hung up on again and again": {
			"{duration: 30s, beats: {every: 2s}, events: [{at: 0s, for: 27s, do: throttle, bandwidth: 1MB/s, devices: 100%}], require: no-silent-loss}",
			"too often to excuse", onBeat(func(t *tampered, c *relay.Conn, _ wire.Live) bool {
				if t.elapsed() < 25*time.Second {
					c.End()
				}
				return true
			})},
	} {
		r := runNamed(t, c.scenario, Options{Virtual: true, tamper: c.tamper})
		if s := r.Summary; s.Verdict != results.Inconclusive || !strings.Contains(strings.Join(s.Reasons, " "), c.says) {
			t.Errorf("%s: %s: %q", name, s.Verdict, s.Reasons)
		}
	}
}

func TestAProbeThatLosesItsConnectionWhileCatchingUpComesBack(t *testing.T) {
	for at := time.Second; at < 7*time.Second; at += time.Second {
		scenario := "{duration: 40s, population: {devices: 10}, require: no-silent-loss, " +
			"events: [{at: 0s, do: probe-catch-up}, {do: kill-relay, for: 15s, at: "
		wantVerdict(t, runText(t, Options{Virtual: true}, scenario+at.String()+"}]}"), results.Pass)
	}
}

// A probe's devices come back from a restart one by one, and in none of the calls that they were in.
func TestAProbeBlamesNothingOnARelayThatWasKilledAroundItsStart(t *testing.T) {
	t.Parallel()
	for _, events := range []string{
		"{at: 0s, for: 7s, do: kill-relay}, {at: 0s, do: probe-limits}",
		"{at: 0s, for: 7s, do: kill-relay}, {at: 0s, do: probe-limits, of: signals}",
		"{at: 0s, for: 7s, do: kill-relay}, {at: 0s, do: probe-trace}",
		"{at: 0s, for: 7s, do: kill-relay}, {at: 0s, do: probe-refusals}",
		"{at: 1s, do: kill-relay}, {at: 0s, for: 4s, do: stall-probe, among: media, volume: 2MiB, meanwhile: receive-signal}",
	} {
		for seed := range 6 {
			scenario := fmt.Sprintf("{seed: %d, duration: 61s, population: {devices: 2}, require: no-silent-loss, events: [%s]}", seed+1, events)
			if s := runText(t, Options{Virtual: true}, scenario).Summary; s.Verdict != results.Pass {
				t.Errorf("%s: %s: %q", scenario, s.Verdict, s.Reasons)
			}
		}
	}
}

func TestEveryExcuseIsCountedByReason(t *testing.T) {
	const few = "{duration: 20s, population: {devices: 10}, beats: {every: 2s}, "
	for scenario, want := range map[string]map[results.Excuse]int64{
		few + "relay: {presence: off}}":                              {results.PresenceOff: 10 * 10 * 9},
		few + "events: [{at: 10s, do: kill-relay}]}":                 {results.InjectedFault: 10},
		few + "events: [{at: 19s, for: 1s, do: over-budget}]}":       {results.OverBudget: (100 + 10 - 60) * 9},
		few + "events: [{at: 5s, for: 5s, do: latency, delay: 1s}]}": {},
	} {
		r := runText(t, Options{Virtual: true}, scenario)
		wantVerdict(t, r, results.Pass)
		if !maps.Equal(r.Summary.Excused, want) {
			t.Errorf("%s: excused %v, want %v", scenario, r.Summary.Excused, want)
		}
	}
}

func frozen(at, length time.Duration) Options {
	return Options{Virtual: true, tamper: narrowed(func(cfg *virtual.Config) { cfg.Freeze = virtual.Freeze{At: at, For: length} })}
}

func TestOurOwnPauseIsNotBlamedOnTheRelay(t *testing.T) {
	t.Parallel()
	for at := 20 * time.Millisecond; at < 30*time.Millisecond; at += time.Millisecond / 2 {
		wantVerdict(t, runNamed(t, "smoke", frozen(at, 20*time.Second)), results.Pass)
	}
	r := runText(t, frozen(30*time.Second, 320*time.Second), "{duration: 15min, thresholds: {figure: unexpected_disconnects, max: 0}}")
	if s := r.Summary; s.Verdict == results.Fail || s.Counters[results.Reconnects] != 100 || s.Excused[results.GeneratorDelay] < 100 {
		t.Errorf("%s after %d reconnects, with the excuses %v: %q", s.Verdict, s.Counters[results.Reconnects], s.Excused, s.Reasons)
	}
	for at := 5 * time.Second; at < time.Minute; at += 17 * time.Second {
		if r := runNamed(t, "", frozen(at, 320*time.Second)); r.Summary.Verdict != results.Inconclusive {
			t.Errorf("conform, frozen at %s: %s: %q", at, r.Summary.Verdict, r.Summary.Reasons)
		}
	}
}

func TestALateStallProbeDoesNotMeetTheIdlePing(t *testing.T) {
	const late = "{duration: 330s, population: {devices: 4}, require: shedding-never-downgrades, events: [{at: 295s, for: 30s, do: "
	wantVerdict(t, runText(t, Options{Virtual: true}, late+"stall-probe}]}"), results.Pass)
	// The virtual relay does have such a ping: a device that stalls and has nothing to say is put out by it.
	silent := strings.Replace(late, "require: shedding-never-downgrades", "beats: {every: 1h}, writers: {rate: 1/h}, require: connections-stay-up", 1)
	if s := runText(t, Options{Virtual: true}, silent+"stall, devices: 100%}]}").Summary; s.Excused[results.InjectedFault] == 0 || s.Verdict == results.Fail {
		t.Errorf("%s, with the excuses %v", s.Verdict, s.Excused)
	}
}

func TestAFrameThatCannotBeReadCastsDoubtOnTheRun(t *testing.T) {
	garble := every(100)
	r := runNamed(t, "smoke", Options{Virtual: true, tamper: onBeat(func(_ *tampered, c *relay.Conn, _ wire.Live) bool {
		if garble() {
			c.ReplyWith([]byte("garbled"))
		}
		return true
	})})
	if s := r.Summary; s.Verdict != results.Inconclusive || s.Counters[results.MalformedFrames] != 5 || len(s.Reasons) != 1 {
		t.Errorf("%s with %d malformed frames: %q", s.Verdict, s.Counters[results.MalformedFrames], s.Reasons)
	}
}

func TestDevicesThatAFullRelayKeepsOutAreCountedAndFailTheService(t *testing.T) {
	capped := Options{Virtual: true, Target: Target{Settings: map[string]string{"WEALD_RELAY_MAX_CONNECTIONS": "90"}}}
	s := runText(t, capped, "{duration: 90s, events: [{at: 0s, for: 10s, do: ramp-up}]}").Summary
	if n := s.Counters; s.Failure != results.TooSlow || s.Diagnosis.Cause != results.ByConnectionCap || n[results.ConnectsRefused] < 10 || n[results.ConnectsFailed] != 0 {
		t.Errorf("%s with %d refused and %d failed: %q", s.Verdict, n[results.ConnectsRefused], n[results.ConnectsFailed], s.Reasons)
	}
}

// A frame proves nothing by reaching nobody, if a fault kept it from all of its readers, or its refusal from its sender.
func TestAFrameThatAFaultHidIsNotLost(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`{seed: 561, duration: 17s, population: {devices: 2}, commits: {rate: 30/min}, events: [{at: 16s, for: 1s, do: blackhole, devices: 10%, direction: down}]}`,
		`{seed: 8812, duration: 61s, population: {devices: 2}, cursors: {share: 10%, rate: 10/s},
		  events: [{at: 53.3s, for: 7.2s, do: blackhole, devices: 10%, direction: down}]}`,
		`{seed: 3784, duration: 17s, population: {devices: 4, channels: [{name: some, count: 3, size: 3}]}, beats: {every: 6.4s, in: all},
		  events: [{at: 0s, for: 16.3s, do: blackhole, devices: 50%, direction: both}]}`,
	} {
		if s := runText(t, Options{Virtual: true}, text).Summary; s.Verdict == results.Fail {
			t.Errorf("%s: %q", text, s.Reasons)
		}
	}
}
