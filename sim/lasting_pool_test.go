package sim

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// lastingCase is a fault that has been run: what the hub's side knows of it, and what the run concluded.
type lastingCase struct {
	lastingFault
	fired bool
	start time.Duration // of the load
	harms []harm
	// claimed are the harms by the tolerance that lets them through. Those that none does are under "".
	claimed map[string][]harm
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
		c.harms = []harm{{kind: harmKeptAway, frame: "it was"}}
		c.claimed = map[string][]harm{toleratesNoRun: c.harms}
		return c
	}
	for debt, balance := range r.Summary.Ledger {
		if balance.Open() != 0 {
			t.Errorf("%v: the ledger's %s do not balance: %+v", f, debt, balance)
		}
	}
	run.finish()
	run.listHarms()
	c.start, c.harms, c.claimed = run.start, run.harms, run.claimAll()
	c.verdict, c.reasons, c.ledger = r.Summary.Verdict, r.Summary.Reasons, r.Summary.Ledger
	return c
}

// wrong says how the verdict goes against the books, if it does. An inconclusive run has caught nothing.
func (c lastingCase) wrong() string {
	switch failed := c.verdict == results.Fail; {
	case failed && len(c.harms) == 0:
		return "failed for no harm"
	case failed:
		return ""
	case len(c.claimed[""]) > 0:
		return "escaped"
	}
	for _, tolerance := range slices.Sorted(maps.Keys(c.claimed)) {
		if slices.ContainsFunc(c.claimed[tolerance], func(h harm) bool { return h.lasting && !h.underFault }) {
			return tolerance + " let a lasting loss to a healthy device through"
		}
	}
	return ""
}

func (c lastingCase) String() string {
	text := fmt.Sprintf("%v\n\tverdict: %s %.300q", c.lastingFault, c.verdict, c.reasons)
	for _, tolerance := range slices.Sorted(maps.Keys(c.claimed)) {
		harms := c.claimed[tolerance]
		text += fmt.Sprintf("\n\t%s: %d, such as %s", cmp.Or(tolerance, "no tolerance"), len(harms), harms[0].describe(c.start))
	}
	return text
}

// forget keeps only whether there was harm, and which tolerances claimed some, since each harm holds on to its run's books.
func (c lastingCase) forget() lastingCase {
	c.harms = make([]harm, min(len(c.harms), 1))
	for tolerance := range c.claimed {
		c.claimed[tolerance] = c.harms
	}
	return c
}

func numberFrom(t *testing.T, variable string, otherwise int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(otherwise)))
	if err != nil || n < 0 {
		t.Fatalf("%s must be a whole number", variable)
	}
	return n
}

// knownEscapes are the seeds on which the judge is still wrong. They are shown, and counted with the rest.
var knownEscapes = map[uint64]string{
	4421: "four seconds of sound are lost between a pause and a kill, and the margins of those two faults cover nearly all of it",
}

