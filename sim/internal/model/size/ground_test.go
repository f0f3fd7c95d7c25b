package size

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// busyWorkspace takes a machine, the envelopes a second from each of its 30 devices, and the groups that they share them among.
const busyWorkspace = `{age: 0s, duration: 6s, drain: 1s, machine: {%s}, population: {devices: 30, one_workspace: yes, groups: %d}, writers: {share: 100%%, rate: %.1f/s}}`

// checkMostWrites offers a workspace half as much again as it should be able to write, and holds what it then writes to the size's figure.
func checkMostWrites(t *testing.T, opts sim.Options) {
	for _, c := range []struct {
		machine string
		groups  int
	}{
		{"flush: 2ms", 1}, {"flush: 8ms", 1}, {"flush: 25ms", 1}, {"database_rtt: 1.2ms", 1}, {"database_rtt: 2.5ms", 1}, {"database_rtt: 6ms", 1},
		{"flush: 3ms, database_rtt: 0.7ms", 1}, {"flush: 5ms, database_rtt: 2ms", 4}, {"database_rtt: 3ms", 8},
	} {
		most := sized(t, builtIn(t), usual, fmt.Sprintf(busyWorkspace, c.machine, c.groups, 1.0)).Ground.MostWrites
		a := sized(t, builtIn(t), usual, fmt.Sprintf(busyWorkspace, c.machine, c.groups, 1.5*most/30))
		run, err := sim.Run(t.Context(), a.written, opts)
		if err != nil {
			t.Fatal(err)
		}
		var each []float64
		for _, p := range run.Series.Points {
			if p.Second >= 2 && p.Second < 6 {
				each = append(each, float64(p.Counts[results.EnvelopesAcked]))
			}
		}
		slices.Sort(each)
		wrote := each[len(each)/2]
		if t.Logf("| %s | %d | %.0f | %.0f | %+.0f%% |", c.machine, c.groups, most, wrote, 100*(most/wrote-1)); !near(most, wrote, 0.2) || a.fleet.of(a.written).passes(8) {
			t.Errorf("%v: the size says %.0f a second, and it wrote %.0f", c, most, wrote)
		}
	}
}

func TestVirtualTimeWritesAsMuchAsTheFormSays(t *testing.T) {
	checkMostWrites(t, sim.Options{Virtual: true, Calibration: "wealdrelay-0.1.27"})
}

func TestPredictionsOnTheRealStackOfTheMostWrites(t *testing.T) {
	if os.Getenv("WEALDRELAY_BIN") == "" || os.Getenv("WEALDSIM_POOLS") == "" {
		t.Skip("set WEALDRELAY_BIN and WEALDSIM_POOLS=1 to hold the model against the real stack")
	}
	checkMostWrites(t, sim.Options{Target: sim.Target{RelayBin: os.Getenv("WEALDRELAY_BIN")}})
}

func TestTheSlowestDiskAndTheFarthestDatabaseStillDo(t *testing.T) {
	at := func(machine string) *Answer {
		return sized(t, builtIn(t), usual, fmt.Sprintf(busyWorkspace, machine, 1, 4.0))
	}
	slow := at("flush: 10ms")
	if slow.Held || slow.Wall.Name != results.ByWorkspaceRow || slow.Ground.FarthestDatabase != nil || !strings.Contains(said(slow), "machine.flush=1ms") {
		t.Error(said(slow))
	}
	g := at("").Ground
	for key, most := range map[string]float64{"flush": *g.SlowestFlush, "database_rtt": *g.FarthestDatabase} {
		if within, past := at(fmt.Sprintf("%s: %fs", key, most)), at(fmt.Sprintf("%s: %fs", key, most+0.0002)); !within.Held || within.Cores != 1 || past.Held {
			t.Errorf("%s of %v s:\n%s\n%s", key, most, said(within), said(past))
		}
	}
}

func TestDistantDevicesTakeAsLongAsTheFormSays(t *testing.T) {
	const team = `{age: 1mo, duration: 90s, population: {devices: 10, one_workspace: yes, groups: 3, rtt: %s}, writers: {share: 100%%, rate: 10/h},
		events: [{at: 1s, do: join}, {at: 70s, do: restart-relay}]}`
	nearby, far := sized(t, builtIn(t), usual, fmt.Sprintf(team, "0s")), sized(t, builtIn(t), usual, fmt.Sprintf(team, "300ms"))
	ran, c := runVirtual(t, far.written, 1), far.Machines[0]
	back, month := *ran.Restarts[0].AllBack, *ran.Latency[results.JoinMonth].Max/1000
	if !near(*c.Restart, back, 0.35) || !near(*c.Backlogs[0].Seconds, month, 0.25) || *nearby.Machines[0].Restart > *c.Restart/2 {
		t.Errorf("a restart took %.1f s and a join %.1f s:\n%s", back, month, said(far))
	}
	if ack := *ran.Latency[results.Ack].P50; ack < 300 || ack > 320 || ran.Verdict == results.Fail {
		t.Errorf("the median ack took %v ms: %v", ack, ran.Reasons)
	}
}

func TestMemoryIsThatOfTheMachineWhichTheRelayIsOn(t *testing.T) {
	for machine, fits := range map[string]bool{"memory: 128MiB": false, "memory: 128MiB, database_rtt: 1ms": true, "memory: 2GiB": true} {
		a := sized(t, builtIn(t), usual, fmt.Sprintf(busyWorkspace, machine, 1, 0.1))
		ran := runVirtual(t, a.written, 1)
		if (a.Lasts.months() > 0) != fits || (ran.Failure != results.OverThreshold) != fits || len(ran.Thresholds) != 1 {
			t.Errorf("%s: %v %v\n%s", machine, ran.Verdict, ran.Thresholds, said(a))
		}
	}
}

func TestASharedVCPURestartsAtItsBaseline(t *testing.T) {
	whole, tenth := sized(t, builtIn(t), usual, "team"), sized(t, builtIn(t), Question{Headroom: 0.3, Cores: 0.1, RecoverWithin: scenarios.Day}, "team")
	a, b := whole.Ground.Shared, tenth.Ground.Shared
	if *a.Restart < 4**whole.Machines[0].Restart-3 || *b.Restart < 2.5**a.Restart || b.Baseline != 0.1 || a.Sustain < whole.Machines[0].Day {
		t.Errorf("%+v, %+v", a, b)
	}
	if large := sized(t, builtIn(t), usual, quietCompany); large.Ground.Shared != nil {
		t.Error(said(large))
	}
}
