package capacity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// roundCosts has figures that a test can work with in its head.
func roundCosts() *results.Capacity {
	return &results.Capacity{Costs: &results.Costs{
		Relay: results.ProcessCosts{
			Beat: 1e-4, Delivery: 1e-5, Envelope: 1e-3, Handshake: 1e-3, Subscription: 1e-3, Replay: 1e-5, Commit: 1e-3, Media: 1e-5,
			BaseMemory: 1e7, ConnectionMemory: 3e4,
		},
		Proxy: results.ProcessCosts{Delivery: 1e-5, ConnectionMemory: 1e5}, Curve: 1, Usable: 1, Cores: 1, WorkspaceWrites: 500,
	}}
}

func sized(t *testing.T, from *results.Capacity, text string, q Question) (*Answer, string) {
	t.Helper()
	s, err := scenarios.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	a, err := SizeScenario(from, s, q)
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	a.Write(&said)
	return a, said.String()
}

// sheetOf sizes the fleet alone, without the walls and the other readings, which take longer.
func sheetOf(t *testing.T, from *results.Capacity, text string) *sheet {
	t.Helper()
	s, err := scenarios.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return (&sizer{from: from, costs: from.Costs}).sheet(s)
}

const quietCompany = "{age: 0s, population: {devices: 2200, one_workspace: yes}, writers: {share: 0%}}"

func TestOneWorkspaceCostsTheSquareOfItsDevicesAndTheProxyCounts(t *testing.T) {
	a, said := sized(t, roundCosts(), quietCompany, Question{})
	// 110 beats, and 110 × 2,199 deliveries through relay and proxy.
	if got := a.stored(a.now); got.Deliveries != 241_890 || math.Abs(got.CoresInUse-4.8488) > 1e-6 || got.TypicalMemory["proxy"] != 2.2e8 {
		t.Errorf("%+v", got)
	}
	if strings.Contains(said, "separate workspaces") || a.savings[0].Share != 1 || len(a.savings) != 3 {
		t.Error(said)
	}
}

func TestMemoryFollowsReturnsRowsFramesAndData(t *testing.T) {
	from := roundCosts()
	from.Costs.Proxy.ReturnMemory, from.Costs.Relay.RowMemory, from.Costs.Relay.FrameMemory = 1e5, 100, 1
	for scenario, want := range map[string][2]float64{
		"{age: 0s, population: {devices: 1000}, writers: {share: 0%}, events: [{at: 9s, for: 5s, do: drop, devices: 50%}]}":            {4e7, 1.5e8},
		"{population: {devices: 100, one_workspace: yes, history: 5000}, writers: {share: 0%}, events: [{at: 9s, for: 5s, do: drop}]}": {1.3e7 + 100*5000*100, 2e7},
		"{age: 0s, population: {devices: 100, one_workspace: yes}, writers: {size: 256KiB}}":                                           {1.3e7 + 100*256<<10, 1e7},
	} {
		a, _ := sized(t, from, scenario, Question{})
		if got := a.now.typicalMemory(); math.Abs(got[0]/want[0]-1) > 0.01 || math.Abs(got[2]/want[1]-1) > 0.01 {
			t.Errorf("%s takes %v, want %v for the relay and the proxy", scenario, got, want)
		}
	}
}

func TestTheStoreGrowsWithEachDoublingOfItsTransfersUpToALimit(t *testing.T) {
	from := roundCosts()
	from.Costs.Storage.TransferMemory = 1
	store := func(rate string) float64 {
		text := "{duration: 100s, age: 0s, population: {devices: 100, one_workspace: yes}, files: {size: 1KiB, readers: 0%, rate: " + rate + "}}"
		return sheetOf(t, from, text).typicalMemory()[3]
	}
	if some, twice, many, more := store("0.2/s"), store("0.4/s"), store("2/s"), store("4/s"); math.Abs(twice-some-1) > 0.05 || many <= twice || more != many {
		t.Errorf("2,000, 4,000, 20,000 and 40,000 uploads take %g, %g, %g and %g", some, twice, many, more)
	}
}

