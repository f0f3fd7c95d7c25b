package size

import (
	"strings"
	"testing"
)

func TestAFirstCompactionHasATimeAndALastMonth(t *testing.T) {
	// The root group of team gains 720,000 envelopes of 2 KiB a year, each of which takes 19.4 µs to delete.
	q := usual
	q.Cores = 2 // so that the working day takes nothing from its one core
	a := sized(t, builtIn(t), q, "team")
	if c := a.Compaction; !near(c.Envelopes, 720_000, 0.01) || !near(*c.Seconds, 14, 0.02) || *c.Month != 10 || !strings.Contains(said(a), "before month 10") {
		t.Errorf("%+v\n%s", c, said(a))
	}
	if old := sized(t, builtIn(t), q, "team", "age=24mo"); *old.Compaction.Month != 10 || !strings.Contains(said(old), "would pass the relay's time-out") {
		t.Error(said(old))
	}
	if quiet := sized(t, builtIn(t), usual, "{population: {devices: 4}, writers: {share: 50%, rate: 1/h}}"); quiet.Compaction.Month != nil || strings.Contains(said(quiet), "compaction") {
		t.Error(said(quiet))
	}
}

func TestACompactEventIsABacklogAndRetentionKeepsItsSnapshots(t *testing.T) {
	const text = "{age: 12mo, population: {devices: 4, groups: 2}, writers: {share: 100%, rate: 1/min, size: 2KiB}, events: [{at: 1s, do: compact}]}"
	all, kept := sized(t, builtIn(t), usual, text), sized(t, builtIn(t), usual, text, "retention=7d")
	rows := all.fleet.load.Rows
	if took := *all.Machines[0].Backlogs[0].Seconds; !near(took, rows*19.38e-6, 0.02) {
		t.Errorf("%g rows are deleted in %g s", rows, took)
	}
	// Each 512 envelopes that are gone have left 64 KiB of snapshots.
	if want := (rows - kept.fleet.load.Rows) / 512 * (64 << 10); !near(kept.fleet.snapshots(), want, 0.001) || kept.Database[0] < want || all.fleet.snapshots() != 0 {
		t.Errorf("the snapshots take %g bytes of %g, want %g", kept.fleet.snapshots(), kept.Database[0], want)
	}
}
