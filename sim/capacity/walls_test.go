package capacity

import (
	"math"
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/machine"
)

func near(got int, want, share float64) bool { return math.Abs(float64(got)/want-1) <= share }

func TestEachWallComesWhereItsLimitIsAndNoMachineMovesIt(t *testing.T) {
	for name, c := range map[results.Bottleneck]struct {
		scenario string
		devices  float64
	}{
		byWorkspaceSize: {quietCompany, 4094},
		byProxyPorts:    {"{age: 0s, population: {devices: 2000}, writers: {share: 0%}}", proxyPorts},
		// n² deliveries every 2 s, each of which holds the lock for its share of 10 µs.
		results.ByFanOutLock:   {"{age: 0s, population: {devices: 1000, one_workspace: yes}, beats: {every: 2s}, writers: {share: 0%}}", math.Sqrt(2 / (1e-5 * machine.LockedShare))},
		results.ByWorkspaceRow: {"{age: 0s, population: {devices: 100, channels: [{count: 300, size: 2}]}, writers: {share: 100%, rate: 1/s}}", 500},
	} {
		s, err := scenarios.Parse("test", []byte(c.scenario))
		if err != nil {
			t.Fatal(err)
		}
		a, said := sized(t, roundCosts(), c.scenario, Question{Grow: 1.2 * c.devices / float64(s.Population.Devices), Cores: 10_000})
		if w := a.firstWall(a.grown); w == nil || w.Name != name || !near(w.Devices, c.devices, 0.03) || *a.holds != *w || !a.now.Held {
			t.Errorf("want %s at %.0f:\n%s", name, c.devices, said)
		}
		if !strings.Contains(said, "No machine holds them once they have grown") {
			t.Error(said)
		}
	}
}

func TestNoWallLiesBelowAFleetThatIsHeld(t *testing.T) {
	s, err := scenarios.Load("company", "population.devices=600")
	if err != nil {
		t.Fatal(err)
	}
	at := (&sizer{costs: builtIn(t).Costs, headroom: 0.3}).outline(aged(s, defaultAge))
	first := at.walls()[0]
	if past := at.outline(withDevices(*at.scenario, first.Devices*21/20)); !past.pastCeiling() && past.holdsOn(past.machine(past.ample())) {
		t.Errorf("%d devices are held, past %+v", past.devices, first)
	}
}

func TestThePoolIsAWallInAReconnect(t *testing.T) {
	from := roundCosts()
	from.Costs.Relay.ReconRow = 1e-5 // a second for each device, of which 64 fit at once and the rest wait for 5 s at most
	a, said := sized(t, from, "{population: {devices: 1000, one_workspace: yes, history: 100000}, writers: {rate: 1/h}, events: [{at: 5s, for: 2s, do: drop}]}", Question{})
	if w := a.firstWall(a.now); w == nil || w.Name != results.ByDatabasePool || w.Devices > 6*mostPool || !strings.HasPrefix(said, "No machine holds this") {
		t.Fatal(said)
	}
	if len(a.savings) == 0 || !strings.Contains(said, "What would hold it") {
		t.Error(said)
	}
}

func TestCoresAndMemoryAreLimitsOfAMachineAndNeverWalls(t *testing.T) {
	for name, c := range map[results.Bottleneck]struct {
		question Question
		devices  float64
	}{
		results.ByRelayCPU: {Question{Grow: 1.5, Cores: 6}, 2446},          // n² / 20 × 20 µs, and the beats
		results.ByMemory:   {Question{Grow: 1.5, Memory: 768 << 20}, 2801}, // 142 kB each and a fifth more, beside the system
	} {
		a, said := sized(t, roundCosts(), quietCompany, c.question)
		if a.holds.Name != name || !near(a.holds.Devices, c.devices, 0.02) || !a.grown.Held || slices.ContainsFunc(a.walls, func(w wall) bool { return w.Name == name }) {
			t.Errorf("want %s at %.0f:\n%s", name, c.devices, said)
		}
	}
}

func TestAMachineLastsUntilTheMonthThatIsNamedAndRetentionPutsThatOff(t *testing.T) {
	const team = "{population: {devices: 120, one_workspace: yes}, writers: {rate: 2/h}, service: {return: 10s}, events: [{at: 5s, for: 2s, do: drop}]}"
	a, said := sized(t, builtIn(t), team, Question{Cores: 1})
	l := a.lasts
	if l.Month == nil || *l.Month < 2 || l.Retention == 0 || !strings.Contains(l.Why, "rows for each device") {
		t.Fatal(said)
	}
	at := func(months int, retention scenarios.Duration) bool {
		s := aged(*a.now.scenario, scenarios.Duration(months)*scenarios.Month)
		s.Retention = retention
		return a.now.sheet(s).Cores == 1
	}
	if !at(*l.Month-1, 0) || at(*l.Month, 0) || !at(mostMonths, l.Retention) || at(mostMonths, l.Retention*5/4) {
		t.Error(said)
	}
}

func TestWhatIsNotPublishedIsSizedBothWays(t *testing.T) {
	a, said := sized(t, roundCosts(), "{age: 0s, population: {devices: 500, channels: [{open: yes}]}, beats: {in: root}, writers: {share: 0%}}", Question{})
	// Beats go to two groups that hold everyone, and then to eleven.
	if len(a.readings) != 2 || math.Abs(1-a.readings[0].Share-2) > 0.05 || math.Abs(1-a.readings[1].Share-11) > 0.2 {
		t.Errorf("%+v\n%s", a.readings, said)
	}
}

func TestSizeAndVirtualTimeAgree(t *testing.T) {
	for _, text := range []string{
		"{age: 0s, duration: 20s, population: {devices: 300, one_workspace: yes}, service: {ack: 1s, delivery: 1s}}",
		"{duration: 30s, population: {devices: 50, one_workspace: yes, history: 20000}, service: {ack: 1s, delivery: 1s, return: 5s}, writers: {rate: 1/s}," +
			" events: [{at: 5s, for: 2s, do: drop}]}",
	} {
		a, _ := sized(t, builtIn(t), text, Question{Cores: 1})
		for times, want := range map[float64]results.Verdict{0.9: results.Pass, 1.1: results.Fail} {
			s := withDevices(*a.now.scenario, int(times*float64(a.holds.Devices)))
			r, err := sim.Run(t.Context(), s, sim.Options{Virtual: true, Calibration: "wealdrelay-0.1.27", Cores: 1})
			if err != nil {
				t.Fatal(err)
			}
			if r.Summary.Verdict != want {
				t.Errorf("%s holds %d devices, and %d give %s: %v", text, a.holds.Devices, s.Population.Devices, r.Summary.Verdict, r.Summary.Reasons)
			}
		}
	}
}
