package sim

import (
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
)

// backlogs leaves two devices some 400 envelopes to fetch in each of four groups.
const backlogs = `{duration: 30s, population: {devices: 10, groups: 4}, writers: {share: 100%, rate: 8/s, size: 2KiB},
events: [{at: 2s, for: 22s, do: drop, devices: 20%}]}`

func TestBacklogsInManyGroupsAreHeldAgainstNoRelay(t *testing.T) {
	t.Parallel()
	for profile, hangsUp := range map[relay.Profile]bool{relay.Reference{}: false, relay.Wealdrelay{}: true} {
		r := runText(t, Options{Virtual: true, tamper: func(cfg *virtual.Config) { cfg.Hub.Profile, cfg.SocketBuffers = profile, 64<<10 }}, backlogs)
		if n := r.Summary.Counters[results.Reconnects]; r.Summary.Verdict != results.Pass || (n > 2) != hangsUp {
			t.Errorf("%T: %s after %d reconnections: %v", profile, r.Summary.Verdict, n, r.Summary.Reasons)
		}
	}
}

func TestADropOnALongHistoryIsSlowOnTheModelledRelay(t *testing.T) {
	t.Parallel()
	run := func(history, load string) results.Summary {
		return runText(t, Options{Virtual: true, Calibration: "wealdrelay-0.1.27", Cores: 2},
			"{population: {devices: 50, history: "+history+"}, service: {return: 2s}, "+load+"}").Summary
	}
	const drop = "duration: 15s, writers: {share: 20%, rate: 0.5/s, size: 200B}, events: [{at: 5s, for: 2s, do: drop}]"
	young, old := run("0", drop), run("100000", drop)
	flooded := run("100000", "duration: 3s, writers: {share: 100%, rate: 60/s, size: 200B}, thresholds: [{figure: ack.p99, max: 50ms}]")
	if young.Verdict != results.Pass || old.Diagnosis == nil || old.Diagnosis.Cause != results.ByLongHistory {
		t.Errorf("with no history: %s; with a long one: %s, %+v", young.Verdict, old.Verdict, old.Diagnosis)
	}
	if rows := old.Counters[results.ReconRowsUnderLoad]; rows != 50*100_000 {
		t.Errorf("the 50 devices had %d rows read", rows)
	}
	if flooded.Diagnosis == nil || flooded.Diagnosis.Cause == results.ByLongHistory {
		t.Errorf("too many writes on the same history: %+v", flooded.Diagnosis)
	}
}
