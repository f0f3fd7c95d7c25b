package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/run/conform"
)

func load(t testing.TB, name string, overrides ...string) scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load(name, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// core names all of conform's main run but the table of probes, which takes most of its time.
const core = "core"

func coreScenario() scenarios.Scenario {
	s := must(conform.New(conform.Relay{Virtual: true}, nil)).Main
	s.Events = slices.DeleteFunc(s.Events, func(e scenarios.Event) bool { return e.Do == scenarios.ProbeQueue })
	s.Require = slices.DeleteFunc(s.Require, func(c results.CheckName) bool { return c == results.NoDisplacement || c == results.SheddingNoDowngrade })
	return s
}

// runNamed runs a built-in scenario, one that is written out in braces, core, or conform if the name is empty.
func runNamed(t testing.TB, name string, opts Options, overrides ...string) *results.Result {
	t.Helper()
	var r *results.Result
	var err error
	if name == "" {
		r, err = Conform(t.Context(), opts)
	} else if name == core {
		r, err = Run(t.Context(), coreScenario(), opts)
	} else if name[0] == '{' {
		return runText(t, opts, name)
	} else {
		r, err = Run(t.Context(), load(t, name, overrides...), opts)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func runText(t testing.TB, opts Options, text string) *results.Result {
	t.Helper()
	r, err := Run(t.Context(), must(scenarios.Parse("test", []byte(text))), opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func checkNamed(r *results.Result, name results.CheckName) results.Check {
	return r.Summary.Checks[slices.Index(results.CheckNames(), name)]
}

func failures(r *results.Result) (names []results.CheckName) {
	for _, c := range r.Summary.Checks {
		if c.Verdict == results.Fail {
			names = append(names, c.Name)
		}
	}
	return names
}

func wantVerdict(t testing.TB, r *results.Result, want results.Verdict) {
	t.Helper()
	if s := r.Summary; s.Verdict != want {
		t.Errorf("%s, seed %d: %s, want %s: %s", s.Scenario, s.Seed, s.Verdict, want, strings.Join(s.Reasons, "\n"))
	}
}

// shortened keeps the tests quick.
func shortened(name string) []string {
	return map[string][]string{
		"soak": {"duration=10min"}, "team": {"age=2d", "events.2.size=256KiB"}, "beat-storm": {"population.devices=400"},
		"upkeep":       {"age=2d", "duration=100s", "events.0.for=100s", "events.6.at=95s", "files.size=64KiB", "events.1.size=64KiB", "events.3.size=64KiB"},
		"shared-queue": {"events.0.volume=10MiB"}, "life": {"age=1w", "population.devices=80", "commits.history=3"},
	}[name]
}

// small is shortened, with so many devices.
func small(name string, devices int) []string {
	if name == "slots" { // whose population shares the cap with the probe
		return nil
	}
	return append(shortened(name), "population.devices="+strconv.Itoa(devices))
}

func TestReferenceHubPassesEveryScenario(t *testing.T) {
	// The command's tests hold conform to passing, with its whole floods.
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantVerdict(t, runNamed(t, name, Options{Virtual: true}, shortened(name)...), results.Pass)
		})
	}
}

func TestEachBrokenHubIsCaught(t *testing.T) {
	for _, name := range results.CheckNames() {
		ofTheProcess := slices.ContainsFunc(slices.Collect(maps.Values(brokenProcesses)), func(b brokenProcess) bool { return b.check == name })
		if !ofTheProcess && !slices.ContainsFunc(brokenHubs, func(b brokenHub) bool { return b.caught == name }) {
			t.Errorf("no broken hub shows that %s can fail", name)
		}
	}
	for _, hub := range brokenHubs {
		t.Run(hub.name, func(t *testing.T) {
			t.Parallel()
			for _, shards := range shardCounts(hub.name) {
				r := runNamed(t, hub.scenario, Options{Virtual: true, tamper: sharded(shards, 0, narrowed(hub.tamper))})
				wantVerdict(t, r, results.Fail)
				if c := checkNamed(r, hub.caught); c.Verdict != results.Fail || len(c.Witnesses) == 0 {
					t.Errorf("on %d shards, %s is %s (%s); what failed is %v", shards, hub.caught, c.Verdict, c.Detail, failures(r))
				}
			}
		})
	}
}

// What release 0.1.27 breaks, by scenario. The real relay is held to the same table.
var knownFailures = map[string][]results.CheckName{
	"slow-consumers":  nil,
	"crowd-out":       {results.NoDisplacement, results.RefusalKeepsOpen},
	"quiet-downgrade": {results.DowngradeIsTold},
	"": {
		results.DowngradeIsTold, results.NoDisplacement, results.RefusalKeepsOpen, results.HandshakesInOrder, results.CallsNeverStarve,
	},
}

func TestWealdrelayProfileBreaksWhatTheReleaseBreaks(t *testing.T) {
	t.Parallel()
	for name, want := range knownFailures {
		r := runNamed(t, name, Options{Virtual: true, Target: Target{HubProfile: "wealdrelay"}, tamper: narrowed(nil)})
		if got := failures(r); !slices.Equal(got, want) {
			t.Errorf("%s fails %v, want %v", r.Summary.Scenario, got, want)
		}
	}
}

// cellsOf is the table of probes in few words. It leaves out the cells that ended whole, or told among envelopes.
func cellsOf(r *results.Result) (odd []string) {
	for _, c := range r.Summary.Cells {
		if outcome := c.Outcome(); outcome != "whole" && (outcome != "told" || c.Among != "envelopes") {
			odd = append(odd, c.Among+", "+c.Meanwhile+": "+outcome)
		}
	}
	return odd
}

func TestTheTableOfProbesInBothProfiles(t *testing.T) {
	t.Parallel()
	var release []string
	for _, among := range []string{"beats", "envelopes", "media"} {
		cut := "FAIL: disconnected"
		if among == "envelopes" {
			cut = "disconnected"
		} else {
			release = append(release, among+", receive-envelope: FAIL: told")
		}
		for _, cell := range []string{
			"receive-commit: FAIL: untold", "send-oversize-beat: FAIL: disconnected", "send-envelope: " + cut,
			"send-commit: disconnected", "subscribe: disconnected", "reconcile: disconnected", "request-file: disconnected",
		} {
			release = append(release, among+", "+cell)
		}
	}
	for profile, want := range map[string][]string{"reference": nil, "wealdrelay": release} {
		r := runNamed(t, "shared-queue", Options{Virtual: true, Target: Target{HubProfile: profile}, tamper: narrowed(nil)})
		if got := cellsOf(r); len(r.Summary.Cells) != 45 || !slices.Equal(got, want) {
			t.Errorf("of its %d cells, the %s profile has these:\n%s", len(r.Summary.Cells), profile, strings.Join(got, "\n"))
		}
		for _, c := range r.Summary.Cells {
			if (c.Witness != nil) != (c.Verdict == results.Fail) {
				t.Errorf("a cell has a witness only if it failed, and this is %+v", c)
			}
		}
	}
}

func TestInjectedFaultsAreNeverBlamedOnTheRelay(t *testing.T) {
	t.Parallel()
	for seed := range 20 {
		wantVerdict(t, runNamed(t, "flaky-network", Options{Virtual: true}, "seed="+strconv.Itoa(seed), "population.devices=150"), results.Pass)
	}
}

func TestClientsInferTheHubsOwnCounts(t *testing.T) {
	for _, name := range []string{"mixed", "slow-consumers"} {
		var hub *relay.Hub
		spy := func(cfg *virtual.Config) { cfg.Start = func(h *relay.Hub) relay.Rules { hub = h; return h } }
		got := runNamed(t, name, Options{Virtual: true, tamper: spy}, "population.devices=200").Summary.Counters
		if shed, downgrades := got[results.BeatsShed], got[results.Downgrades]; shed != hub.Stats.Shed || downgrades != hub.Stats.Downgrades || shed == 0 || downgrades == 0 {
			t.Errorf("%s: clients infer %d shed and %d downgrades, and the hub counts %d and %d", name, shed, downgrades, hub.Stats.Shed, hub.Stats.Downgrades)
		}
	}
}

func TestAProbeThatNeverFillsItsQueueProvesNothing(t *testing.T) {
	r := runNamed(t, "mixed", Options{Virtual: true}, "population.devices=50", "events.0.volume=1MiB", "events.1.volume=1MiB")
	wantVerdict(t, r, results.Inconclusive)
	for _, name := range []results.CheckName{results.SheddingNoDowngrade, results.DowngradeIsTold} {
		if c := checkNamed(r, name); c.Verdict != results.NotExercised || !strings.Contains(c.Detail, "volume") {
			t.Errorf("%s is %s: %s", name, c.Verdict, c.Detail)
		}
	}
}

func TestAllowedFailureIsShownAndCarried(t *testing.T) {
	const allow = "allow_fail=downgrade-is-told"
	r := runNamed(t, "quiet-downgrade", Options{Virtual: true, Target: Target{HubProfile: "wealdrelay"}}, allow)
	wantVerdict(t, r, results.Pass)
	if c := checkNamed(r, results.DowngradeIsTold); c.Verdict != results.Fail || !c.Allowed {
		t.Errorf("the failure is not shown: %+v", c)
	}
	if c := checkNamed(runNamed(t, "quiet-downgrade", Options{Virtual: true}, allow), results.DowngradeIsTold); !strings.Contains(c.Detail, "allowed to fail, and did not") {
		t.Errorf("nothing says that it has started to pass: %s", c.Detail)
	}
}

func TestThresholds(t *testing.T) {
	for threshold, want := range map[string]results.Verdict{
		"{figure: ack.p99, max: 1s}":           results.Pass,
		"{figure: delivery.p50, max: 10us}":    results.Fail,
		"{figure: envelopes_acked, min: 200}":  results.Pass,
		"{figure: envelopes_acked, min: 5000}": results.Fail,
		"{figure: healthz.p99, max: 1s}":       results.Inconclusive,
	} {
		wantVerdict(t, runNamed(t, "smoke", Options{Virtual: true}, "thresholds="+threshold), want)
	}
}

func TestAbortSparesARelayThatHasStoppedAcknowledging(t *testing.T) {
	mute := onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool { _, send := f.(wire.Send); return !send })
	r := runNamed(t, "smoke", Options{Virtual: true, tamper: mute}, "duration=10min", "thresholds={figure: ack.p99, max: 500ms, abort: yes}")
	wantVerdict(t, r, results.Fail)
	if sent := r.Summary.Counters[results.EnvelopesSent]; !r.Summary.Partial || sent > 100 {
		t.Errorf("partial is %v after %d envelopes", r.Summary.Partial, sent)
	}
}

func TestRostersShowWhatPeopleWouldSee(t *testing.T) {
	calm := runNamed(t, "steady", Options{Virtual: true}, "population.devices=100").Summary.Roster
	if *calm.ShownGone != 0 || calm.Linger.Count != 0 {
		t.Errorf("with no fault: %+v", calm)
	}
	r := runText(t, Options{Virtual: true}, `
duration: 240s
events: [{at: 25s, for: 20s, do: year-ttl, devices: 100%}, {at: 45s, for: 150s, do: sleep, devices: 10%}]`)
	if l := r.Summary.Roster.Linger; l.Count != 10 || *l.P50 < 100e3 || *l.Max > 121e3 {
		t.Errorf("%d sleepers that asked for a year lingered for %v to %v ms, want 10 for just under 120 s", l.Count, *l.P50, *l.Max)
	}
	if e := r.Summary.Events[1]; e.Reconnected == nil || *e.Reconnected > 2 || e.RosterFull == nil || *e.RosterFull > 21 {
		t.Errorf("no recovery within one beat: %+v", e)
	}
}
