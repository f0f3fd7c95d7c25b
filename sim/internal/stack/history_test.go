package stack

import (
	"strings"
	"testing"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

func TestAHistoryThatWouldNotFitOnTheDiskIsRefused(t *testing.T) {
	s, err := scenarios.Parse("aged", []byte("{population: {devices: 4, groups: 10, history: 100000}, writers: {size: 2KiB}}"))
	if err != nil {
		t.Fatal(err)
	}
	p := plan.Population(s)
	g := guests{plan: p, workspaces: p.Workspaces}
	if err := g.checkRoom(3 << 30); err == nil || !strings.Contains(err.Error(), "3.0 GiB free") {
		t.Errorf("a million envelopes of 2 KiB, with 3 GiB free: %v", err)
	}
	if err := g.checkRoom(6 << 30); err != nil {
		t.Error(err)
	}
}