func TestAPoorFitOfMemoryDoesNotAddCores(t *testing.T) {
	poor := roundCosts()
	poor.Costs.MemorySpread = 0.5
	a, _ := sized(t, roundCosts(), quietCompany, Question{})
	if b, _ := sized(t, poor, quietCompany, Question{}); b.now.Cores != a.now.Cores || b.now.provide() <= a.now.provide() {
		t.Errorf("%+v became %+v", a.now, b.now)
	}
}

func TestManyWorkspacesAreSaidFirstWithTheFigureForOne(t *testing.T) {
	one, _ := sized(t, roundCosts(), quietCompany, Question{})
	_, said := sized(t, roundCosts(), "{age: 0s, population: {devices: 2200}, writers: {share: 0%}}", Question{})
	first, _, _ := strings.Cut(said, "\n")
	if !strings.Contains(first, "88 separate workspaces") || !strings.Contains(first, "the same devices need "+coresText(one.now.Cores)) {
		t.Error(first)
	}
}

func TestEveryPartOfAScenarioIsSized(t *testing.T) {
	const base = "{age: 0s, population: {devices: 200, one_workspace: yes%s}, %s}"
	size := func(population, rest string) *sheet {
		return sheetOf(t, roundCosts(), strings.Replace(strings.Replace(base, "%s", population, 1), "%s", rest, 1))
	}
	plain := size("", "")
	for _, more := range []string{
		"commits: {rate: 1/s}", "calls: {at_once: 5}", "cursors: {share: 5%}", "events: [{at: 1s, for: 5s, do: beat-burst, rate: 1/s}]",
	} {
		if got := size("", more); got.need <= plain.need*1.05 {
			t.Errorf("%s needs %.2f cores, against %.2f without", more, got.need, plain.need)
		}
	}
	channels, aged := size(", groups: 100", ""), size(", groups: 100", "commits: {rate: 0, history: 100}")
	if channels.storm(1) < 10*plain.storm(1) || aged.storm(1) < 1.5*channels.storm(1) {
		t.Errorf("a storm takes %v, %v with many groups, and %v if those are old", plain.storm(1), channels.storm(1), aged.storm(1))
	}
}

func TestHistoryBytesAndBurstsAreSized(t *testing.T) {
	size := func(text string) *sheet { return sheetOf(t, builtIn(t), text) }
	const dropping = "writers: {rate: 30/min}, events: [{at: 9s, for: 2s, do: drop}]}"
	empty := size("{age: 0s, population: {devices: 200, one_workspace: yes}, " + dropping)
	old := size("{population: {devices: 200, one_workspace: yes, history: 100000}, " + dropping)
	if old.meanCores() < 2*empty.meanCores() || old.typicalMemory()[0] < 3*empty.typicalMemory()[0] || old.Cores <= empty.Cores {
		t.Errorf("with a history: %.2f cores and %v bytes; without: %.2f and %v", old.meanCores(), old.typicalMemory(), empty.meanCores(), empty.typicalMemory())
	}
	const hundred = "{age: 0s, population: {devices: 100, one_workspace: yes}, "
	small, large := size(hundred+"writers: {size: 512B}}"), size(hundred+"writers: {size: 256KiB}}")
	if large.meanCores() < 2*small.meanCores() {
		t.Errorf("large envelopes take %.2f cores, and small ones %.2f", large.meanCores(), small.meanCores())
	}
	_, calm := small.bandwidth()
	mean, peak := size(hundred + "events: [{at: 9s, for: 5s, do: envelope-burst, rate: 6/min, size: 900KiB}]}").bandwidth()
	if peak[1] < 100*calm[1] || peak[1] < 10*mean[1] {
		t.Errorf("a burst sends %v at its peak and %v on average, against %v without", peak, mean, calm)
	}
}

