package check

import (
	"runtime"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryStaysFlatOverTenTimesTheMessages(t *testing.T) {
	// retained is what the workspace, its checks and their evidence hold at the end of the load.
	retained := func(rounds int) int64 {
		before := liveBytes()
		h := newHistory(nil)
		for range rounds {
			h.flows(20, 100*ms)
			h.reaches(20)
			h.beats(ann, cat)
			missed := h.writes(ann, uint64(len(h.stored)+1), cat)
			h.told(bob)
			h.fetches(bob, missed)
			h.ticks()
			h.Tally.Samples(0)
		}
		with := liveBytes() - before
		h.audits(h.stored)
		h.ends(policy.Patience)
		if c := Judge(results.NoSilentLoss, h.measurements()); c.Verdict != pass {
			t.Errorf("got %s: %s", c.Verdict, c.Detail)
		}
		h.Workspace = nil
		relays := liveBytes() - before
		runtime.KeepAlive(h)
		return with - relays
	}
	// The allowance is about four bytes for each further message. The log keeps one fingerprint for each chunk.
	short, long := retained(40), retained(400)
	if long > short+64<<10 {
		t.Errorf("%d bytes after a short run, and %d after one ten times as long", short, long)
	}
}
