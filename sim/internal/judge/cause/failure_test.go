package cause

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"wealdsim/results"
)

func TestEveryCauseCrossesTheWire(t *testing.T) {
	for _, c := range All {
		h := History{Failed: map[results.Counter]int64{c.Counter: 3}, Admitted: true}
		attempt := Mark(results.TooFewDescriptors, fmt.Errorf("dialling: %w", c))
		for _, sent := range []error{attempt, &Stuck{Last: attempt, History: h}} {
			var f Failure
			wire, err := json.Marshal(Pack(sent))
			if err := errors.Join(err, json.Unmarshal(wire, &f)); err != nil {
				t.Fatal(err)
			}
			if got := f.Unpack(h); got.Error() != sent.Error() || Of(got) != Of(sent) || KindOf(got, "") != results.TooFewDescriptors {
				t.Errorf("%q (%s) arrives as %q (%s)", sent, Of(sent).Counter, got, Of(got).Counter)
			}
		}
	}
}

func TestADenialIsJudgedByTheHistoryOfAllWorkers(t *testing.T) {
	f := Pack(&Stuck{Last: Denied})
	if alone, withOthers := Of(f.Unpack(History{})), Of(f.Unpack(History{Admitted: true})); alone != Denied || withOthers != Database {
		t.Errorf("%s alone, and %s once another worker's device is in", alone.Counter, withOthers.Counter)
	}
}
