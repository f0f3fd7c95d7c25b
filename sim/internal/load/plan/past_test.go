package plan

import (
	"math"
	"strings"
	"testing"
	"time"

	"wealdsim/scenarios"
)

func layOutAged(t *testing.T, text string) (*Plan, error) {
	t.Helper()
	s, err := scenarios.Parse("aged", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return New(s)
}

func TestWhatAnAgeLeaves(t *testing.T) {
	// Four weeks have 200 hours online, on 20 days.
	const text = "age: 28d\npopulation: {devices: 10, groups: 2, history: 7}\nwriters: {share: 50%, rate: 2/h}\n" +
		"attestations: {}\nfiles: {rate: 1/h}\ncommits: {rate: 1/h, history: 3}\n"
	for retention, weeks := range map[string]int{"": 4, "retention: 7d": 1, "retention: 12mo": 4} {
		p, err := layOutAged(t, text+retention)
		if err != nil {
			t.Fatal(err)
		}
		pasts, ordinary, attestations := p.Pasts(p.Workspaces[0]), 7+weeks*(250+250), weeks*10*5*41
		root, other := pasts[0], pasts[1]
		if other.Envelopes() != ordinary || other.Last != 2007 || other.Attestations() != 0 || other.Commits != 203 {
			t.Errorf("%q: the second group holds %+v", retention, other)
		}
		if root.Envelopes() != ordinary+attestations || root.Last != 2007+8200 || math.Abs(float64(root.Attestations()-attestations)) > 1 {
			t.Errorf("%q: the root holds %+v, with %d attestations", retention, root, root.Attestations())
		}
		bytes := root.Commits * root.CommitSize
		for seq := root.First(); seq <= root.Last; seq++ {
			bytes += root.SizeOf(seq)
		}
		if root.Bytes() != int64(bytes) {
			t.Errorf("%q: the root's rows have %d bytes, and it says %d", retention, bytes, root.Bytes())
		}
		const day = 24 * time.Hour
		if seq := root.Since(day); root.Ago(seq) >= day || root.Ago(seq-1) < day || root.Since(99*day) != root.First() {
			t.Errorf("%q: the last day begins at %d", retention, seq)
		}
	}
}

func TestAnAgePastTheLimitsIsRefused(t *testing.T) {
	for text, says := range map[string]string{
		"age: 12mo": "the limit is 20,000,000",
		"{age: 12mo, writers: {share: 0%}, commits: {}}":                                      "100,000 commits",
		"{age: 6mo, writers: {share: 0%}, commits: {}, population: {devices: 4, groups: 20}}": "1.0 GiB",
	} {
		if _, err := layOutAged(t, text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAHistoryLimitKeepsTheNewestOfEachGroup(t *testing.T) {
	p, err := layOutAged(t, "{age: 28d, population: {devices: 10, history_limit: 500, channels: [{open: yes, rate: 1/h}]}, writers: {share: 50%, rate: 2/h}}")
	if err != nil {
		t.Fatal(err)
	}
	pasts := p.Pasts(p.Workspaces[0])
	if root, channel := pasts[0], pasts[1]; root.Envelopes() != 500 || root.Last != 2000 || root.Span != 7*24*time.Hour || channel.Envelopes() != 200 {
		t.Errorf("%+v", pasts)
	}
}
