package explore

import (
	"testing"

	"wealdsim/scenarios"
)

func TestShrinkingDropsTheTrafficThatAFailureDoesNotNeed(t *testing.T) {
	s, err := scenarios.Load("smoke")
	if err != nil {
		t.Fatal(err)
	}
	s.Commits, s.Cursors = &scenarios.Commits{Rate: 1, Size: 64, History: 300}, &scenarios.Cursors{Share: 0.1, Rate: 1}
	small := shrink(s, func(c scenarios.Scenario) bool { return c.CommitHistory() >= 30 })
	if small.Cursors != nil || small.CommitHistory() != 37 || s.CommitHistory() != 300 {
		t.Errorf("a history of %d became:\n%s", s.CommitHistory(), small.YAML())
	}
}
