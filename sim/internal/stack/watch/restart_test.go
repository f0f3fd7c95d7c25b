package watch

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/stack"
)

func TestOnlyAnExpectedRestartThatEndsIsNoGap(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		downFrom, downUntil, end time.Duration
		gap                      bool
	}{
		"within the window":      {5 * s, 7 * s, 13 * s, false},
		"before it":              {2 * s, 7 * s, 13 * s, true},
		"back only after it":     {5 * s, 11 * s, 13 * s, true},
		"down when the run ends": {5 * s, 99 * s, 7 * s, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			source := script{time.Now(), c.downFrom, c.downUntil}
			w := New(fake{relay: source.meter("--watch-relay"), polls: []stack.Poll{source.poll("--readyz", "", 0)}}, func(results.Sample) {})
			w.Start(func() time.Duration { return time.Since(source.epoch) })
			w.Begin(s, 10*s)
			w.ExpectRestart(4*s, 8*s)
			time.Sleep(c.end + s/2)
			w.Stop()
			f := w.Findings()
			doubts := fmt.Sprint(f.Measurements.Doubts)
			if (f.Relay == nil) != c.gap || strings.Contains(doubts, "--watch-relay") != c.gap || strings.Contains(doubts, "--readyz") != c.gap {
				t.Errorf("%s: relay %+v, doubts %q", name, f.Relay, doubts)
			}
		})
	}
}