func TestOneCompanyHasOneAnswerWhateverItsSeed(t *testing.T) {
	var needs []float64
	for seed := range 12 {
		s, err := scenarios.Parse("test", fmt.Appendf(nil, "{seed: %d, age: 0s, population: {devices: 2200, channels: [{size: 2200}, {count: 150, size: 12}]}}", seed+1))
		if err != nil {
			t.Fatal(err)
		}
		needs = append(needs, (&sizer{costs: builtIn(t).Costs}).outline(s).meanCores())
	}
	if slices.Max(needs) > 1.02*slices.Min(needs) {
		t.Errorf("cores: %.2f", needs)
	}
}

func TestLessWorkNeverNeedsMoreCores(t *testing.T) {
	s, err := scenarios.Load("company")
	if err != nil {
		t.Fatal(err)
	}
	from := builtIn(t)
	s.Age = new(defaultAge)
	a := &Answer{now: (&sizer{from: from, costs: from.Costs, headroom: 0.3}).sheet(withDevices(s, 600))}
	savings := a.findSavings()
	if len(savings) < 3 || slices.ContainsFunc(savings, func(v variant) bool { return v.Cores > a.now.Cores }) {
		t.Errorf("the company needs %d cores, and with less work %+v", a.now.Cores, savings)
	}
}

func TestAYearIsTheDefaultAgeOnlyWhereNoneIsStated(t *testing.T) {
	for text, want := range map[string]scenarios.Duration{
		"{population: {devices: 20}}": defaultAge, "{age: 0s, population: {devices: 20}}": 0,
		"{age: 3mo, population: {devices: 20}}": 3 * scenarios.Month, "{population: {devices: 20, history: 5}}": 0,
	} {
		a, _ := sized(t, roundCosts(), text, Question{})
		b, _ := sized(t, roundCosts(), text, Question{After: new(scenarios.Day)})
		if a.now.scenario.Aged() != want || b.now.scenario.Aged() != scenarios.Day {
			t.Errorf("%s is sized at %s, and at %s when asked for a day", text, a.now.scenario.Aged(), b.now.scenario.Aged())
		}
	}
}

func TestAnAgeAndARangeAreSaidPlainly(t *testing.T) {
	for age, want := range map[string]string{"24h": " after a day", "30h": " after 1.25 days", "10d": " after 10 days", "2mo": " after 2mo"} {
		if got := sheetOf(t, roundCosts(), "{age: "+age+", population: {devices: 10, one_workspace: yes}}").when(); got != want {
			t.Errorf("%s is said as %q", age, got)
		}
	}
	if narrow, wide := (span{1.01, 1.02}).format(megabits), (span{1e6, 2e6}).format(megabits); narrow != "0.0" || wide != "8.0 to 16.0" {
		t.Errorf("ranges are said as %q and %q", narrow, wide)
	}
}

func TestNonsenseIsRefused(t *testing.T) {
	sound := Fleet{Devices: 100, GroupSize: 25, BeatEvery: 20e9, Writers: scenarios.Writers{Share: 0.2, Rate: 0.1, Size: 512}}
	size := func(from *results.Capacity, f Fleet, q Question) (*Answer, error) {
		s, err := f.Scenario()
		if err != nil {
			return nil, err
		}
		return SizeScenario(from, s, q)
	}
	for says, spoil := range map[string]func(*Fleet, *Question, *results.Costs){
		"writers.size":        func(f *Fleet, _ *Question, _ *results.Costs) { f.Writers.Size = 1e9 },
		"more than the fleet": func(f *Fleet, _ *Question, _ *results.Costs) { f.GroupSize = 101 },
		"--headroom":          func(_ *Fleet, q *Question, _ *results.Costs) { q.Headroom = 1 },
		"negative":            func(_ *Fleet, _ *Question, c *results.Costs) { c.Database.Beat = -1 },
		"missing":             func(_ *Fleet, _ *Question, c *results.Costs) { c.Relay = results.ProcessCosts{} },
		"curve":               func(_ *Fleet, _ *Question, c *results.Costs) { c.Curve = 0 },
	} {
		fleet, q, from := sound, Question{}, roundCosts()
		spoil(&fleet, &q, from.Costs)
		if _, err := size(from, fleet, q); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("it should say %q, and says %v", says, err)
		}
	}
	sound.Devices, sound.Writers.Rate = 100_000_000, 1e-5
	if a, err := size(builtIn(t), sound, Question{}); err != nil || !a.now.Extrapolated || math.Abs(a.now.Work.Beats-5e6) > 1 {
		t.Errorf("the largest fleet gives %+v, %v", a, err)
	}
}

