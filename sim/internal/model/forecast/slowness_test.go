package forecast

import "testing"

func TestAReadingThatLostItsCoreDoesNotCount(t *testing.T) {
	if got := undisturbed([]float64{1, 400, 2, 1.5}); got != 1.5 {
		t.Errorf("the slowness is %v, want 1.5", got)
	}
	if got := WatchSlowness()(); !(got > 0) {
		t.Errorf("a watch that is stopped at once gives %v", got)
	}
}
