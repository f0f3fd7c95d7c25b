package plan

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func layOut(t *testing.T, name string, overrides ...string) (*Plan, error) {
	t.Helper()
	s, err := scenarios.Load(name, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return New(s)
}

func mustLayOut(t *testing.T, name string, overrides ...string) *Plan {
	t.Helper()
	p, err := layOut(t, name, overrides...)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return p
}

func TestEveryBuiltInIsLaidOutTheSameEachTime(t *testing.T) {
	for _, name := range scenarios.Names() {
		p := mustLayOut(t, name)
		if !reflect.DeepEqual(p, mustLayOut(t, name)) {
			t.Errorf("%s has two plans", name)
		}
		parts := slices.Concat(Part(p.Workspaces, 0, 3), Part(p.Workspaces, 1, 3), Part(p.Workspaces, 2, 3))
		if Connections(parts) != Connections(p.Workspaces) {
			t.Errorf("the parts of %s do not add up", name)
		}
	}
}

func TestWorkspaceSizes(t *testing.T) {
	for population, want := range map[string][]int{
		"{devices: 60, workspace_size: 25}":                                          {25, 25, 10},
		"{devices: 2, workspace_size: 25}":                                           {2},
		"{devices: 40, workspaces: [{size: 5, share: 25%}, {size: 20, share: 75%}]}": {5, 5, 20, 10},
	} {
		var sizes []int
		placed := 0
		for i, w := range mustLayOut(t, "smoke", "population="+population).Workspaces {
			if w.Index != i || w.First != placed {
				t.Errorf("%s: workspace %d is %+v", population, i, w)
			}
			sizes, placed = append(sizes, w.Size), placed+w.Size
		}
		if !slices.Equal(sizes, want) {
			t.Errorf("%s: got %v", population, sizes)
		}
	}
	p := mustLayOut(t, "smoke",
		"population={devices: 2000000, workspaces: [{size: 4000, share: 33.33333%}, {size: 3000, share: 66.66661%}]}")
	if n := Connections(p.Workspaces); n != 2_000_000 {
		t.Errorf("shares a hair under 100%% place %d devices", n)
	}
}

func TestChooseIsExact(t *testing.T) {
	for _, c := range []struct {
		devices scenarios.Count
		share   scenarios.Share
		want    int
	}{{2, 0.5, 1}, {100, 0, 0}, {100, 0.07, 7}, {100, 0.001, 1}, {210, 1, 210}, {997, 0.1, 100}, {2000, 0.29, 580}} {
		p := mustLayOut(t, "smoke", "population.devices="+c.devices.String())
		for stream := range 20 {
			choice, places := p.Choose(stream, c.share), map[float64]bool{}
			for device := range int(c.devices) {
				if place, chosen := choice.Place(device); chosen && place > 0 && place < 1 {
					places[place] = true
				}
			}
			if len(places) != c.want {
				t.Fatalf("%+v: stream %d has %d places", c, stream, len(places))
			}
		}
	}
}

func TestPhases(t *testing.T) {
	p := mustLayOut(t, "smoke", "duration=10s",
		"events=[{at: 1s, for: 5s, do: beat-burst, rate: 1/s}, {at: 2s, do: reset}, {at: 0s, for: 10s, do: churn, rate: 1/min}]")
	calm, burst, busy := results.Calm, results.Burst, results.Busy
	for i, want := range []results.Phase{busy, calm, burst, busy, busy, burst, burst, busy, busy, calm, calm, busy} {
		from := time.Duration(i-1) * time.Second
		if first, last := p.Phase(from), p.Phase(from+time.Second-1); first != want || last != want {
			t.Errorf("the second from %s is %s to %s, want %s", from, first, last, want)
		}
	}
	if got := p.TimeIn(burst); got != 3*time.Second {
		t.Errorf("the burst lasts %s clear of other events", got)
	}
}

func TestWhatCannotBeExercisedIsRefused(t *testing.T) {
	for _, c := range []struct{ name, override, want string }{
		{"mixed", "duration=3s", "too short"},
		{"quiet-downgrade", "duration=20s", "too short"},
		{"beat-storm", "duration=1s", "too short"},
		{"smoke", "events=[{do: probe-limits}]", "too short"},
		{"crowd-out", "events.0.volume=1GiB", "lower the volume"},
	} {
		if _, err := layOut(t, c.name, c.override); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: %v", c.name, c.override, err)
		}
	}
}

func TestFloodersStayWithinTheBeatBudget(t *testing.T) {
	for _, w := range mustLayOut(t, "crowd-out").Workspaces {
		if w.Probe != nil && (w.Probe.Stalls[0].Sends == 0 || w.Probe.Stalls[0].Sends > 60*(w.Size-FirstFlooder)) {
			t.Errorf("%d flooders send %d beats", w.Size-FirstFlooder, w.Probe.Stalls[0].Sends)
		}
	}
}

func TestTheTableIsTimedOnlyWhereNoStallStandsAlone(t *testing.T) {
	const table = "{at: 16s, for: 84s, do: probe-queue}"
	for events, want := range map[string]int{
		table: 0,
		table + ", {at: 1s, for: 9s, do: stall-probe, among: beats}":     0,
		table + ", {at: 1s, for: 9s, do: stall-probe, among: envelopes}": 3,
	} {
		untimed := 0
		for _, w := range mustLayOut(t, "shared-queue", "events=["+events+"]").Workspaces {
			if w.Probe != nil && w.Probe.Untimed {
				untimed++
			}
		}
		if untimed != want {
			t.Errorf("%s: %d probes are untimed, want %d", events, untimed, want)
		}
	}
}
