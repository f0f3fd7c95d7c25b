package metrics

import "testing"

func TestAGaugeNeverDipsToOneWorkersShare(t *testing.T) {
	online := levels{}
	online.add(0, 10)
	online.add(0, 20)
	for _, step := range []struct {
		second      int
		share, want float64
	}{{1, 10, 30}, {2, 10, 30}, {3, 11, 30}, {1, 20, 30}, {2, 21, 31}, {3, 21, 32}, {4, 0, 32}, {4, 5, 5}} {
		online.add(step.second, step.share)
		if got := online.whole(); got != step.want {
			t.Errorf("%v after %+v", got, step)
		}
	}
	for second := 5; second < 100; second++ {
		online.add(second, 7)
	}
	if online.whole() != 7 || len(online) > remembered {
		t.Errorf("with one worker gone for good, it is %v and %d seconds are kept", online.whole(), len(online))
	}
}
