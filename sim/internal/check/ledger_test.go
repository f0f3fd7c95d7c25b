package check

import (
	"slices"
	"testing"

	"wealdsim/results"
)

// retained counts the records that the ledger and its evidence hold.
func (h *history) retained() int {
	n := len(h.Ledger.beats) + len(h.envelopes)
	for _, g := range h.logs {
		n += len(g.recent) + len(g.chunks)
	}
	for _, m := range h.members {
		n += len(m.unsettled)
		for _, s := range m.subs {
			if n += len(s.owed); s.trouble != nil {
				n += len(s.holes) + len(s.unmatched)
			}
		}
	}
	for _, e := range h.measurements().Evidence {
		n += len(e.Witnesses) + len(e.Notes) + len(e.Doubts)
	}
	return n
}

func TestMemoryStaysFlatOverTenTimesTheMessages(t *testing.T) {
	peak := func(rounds int) (most int) {
		h := newHistory()
		for range rounds {
			h.flows(20, 100*ms)
			h.reaches(20)
			h.beats(h.ann, h.cat)
			missed := h.writes(h.ann, uint64(len(h.stored)+1), h.cat)
			h.told(h.bob)
			h.fetches(h.bob, missed)
			h.Sweep()
			most = max(most, h.retained())
		}
		h.audits(h.stored)
		h.Close(h.clock.Now)
		if c := Judge(results.NoSilentLoss, h.measurements()); c.Verdict != pass {
			t.Errorf("got %s: %s", c.Verdict, c.Detail)
		}
		return most
	}
	// The log keeps one fingerprint for each chunk, up to the relay's window.
	if short, long := peak(40), peak(400); long > short+short/4 {
		t.Errorf("%d records at most in a short run, and %d in one ten times as long", short, long)
	}
}

func TestMemberSetSpansWords(t *testing.T) {
	var s memberSet
	want := []int{0, 63, 64, 200}
	for _, i := range want {
		s.add(i)
	}
	if got := slices.Collect(s.all); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if !s.remove(64) || s.remove(64) || s.has(64) || s.has(4000) || s.size != 3 {
		t.Errorf("after removing 64: %+v", s)
	}
}
