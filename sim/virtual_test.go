package sim

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func TestScenarioAndSeedFixTheHistory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, name := range scenarios.Names() {
		digest := func(procs int, seed string) string {
			runtime.GOMAXPROCS(procs)
			return runNamed(t, name, Options{Virtual: true, tamper: narrowed(nil)}, append(small(name, 100), "seed="+seed)...).Summary.Digest
		}
		if first, again := digest(1, "1"), digest(4, "1"); first != again || first == "" || (name == "smoke" && first == digest(4, "2")) {
			t.Errorf("%s: digests %q and %q, or another seed gives the same", name, first, again)
		}
	}
}

func TestHeapStaysFlatOverTenTimesTheMessages(t *testing.T) {
	var heap []uint64
	measure := func(cfg *virtual.Config) {
		// The series is left out, as it has a bound of its own.
		cfg.Emit = func(s results.Sample) {
			if s.Gauges != nil && (s.Second == 700 || s.Second == 7000) {
				var m runtime.MemStats
				// What a sync.Pool holds outlives one collection, and is not the run's to keep.
				runtime.GC()
				runtime.GC()
				runtime.ReadMemStats(&m)
				heap = append(heap, m.HeapAlloc)
			}
		}
	}
	r := runNamed(t, "soak", Options{Virtual: true, tamper: measure}, "duration=2h", "population.devices=100")
	wantVerdict(t, r, results.Pass)
	// Keeping one byte for each beat delivered would show, or the hash and seq of each envelope.
	if grown := int64(heap[1]) - int64(heap[0]); grown > r.Summary.Counters[results.BeatsDelivered]/2 {
		t.Errorf("the heap grew from %d to %d bytes", heap[0], heap[1])
	}
}

func TestCalibratedRelayQueuesUnderOverload(t *testing.T) {
	t.Parallel()
	run := func(devices string, cores int) results.Summary {
		opts := Options{Virtual: true, Calibration: "wealdrelay-0.1.27", Cores: cores}
		return runNamed(t, "steady", opts, "population.devices="+devices, "duration=10s").Summary
	}
	light, heavy, wide := run("1000", 0), run("20000", 0), run("20000", 8)
	p99 := func(s results.Summary) float64 { return *s.Latency[results.Ack].P99 }
	if p99(light) > 50 || p99(heavy) < 1000 || p99(wide) > 50 {
		t.Errorf("ack p99 is %.0f ms when light, %.0f when overloaded and %.0f with eight cores", p99(light), p99(heavy), p99(wide))
	}
	if light.Extrapolated || !heavy.Extrapolated || !wide.Extrapolated || !light.Modelled() {
		t.Errorf("extrapolated: %v, %v, %v", light.Extrapolated, heavy.Extrapolated, wide.Extrapolated)
	}
}

func TestExploringTheReferenceHubFindsNothing(t *testing.T) {
	t.Parallel()
	found := must(Explore(t.Context(), 1, 150, Options{}))
	if found.Seeds != 150 || found.Failed > 0 || len(found.Inconclusive) > 0 {
		t.Errorf("%+v", found)
	}
}

func TestExploreGivesTheReasonAndTheScenarioOfAnInconclusiveSeed(t *testing.T) {
	garbled := onBeat(func(_ *tampered, c *relay.Conn, _ wire.Live) bool { c.ReplyWith([]byte("garbled")); return true })
	opts := Options{Virtual: true, tamper: narrowed(garbled)}
	found := must(Explore(t.Context(), 1, 4, opts, results.CheckNames()...))
	if len(found.Doubts) == 0 || found.Doubts[0].Seed != found.Inconclusive[0] {
		t.Fatalf("%+v", found)
	}
	doubt := found.Doubts[0]
	if again := runText(t, opts, string(doubt.Scenario.YAML())); !strings.Contains(doubt.Reason, again.Summary.Reasons[0]) {
		t.Errorf("the reason was %q, and its scenario gives %q", doubt.Reason, again.Summary.Reasons)
	}
}

// allBut are the checks to let pass, so that only the failures of one are shrunk.
func allBut(name results.CheckName) []results.CheckName {
	return slices.DeleteFunc(results.CheckNames(), func(c results.CheckName) bool { return c == name })
}

func TestExploreFindsAndShrinksADisplacedEnvelope(t *testing.T) {
	t.Parallel()
	opts := Options{Virtual: true, Target: Target{HubProfile: "wealdrelay"}}
	for _, f := range must(Explore(t.Context(), 1, 60, opts, allBut(results.NoDisplacement)...)).Findings {
		if !strings.Contains(f.Witness.What, "beats took the place") {
			continue
		}
		again := runText(t, opts, string(f.Scenario.YAML()))
		if f.Scenario.Population.Devices > 30 || len(f.Scenario.Events) > 3 || !slices.Contains(failures(again), results.NoDisplacement) {
			t.Errorf("this fails %v:\n%s", failures(again), f.Scenario.YAML())
		}
		return
	}
	t.Error("it was not found")
}

func TestExploreFindsBrokenHubs(t *testing.T) {
	t.Parallel()
	const enough = 12
	var found []string
	for _, hub := range brokenHubs {
		if len(found) == enough {
			return
		}
		for first := uint64(1); first < 8; first += 2 {
			if must(Explore(t.Context(), first, 2, Options{tamper: narrowed(hub.tamper)}, allBut(hub.caught)...)).Failed > 0 {
				found = append(found, hub.name)
				break
			}
		}
	}
	t.Errorf("found only %q", found)
}
