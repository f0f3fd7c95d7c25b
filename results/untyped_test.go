package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestTheReasonsOfFormat1GetTheirKinds(t *testing.T) {
	r, err := Open("../cmd/wealdsim/testdata/format1/run")
	if err != nil {
		t.Fatal(err)
	}
	s := r.Summary
	want := []Reason{{Kind: CheckFailed, Check: NoDisplacement, Text: s.Reasons[0]}, {Kind: CheckFailed, Check: RefusalKeepsOpen, Text: s.Reasons[1]}}
	if !reflect.DeepEqual(s.Why, want) {
		t.Errorf("got %+v", s.Why)
	}
}

// The words are those of commit 5a5766a, the last that stored no kinds.
func TestReasonsStoredAsWordsGetTheirKindsWhenOpened(t *testing.T) {
	const timely, late = ServiceIsTimely, "service-is-timely could not be decided: 2 of 100 acks were late"
	want := []Reason{
		{CheckFailed, NoSilentLoss, "", "no-silent-loss failed: the relay said that it was interrupted.", ""},
		{ThresholdFailed, "", "ack.p50", "ack.p50 must be at most 1s, and was 2.00 s.", ""},
		{OwnLag, "", "ack.p99", "ack.p99 must be at most 1s, and was 2.00 s, which the generator's own lag could explain.", ""},
		{TooFewSamples, "", "ack.p99", "ack.p99 must be at most 1s, and was 1.00 ms on too few samples: it has 1 of the 100 that it needs, so 99 more are needed.", ""},
		{NotMeasured, "", "relay_cpu", "relay_cpu must be at most 1s, and was not measured, as this virtual run has no such cost.", ""},
		{OwnLag, timely, "", late + ", but the generator's own lag could explain it; give it a quieter machine.", ""},
		{OwnLag, timely, "", late + ", but the generator was behind; give it a quieter machine.", ""},
		{BusyHost, timely, "", late + ", but other work was crowding this machine; give it a quieter machine.", ""},
		{CheckUndecided, timely, "", late + ".", ""},
		{CheckNotExercised, LimitsHold, "", "limits-hold is required and was not exercised: no probe ran.", ""},
		{GeneratorBehind, "", "", "The generator fell behind its schedule, by 300 ms at p99. That is not the relay's doing: give it more CPU, or a lighter load.", ""},
		{Interrupted, "", "", "The run was interrupted.", ""},
		{Interrupted, "", "", "With a history: The run was interrupted.", ""},
		{Interrupted, "", "", "The run could not be made: interrupted before the devices had connected.", ""},
		{Interrupted, "", "", "The run did not reach its end: this is what had been measured when the generator last saved.", ""},
		{WorkerLost, "", "", "The load was stopped early: a part of the generator had fallen silent.", ""},
		{WorkerLost, "", "", "The load was stopped early: frames that waited for news from another worker had filled 64 MiB.", ""},
		{TooFewDescriptors, "", "", "The run could not be made: this run needs 900 file descriptors, and a process may have 64; raise the limit with `ulimit -n 900`.", ""},
		{OwnFailure, "", "", "Not the relay's doing: the generator ran out of a resource: source ports.", ""},
		{OwnFailure, "", "", "The run could not be made: initdb ended with exit status 1.", ""},
		{NotMade, "", "", "The run could not be made: the relay ended with exit status 1.", ""},
		{StoppedByThreshold, "", "", "The load was stopped early, because ack.p50 passed a threshold that aborts the run.", ""},
		{ProcessEnded, "", "", "The run was cut short: the relay ended with signal: killed.", ""},
		{FaultFailed, "", "", "The run was cut short, because a fault could not be injected or mended: the relay ended with exit status 1.", ""},
		{LoadWithheld, "", "", "Only 0.7% of the load was offered: 7 of the 1,000 envelopes that were due were sent.", ""},
		{Unserved, "", "", "Envelopes that the relay never acknowledged: 9.", ""},
		{UnreadableFrame, "", "", "The relay sent a frame that could not be read: it is empty.", ""},
		{Untested, "", "", "Only 1 of the 2 shards were given.", ""},
	}
	dir, r := stored(t, true)
	r.Summary.SetReasons(want...)
	r.Summary.Why, r.Summary.Thresholds = nil, []Threshold{
		{Figure: "ack.p50", Limit: "at most 1s", Verdict: Fail}, {Figure: "ack.p99", Limit: "at most 1s"}, {Figure: "relay_cpu", Limit: "at most 1s"},
	}
	doubts, _ := json.Marshal(map[string][]string{"doubts": r.Summary.Reasons})
	if err := WriteJSON(filepath.Join(dir, summaryFile), r.Summary); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, measurementsFile), doubts, 0o644); err != nil {
		t.Fatal(err)
	}
	got, err := Open(dir)
	if err != nil || len(got.Summary.Why) != len(want) || !reflect.DeepEqual(got.Measurements.Doubts, got.Summary.Why) {
		t.Fatalf("%+v: %v", got, err)
	}
	for i, reason := range got.Summary.Why {
		if reason != want[i] {
			t.Errorf("got %+v, want %+v", reason, want[i])
		}
	}
}
