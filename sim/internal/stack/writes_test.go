package stack

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

func TestWhatARunWritesIsCountedWhereItLands(t *testing.T) {
	const (
		mib     = 1 << 20
		history = "{population: {devices: 4, groups: 10, history: 100000}, writers: {size: 2KiB}}"
		file    = "{population: {devices: 4}, events: [{at: 1s, do: file-burst, count: 1, size: 150MiB}]}"
		load    = "{duration: 1000s, population: {devices: 10}, writers: {share: 100%, rate: 1/s, size: 64KiB}}"
		flood   = "{population: {devices: 4}, events: [{at: 1s, for: 20s, do: stall-probe, among: envelopes, volume: 60MiB}]}"
	)
	running := []string{"ws://127.0.0.1"}
	hub, started, named := Spec{}, Spec{RelayBin: "relay"}, Spec{RelayBin: "relay", DatabaseURL: "postgres://"}
	target, byKey := Spec{URLs: running, DatabaseURL: "postgres://"}, Spec{URLs: running, KeyFile: "key"}
	for i, c := range []struct {
		scenario string
		spec     Spec
		mib      Writes
	}{
		{history, hub, Writes{}},
		{history, started, Writes{Here: 5280}},
		{history, named, Writes{Elsewhere: 5200}},
		{history, target, Writes{Elsewhere: 5200}},
		{history, byKey, Writes{History: 5200}},
		{file, hub, Writes{Here: 150}},
		{file, started, Writes{Here: 380}},
		{file, named, Writes{Here: 300}},
		{file, byKey, Writes{Elsewhere: 300}},
		{load, hub, Writes{Here: 713}},
		{load, byKey, Writes{Elsewhere: 1425}},
		{flood, target, Writes{Elsewhere: 142}},
	} {
		s, err := scenarios.Parse("writes", []byte(c.scenario))
		must(t, err)
		p, err := plan.New(s)
		must(t, err)
		got := c.spec.Writes(p, p.Workspaces)
		if max(math.Abs(got.Here/mib-c.mib.Here), math.Abs(got.Elsewhere/mib-c.mib.Elsewhere), math.Abs(got.History/mib-c.mib.History)) > 5 {
			t.Errorf("case %d writes %.0f MiB, want %.0f", i, Writes{got.Here / mib, got.Elsewhere / mib, got.History / mib}, c.mib)
		}
	}
}

func TestRunsShareAnAllowance(t *testing.T) {
	s := Spec{MayWrite: &Allowance{Most: 1 << 30}}
	must(t, s.Reserve(Writes{Elsewhere: 1 << 30, History: 5 << 30}))
	err := s.Reserve(Writes{Elsewhere: 1 << 29, History: 1 << 30})
	if said := fmt.Sprint(err); !errors.Is(err, ErrUsage) || !strings.Contains(said, "about 1.5 GiB") || !strings.HasSuffix(said, "--may-write 3GiB") {
		t.Error(err)
	}
	must(t, Spec{}.Reserve(Writes{Elsewhere: DefaultMayWrite}))
	if err := (Spec{}).Reserve(Writes{Elsewhere: DefaultMayWrite + 1}); !errors.Is(err, ErrUsage) {
		t.Errorf("a byte over the default: %v", err)
	}
}

func TestARunWithNoRoomInTheTemporaryFolderIsRefused(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	must(t, Spec{}.Reserve(Writes{Here: 1}))
	if err := (Spec{}).Reserve(Writes{Here: 1 << 60}); !errors.Is(err, ErrUsage) || !strings.Contains(err.Error(), "TMPDIR") {
		t.Error(err)
	}
}
