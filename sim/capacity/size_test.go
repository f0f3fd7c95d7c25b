package capacity

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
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

const quietCompany = "{population: {devices: 2200, one_workspace: yes}, writers: {share: 0%}}"

func TestOneWorkspaceCostsTheSquareOfItsDevicesAndTheProxyCounts(t *testing.T) {
	a, said := sized(t, roundCosts(), quietCompany, Question{})
	// 110 beats, and 110 × 2,199 deliveries through relay and proxy.
	if got := a.now.stored(); got.Deliveries != 241_890 || math.Abs(got.CoresInUse-4.8488) > 1e-6 || got.TypicalMemory.Proxy != 2.2e8 {
		t.Errorf("%+v", got)
	}
	if strings.Contains(said, "separate workspaces") || a.savings[0].Share != 1 || len(a.savings) != 3 {
		t.Error(said)
	}
}

func TestDevicesThatReturnTakeTheProxysMemoryTwice(t *testing.T) {
	a, _ := sized(t, roundCosts(), "{population: {devices: 1000}, events: [{at: 9s, for: 5s, do: drop, devices: 50%}]}", Question{})
	if got := a.now.typicalMemory(); got.Proxy != 1.5e8 || got.Relay != 4e7 {
		t.Errorf("%+v", got)
	}
}

func TestAPoorFitOfMemoryDoesNotAddCores(t *testing.T) {
	poor := roundCosts()
	poor.Costs.MemorySpread = 0.5
	a, _ := sized(t, roundCosts(), quietCompany, Question{})
	if b, _ := sized(t, poor, quietCompany, Question{}); b.now.Cores != a.now.Cores || b.now.Memory.High <= a.now.Memory.High {
		t.Errorf("%+v became %+v", a.now, b.now)
	}
}

func TestManyWorkspacesAreSaidFirstWithTheFigureForOne(t *testing.T) {
	one, _ := sized(t, roundCosts(), quietCompany, Question{})
	_, said := sized(t, roundCosts(), "{population: {devices: 2200}, writers: {share: 0%}}", Question{})
	first, _, _ := strings.Cut(said, "\n")
	if !strings.Contains(first, "88 separate workspaces") || !strings.Contains(first, "the same devices need "+coresText(one.now.Cores)) {
		t.Error(first)
	}
}

func TestEveryPartOfAScenarioIsSized(t *testing.T) {
	const base = "{population: {devices: 200, one_workspace: yes%s}, %s}"
	size := func(population, rest string) *sheet {
		a, _ := sized(t, roundCosts(), strings.Replace(strings.Replace(base, "%s", population, 1), "%s", rest, 1), Question{})
		return a.now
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
	if channels.StormSeconds.Low < 10*plain.StormSeconds.Low || aged.StormSeconds.Low < 1.5*channels.StormSeconds.Low {
		t.Errorf("a storm takes %v, %v with many groups, and %v if those are old", plain.StormSeconds, channels.StormSeconds, aged.StormSeconds)
	}
}

func TestTheFirstWallIsNamedAndAMachineHoldsUpToIt(t *testing.T) {
	const writing = "{population: {devices: 100, channels: [{count: 300, size: 2}]}, writers: {share: 100%, rate: 1/s}}"
	for _, c := range []struct {
		scenario string
		question Question
		want     results.Bottleneck
		devices  int
	}{
		{quietCompany, Question{Grow: 3, Cores: 1000}, byWorkspaceSize, 4094},
		{quietCompany, Question{Grow: 3, Cores: 12}, results.ByRelayCPU, 3160}, // 1.2 × n² / 20 × 20 µs
		{quietCompany, Question{Grow: 3, Memory: 512 << 20, Cores: 1000}, results.ByMemory, 3074},
		{writing, Question{Grow: 30, Cores: 1000}, results.ByWorkspaceRow, 500},
	} {
		a, said := sized(t, roundCosts(), c.scenario, c.question)
		if w := a.wall; w == nil || w.Name != c.want || math.Abs(float64(w.Devices-c.devices)) > 2 || *a.holds != *w {
			t.Errorf("want %s at %d:\n%s", c.want, c.devices, said)
		}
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
	sound.Devices = 100_000_000
	if a, err := size(builtIn(t), sound, Question{}); err != nil || !a.now.Extrapolated || math.Abs(a.now.Work.Beats-5e6) > 1 {
		t.Errorf("the largest fleet gives %+v, %v", a, err)
	}
}

func TestAnOlderSearchSaysWhatItLacks(t *testing.T) {
	old := roundCosts()
	c := old.Costs
	c.Proxy, c.WorkspaceWrites, c.Relay.Subscription, c.Relay.Replay, c.Relay.Commit, c.Relay.Media = results.ProcessCosts{}, 0, 0, 0, 0, 0
	if a, said := sized(t, old, quietCompany, Question{}); len(a.lacks) != 6 || !strings.Contains(said, "did not measure: a proxy") {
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
