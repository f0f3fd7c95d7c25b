package cluster

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"wealdsim/sim/internal/engine/feed"
)

// pass carries one bridge's batch to another. The times are those of the two clocks.
func pass(t *testing.T, from, to *bridge, number int, sent, came time.Duration) (facts []feed.Fact) {
	t.Helper()
	b := from.batches()[0]
	b.Number, b.At = number, sent
	encoded, err := cbor.Marshal(b)
	if err != nil {
		t.Fatal(err)
	}
	to.hear(encoded, came, func(taken []feed.Fact) { facts = taken })
	return facts
}

func TestAFactIsPlacedWithinItsBoundsHoweverFarApartTheClocksAre(t *testing.T) {
	for _, apart := range []time.Duration{0, 72 * time.Hour, -72 * time.Hour} {
		ours, theirs, dice := newBridge(0, 2), newBridge(1, 2), rand.New(rand.NewPCG(1, 2))
		transit := func() time.Duration {
			return time.Millisecond + time.Duration(dice.ExpFloat64()*float64(10*time.Millisecond))
		}
		theirClock := func(now time.Duration) time.Duration { return now + apart + (now-100*time.Hour)/2000 } // and it runs fast
		for i := 1; i <= 1000; i++ {
			now := 100*time.Hour + time.Duration(i)*stampEvery
			pass(t, ours, theirs, i, now, theirClock(now+transit()))
			theirs.tell(feed.Fact{When: feed.At(theirClock(now))})
			when := pass(t, theirs, ours, i, theirClock(now), now+transit())[0].When
			if !when.Afar || when.Earliest > now || when.Latest < now || (i > 40 && when.Latest-when.Earliest > 20*time.Millisecond) {
				t.Fatalf("%s apart, a fact at %s is placed at %+v", apart, now, when)
			}
		}
	}
}

func TestNothingIsTakenOnceABatchHasBeenLost(t *testing.T) {
	ours, theirs := newBridge(0, 2), newBridge(1, 2)
	for _, c := range []struct{ number, taken int }{{7, 1}, {8, 1}, {10, 0}, {11, 0}} {
		theirs.tell(feed.Fact{})
		if got := len(pass(t, theirs, ours, c.number, 0, 0)); got != c.taken || (ours.failure() == nil) != (c.taken == 1) {
			t.Errorf("of batch %d, %d facts were taken, with the failure %v", c.number, got, ours.failure())
		}
	}
}
