package sim

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// lastingCase is a fault that has been run: what the hub's side knows of it, and what the run concluded.
type lastingCase struct {
	lastingFault
	hubTruth
	fired   bool
	verdict results.Verdict
	reasons []string
	ledger  results.Ledger
}

func runLasting(t *testing.T, f lastingFault, s scenarios.Scenario) lastingCase {
	return runLastingAs(t, &faultyRun{fault: f}, s)
}

func runLastingAs(t *testing.T, run *faultyRun, s scenarios.Scenario) lastingCase {
	f := run.fault
	r, err := run.run(t.Context(), s)
	c := lastingCase{lastingFault: f, fired: run.strikes > 0, verdict: results.Inconclusive}
	if err != nil {
		if !c.fired || run.start <= run.clock {
			t.Errorf("%v: %v", f, err)
		}
		c.tolerate(neverConnected)
		return c
	}
	for debt, balance := range r.Summary.Ledger {
		if balance.Open() != 0 {
			t.Errorf("%v: the ledger's %s do not balance: %+v", f, debt, balance)
		}
	}
	run.finish()
	run.weigh()
	if f.mild() {
		run.tolerated = slices.DeleteFunc(run.tolerated, tolerance.ofTheScenario)
	}
	c.hubTruth, c.verdict, c.reasons = run.hubTruth, r.Summary.Verdict, r.Summary.Reasons
	c.ledger = r.Summary.Ledger
	return c
}

func (c lastingCase) truth() string {
	if c.offence != "" {
		return "must fail"
	}
	return c.tolerance().String()
}

// wrong says how the verdict goes against the truth, if it does.
func (c lastingCase) wrong() string {
	switch {
	case c.offence != "" && c.verdict != results.Fail:
		return "escaped"
	case c.offence == "" && c.tolerance().legal() && c.verdict == results.Fail:
		return "legal and failed"
	}
	return ""
}

func (c lastingCase) String() string {
	return fmt.Sprintf("%v\n\ttruth: %s\n\tverdict: %s %.300q", c.lastingFault, cmp.Or(c.offence, c.truth()), c.verdict, c.reasons)
}

func numberFrom(t *testing.T, variable string, otherwise int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(otherwise)))
	if err != nil || n < 0 {
		t.Fatalf("%s must be a whole number", variable)
	}
	return n
}

// TestLastingFaultsAreCaughtOrTolerated runs a sample, or with WEALDSIM_POOLS the whole pool. WEALDSIM_FIRST_SEED and
// WEALDSIM_SEEDS choose other seeds, and a single seed is described in full.
func TestLastingFaultsAreCaughtOrTolerated(t *testing.T) {
	t.Parallel()
	seeds := 300
	if os.Getenv("WEALDSIM_POOLS") != "" {
		seeds = 5500
	}
	first, cases := numberFrom(t, "WEALDSIM_FIRST_SEED", 1), make([]lastingCase, numberFrom(t, "WEALDSIM_SEEDS", seeds))
	var next atomic.Int64
	var running sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(cases); i = int(next.Add(1)) - 1 {
				f := drawFault(uint64(first + i))
				cases[i] = runLasting(t, f, f.scenario(f.seed))
			}
		})
	}
	running.Wait()
	if len(cases) == 1 {
		t.Log(cases[0])
	}
	fired := slices.DeleteFunc(slices.Clone(cases), func(c lastingCase) bool { return !c.fired })
	if t.Logf("%d of %d faults fired", len(fired), len(cases)); len(cases) >= 100 && len(fired)*11 < len(cases)*10 {
		t.Error("too few faults fired: it takes 10 in 11 for the whole pool to have 5,000")
	}
	reportLasting(t, fired)
}

func reportLasting(t *testing.T, cases []lastingCase) {
	counts, wrong := map[string]map[results.Verdict]int{"must fail": {}}, map[string][]lastingCase{}
	for _, known := range tolerances {
		counts[known.name] = map[results.Verdict]int{}
	}
	for _, c := range cases {
		counts[c.truth()][c.verdict]++
		if how := c.wrong(); how != "" {
			class := how + ": " + c.class() + " a device"
			wrong[class] = append(wrong[class], c)
		}
	}
	row := func(name, reason string) {
		n := counts[name]
		t.Logf("%-20s %4d fail %4d inconclusive %4d pass  %s", name, n[results.Fail], n[results.Inconclusive], n[results.Pass], reason)
	}
	row("must fail", "")
	for _, known := range tolerances {
		row(known.name, known.reason)
	}
	for _, class := range slices.Sorted(maps.Keys(wrong)) {
		var some []string
		for _, c := range wrong[class][:min(len(wrong[class]), 3)] {
			some = append(some, c.String())
		}
		t.Errorf("%s, %d times:\n%s", class, len(wrong[class]), strings.Join(some, "\n"))
	}
}

// The pool proves nothing if the hub's books blame a hub that has no fault, or if a shrunken scenario cannot pass.
func TestLastingFaultsHaveACleanBaseline(t *testing.T) {
	t.Parallel()
	for i, name := range lastingScenarios {
		for _, with := range []string{"", "commits", "calls", "cursors"} {
			f := lastingFault{setting: setting{name, with}, seed: uint64(i + numberFrom(t, "WEALDSIM_FIRST_SEED", 1))}
			if c := runLasting(t, f, f.scenario(f.seed)); c.offence != "" || c.verdict != results.Pass {
				t.Error(c)
			}
		}
	}
}

func TestLastingFaultsGetOneVerdictWhoeverIsTheVictim(t *testing.T) {
	t.Parallel()
	for f, want := range map[*lastingFault]results.Verdict{
		{action: "drop", frame: "PUSH"}:                                         results.Fail,
		{action: "drop", frame: "SEND_ACK"}:                                     results.Fail,
		{action: "drop", frame: "LIVE"}:                                         results.Fail,
		{action: "drop", frame: "LIVE", up: true}:                               results.Fail,
		{action: "drop", frame: "HANDSHAKE", setting: setting{with: "commits"}}: results.Fail,
		{action: "repeat", frame: "LIVE"}:                                       results.Fail,
		{action: "hang up", frame: "SEND", up: true}:                            results.Fail,
		{action: "drop", frame: "SEND", up: true}:                               results.Fail,
		{action: "delay", frame: "PUSH", wait: 8 * time.Second}:                 results.Fail,
		{action: "delay", frame: "LIVE", wait: 25 * time.Second}:                results.Fail,
		{action: "delay", frame: "PUSH", wait: 300 * time.Millisecond}:          results.Pass,
		{action: "delay", frame: "LIVE", wait: 8 * time.Second}:                 results.Pass,
		{action: "repeat", frame: "PUSH"}:                                       results.Pass,
	} {
		// The fault ends with the load, so that the device which audits gets all that it asks for.
		f.name, f.victim, f.when, f.to, f.seed = "smoke", "device", "during the load", 10*time.Second, 1
		s := f.scenario(f.seed)
		s.Writers.Share, s.Population.Groups = 1, 1
		for f.index = range smallFleet {
			if c := runLasting(t, *f, s); !c.fired || c.verdict != want || (c.offence != "") != (want == results.Fail) {
				t.Errorf("want %s: %v", want, c)
			}
		}
	}
}