func TestAnOlderSearchSaysWhatItLacks(t *testing.T) {
	old := roundCosts()
	c := old.Costs
	c.Proxy, c.WorkspaceWrites, c.Relay.Subscription, c.Relay.Replay, c.Relay.Commit, c.Relay.Media = results.ProcessCosts{}, 0, 0, 0, 0, 0
	if _, said := sized(t, old, quietCompany, Question{}); !strings.Contains(said, "the rows that a RECON reads") || !strings.Contains(said, "did not measure: a proxy") {
		t.Error(said)
	}
	if a, _ := sized(t, builtIn(t), quietCompany, Question{}); len(a.lacks) > 0 {
		t.Errorf("the built-in search lacks %v", a.lacks)
	}
}

func TestTheFilesForATicket(t *testing.T) {
	a, _ := sized(t, roundCosts(), "{name: '<b>ours</b>', population: {devices: 700, one_workspace: yes}, calls: {at_once: 14}}", Question{Headroom: 0.3})
	dir := t.TempDir()
	err := a.Save(dir)
	read := func(name string) []byte {
		b, missing := os.ReadFile(filepath.Join(dir, name))
		err = errors.Join(err, missing)
		return b
	}
	var size struct{ Cores int }
	var compose struct {
		Services map[string]struct {
			Environment map[string]string
			Ulimits     struct{ Nofile struct{ Soft, Hard int } }
		}
	}
	errJSON, errYAML := json.Unmarshal(read("size.json"), &size), yaml.Unmarshal(read("docker-compose.override.yml"), &compose)
	ticket, plot := string(read("size.md")), read("plots/cores.png")
	if err = errors.Join(err, errJSON, errYAML); err != nil || size.Cores != a.now.Cores || len(plot) == 0 || strings.Contains(ticket, "<b>") {
		t.Errorf("%v, %+v:\n%s", err, size, ticket)
	}
	relay, caddy := compose.Services["relay"], compose.Services["caddy"]
	if relay.Environment["WEALD_RELAY_MAX_CONNECTIONS"] != "1000" ||
		relay.Environment["WEALD_RELAY_MAX_CONCURRENT_CALLS"] == "" || relay.Ulimits.Nofile.Soft < 1100 || caddy.Ulimits.Nofile.Hard < 2100 {
		t.Errorf("%+v", compose)
	}
}

func TestASearchGivesARangeWarnsOfDriftAndLocksItsFolder(t *testing.T) {
	opts := newOptions(t)
	x, slowness := newSearch(steady(t), opts), 1.0
	x.watchSlowness = func() func() float64 { slowness += 0.05; return steadySlowness(slowness)() }
	x.simulate = func(ctx context.Context, s scenarios.Scenario, _ sim.Options) (*results.Result, error) {
		if _, err := holding(300).search(ctx, steady(t), opts); !says(err, "another search is running") {
			t.Errorf("a second search in the folder gives %v", err)
		}
		return holding(300)(s)
	}
	c, err := x.find(t.Context())
	if err != nil || c.Low > 0.9*c.MaxLoad || c.High < 1.1*300 || !hasNote(c, "speed moved") || !strings.Contains(c.Answer(), "between") {
		t.Errorf("%v: %+v", err, c)
	}
	if calm := holding(300).finds(t, newOptions(t), 300); calm.Low != calm.MaxLoad || calm.High <= 300 || hasNote(calm, "speed moved") {
		t.Errorf("%+v", calm)
	}
}