// onAllCores calls do with each number below n, and returns when all are done.
func onAllCores(n int, do func(i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	running.Wait()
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
	onAllCores(len(cases), func(i int) {
		f := drawFault(uint64(first + i))
		c := runLasting(t, f, f.scenario(f.seed))
		if how, known := c.wrong(), knownEscapes[f.seed]; how != "" && known != "" {
			t.Logf("a known escape, since %s: %v", known, c)
		} else if how != "" && c.fired {
			t.Errorf("%s: %v", how, c)
		} else if len(cases) == 1 {
			t.Log(c)
		}
		cases[i] = c.forget()
	})
	fired := slices.DeleteFunc(slices.Clone(cases), func(c lastingCase) bool { return !c.fired })
	if t.Logf("%d of %d faults fired", len(fired), len(cases)); len(cases) >= 100 && len(fired)*11 < len(cases)*10 {
		t.Error("too few faults fired: it takes 10 in 11 for the whole pool to have 5,000")
	}
	reportLasting(t, fired)
}

func reportLasting(t *testing.T, cases []lastingCase) {
	const harmless, tolerable, intolerable = "no harm", "only harm that may be tolerated", "other harm"
	counts := map[string]map[results.Verdict]int{harmless: {}, tolerable: {}, intolerable: {}}
	letThrough := map[string]int{}
	for _, c := range cases {
		switch {
		case len(c.harms) == 0:
			counts[harmless][c.verdict]++
		case len(c.claimed[""]) == 0:
			counts[tolerable][c.verdict]++
		default:
			counts[intolerable][c.verdict]++
		}
		for tolerance := range c.claimed {
			if c.verdict != results.Fail {
				letThrough[tolerance]++
			}
		}
	}
	for _, name := range []string{harmless, tolerable, intolerable} {
		n := counts[name]
		t.Logf("%-32s %4d fail %4d inconclusive %4d pass", name, n[results.Fail], n[results.Inconclusive], n[results.Pass])
	}
	for _, tolerance := range policy.Tolerances {
		t.Logf("%-32s let %4d faults through", tolerance.Name, letThrough[tolerance.Name])
		delete(letThrough, tolerance.Name)
	}
	if delete(letThrough, ""); len(letThrough) > 0 {
		t.Errorf("these let faults through, and are not in the policy: %v", letThrough)
	}
}

// The pool proves nothing if the hub's books blame a hub that has no fault, or if a shrunken scenario cannot pass.
func TestLastingFaultsHaveACleanBaseline(t *testing.T) {
	t.Parallel()
	for i, name := range lastingScenarios {
		for _, with := range []string{"", "commits", "calls", "cursors"} {
			f := lastingFault{setting: setting{name, with}, seed: uint64(i + numberFrom(t, "WEALDSIM_FIRST_SEED", 1))}
			if c := runLasting(t, f, f.scenario(f.seed)); len(c.harms) > 0 || c.verdict != results.Pass {
				t.Error(c)
			}
		}
	}
}

// Each of these strikes within seconds of a restart, when a device is back and the relay has no more excuse.
func TestLastingFaultsJustAfterARestartFail(t *testing.T) {
	t.Parallel()
	afterTheKill := func(f lastingFault, until time.Duration) lastingFault {
		f.name, f.when, f.from, f.to = "crash", fmt.Sprint("from the second kill until ", until), 44*time.Second, until
		return f
	}
	misrouted := lastingFault{seed: 202573, action: "misroute", frame: "PUSH", victim: "those who return"}
	for _, f := range []lastingFault{
		{
			seed: 201089, action: "delay", frame: "MEDIA", up: true, wait: 2500 * time.Millisecond, victim: "everyone",
			setting: setting{"upgrade", "calls"}, when: "for 5 s after the restart", from: 22 * time.Second, to: 27 * time.Second,
		},
		afterTheKill(lastingFault{seed: 204652, action: "refuse", frame: "SEND", up: true, refusal: wire.NotAdmitted, victim: "workspace"}, 46*time.Second),
		afterTheKill(misrouted, 46500*time.Millisecond),
	} {
		if c := runLasting(t, f, f.scenario(f.seed)); c.verdict != results.Fail || len(c.claimed[""]) == 0 {
			t.Error(c)
		}
	}
	// Until 46 s only two devices are back. Each is handed the other's copies of the same two envelopes, so neither lacks anything.
	f := afterTheKill(misrouted, 46*time.Second)
	if c := runLasting(t, f, f.scenario(f.seed)); c.verdict != results.Pass || len(c.claimed[""]) > 0 || c.ledger[results.OwedEnvelopes].Late > 0 {
		t.Error(c)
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
			if c := runLasting(t, *f, s); !c.fired || c.verdict != want || (len(c.claimed[""]) > 0) != (want == results.Fail) {
				t.Errorf("want %s: %v", want, c)
			}
		}
	}
}
