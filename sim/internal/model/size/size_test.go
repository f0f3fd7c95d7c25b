package size

import (
	"math"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/model/machine"
)

func builtIn(t *testing.T) *results.Capacity {
	t.Helper()
	c, err := calibration.Open(calibration.Name)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// roundCosts has figures that a test can work with in its head.
func roundCosts() *results.Capacity {
	return &results.Capacity{Costs: &results.Costs{
		Relay: results.ProcessCosts{
			Beat: 1e-4, Delivery: 1e-5, Envelope: 1e-3, Handshake: 1e-3, Subscription: 1e-3, Replay: 1e-5, Commit: 1e-3, Media: 1e-5, ReconRow: 1e-6,
			BaseMemory: 1e7, ConnectionMemory: 3e4,
		},
		Proxy: results.ProcessCosts{Delivery: 1e-5, ConnectionMemory: 1e5}, Curve: 1, Usable: 1, Cores: 1, WorkspaceWrites: 500,
	}}
}

var usual = Question{Stalled: 0.01, Headroom: 0.3}

// sized takes the name of a built-in scenario, or the text of one.
func sized(t *testing.T, from *results.Capacity, q Question, scenario string, overrides ...string) *Answer {
	t.Helper()
	s, err := scenarios.LoadFleet(scenario, overrides...)
	if strings.Contains(scenario, ":") {
		s, err = scenarios.Parse("test", []byte(scenario), overrides...)
	}
	if err != nil {
		t.Fatal(err)
	}
	a, err := Of(from, s, q)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func said(a *Answer) string {
	var text strings.Builder
	a.Write(&text)
	return text.String()
}

func near(got, want, share float64) bool { return math.Abs(got/want-1) <= share }

const quietCompany = "{age: 0s, population: {devices: 2200, one_workspace: yes}, writers: {share: 0%}}"

func TestARateIsCarriedWithTheHeadroomFree(t *testing.T) {
	// 110 beats, and 110 × 2,199 deliveries through relay and proxy.
	a := sized(t, roundCosts(), Question{Headroom: 0.5}, quietCompany)
	if a.Deliveries != 241_890 || !near(a.CoresInUse, 4.8488, 1e-6) || a.Cores != 10 || a.For != "the morning's arrival" || a.TypicalMemory["proxy"] != 2.2e8 {
		t.Errorf("%+v", a.figures)
	}
	// A tenth of them type every 3 s, which is two thirds more.
	typing := sized(t, roundCosts(), Question{Headroom: 0.5}, strings.TrimSuffix(quietCompany, "}")+", events: [{name: all-hands, at: 9s, for: 2s, do: typing-burst}]}")
	if typing.Cores != 17 || typing.For != `"all-hands"` || typing.Transfer != a.Transfer {
		t.Errorf("%+v", typing.figures)
	}
}

func TestABacklogIsAnsweredWithATime(t *testing.T) {
	// Each of 40 devices has 100,000 rows read, at 0.1 s a time.
	const old = "{population: {devices: 40, one_workspace: yes, history: 100000}, writers: {share: 0%}, relay: {presence: off}, require: [connections-stay-up]"
	a := sized(t, roundCosts(), usual, old+", events: [{at: 5s, for: 1s, do: drop, devices: 50%}]}")
	if m := a.Machines[0]; a.Cores != 1 || *m.Restart != 4.8 || *m.RestartWait != 4 || *m.Backlogs[0].Seconds != 2.8 || m.Passes || !a.candidate(offer{4, 1 << 30, 1e10}).Passes {
		t.Error(said(a))
	}
	hurried := usual
	hurried.RecoverWithin = 2e9
	stated, asked := sized(t, roundCosts(), usual, old+", service: {return: 3s}}"), sized(t, roundCosts(), hurried, old+", service: {return: 3s}}")
	if stated.Cores != 2 || asked.Cores != 4 || asked.For != "a restart" {
		t.Errorf("%s\n%s", said(stated), said(asked))
	}
}

func TestANewHireIsOnlyAFigureUnlessTheScenarioBoundsIt(t *testing.T) {
	for _, people := range []string{"30", "40", "100"} {
		if a := sized(t, builtIn(t), usual, "team", "population.people="+people); !a.Held || a.Cores != 1 || *a.Machines[0].Backlogs[0].Seconds < 60 {
			t.Error(said(a))
		}
	}
	within := func(limit string) *Answer {
		return sized(t, builtIn(t), usual, "team", "thresholds=[{figure: join_month.max, max: "+limit+"}]")
	}
	if soon, sooner := within("45s"), within("10s"); soon.Cores != 2 || sooner.Held || sooner.Wall.Name != results.ByLongHistory {
		t.Errorf("%s\n%s", said(soon), said(sooner))
	}
}

func TestStoresGrowInWorkingHoursAndRetentionFreesNoFile(t *testing.T) {
	// 60 devices share two files of a MiB on each of 260.7 working days.
	q := usual
	q.Cores = 2
	a, kept := sized(t, builtIn(t), q, "team"), sized(t, builtIn(t), q, "team", "retention=7d")
	if !near(a.Files, 60*2*260.7*(1<<20), 0.001) || kept.Files != a.Files || kept.Database[1]-kept.fleet.manifestBytes() > a.Database[1]/10 || a.Transfer > 100e9 {
		t.Errorf("%+v\n%+v", a.sheet, kept.sheet)
	}
	if kept.Lasts.Limit != results.ByDisk || kept.Lasts.months() > 16 || !strings.Contains(said(kept), "the limit is the disk (60 GB)") {
		t.Error(said(kept))
	}
}

func TestMemoryFollowsARestartsRowsAndTheFit(t *testing.T) {
	const text = "{population: {devices: 100, one_workspace: yes, history: 5000}, writers: {share: 0%}}"
	plain, rows, poor := roundCosts(), roundCosts(), roundCosts()
	rows.Costs.Relay.RowMemory, poor.Costs.MemorySpread = 100, 0.5
	memory := func(from *results.Capacity) float64 { return sized(t, from, Question{}, text).fleet.memory(1) }
	if !near(memory(rows)-memory(plain), 1.1*100*5000*100, 0.1) || memory(poor) <= memory(plain) {
		t.Errorf("%g, %g with rows, and %g with a poor fit", memory(plain), memory(rows), memory(poor))
	}
}

func TestEachWallComesWhereItsLimitIs(t *testing.T) {
	for name, c := range map[results.Bottleneck]struct {
		scenario string
		devices  float64
	}{
		"workspace-size": {quietCompany, 4094},
		"proxy-ports":    {"{age: 0s, population: {devices: 4000}, writers: {share: 0%}}", proxyPorts},
		// n² deliveries every 2 s, each of which holds the lock for its share of 10 µs.
		results.ByFanOutLock:   {"{age: 0s, population: {devices: 1000, one_workspace: yes}, beats: {every: 2s}, writers: {share: 0%}}", math.Sqrt(2 / (1e-5 * machine.LockedShare))},
		results.ByWorkspaceRow: {"{age: 0s, population: {devices: 100, channels: [{count: 300, size: 2}]}, writers: {share: 100%, rate: 1/s}}", 350},
		// A write takes 1 ms, and 0.52 µs more for each reader. 99% must take under 4.6 times that.
		"service-level": {"{age: 0s, population: {devices: 100, one_workspace: yes}, writers: {rate: 1/h}, relay: {presence: off}, service: {ack: 6ms}}", 585},
	} {
		q := Question{Grow: 8, Cores: 10_000}
		if name == results.ByWorkspaceRow {
			q.Headroom = 0.3
		}
		a := sized(t, roundCosts(), q, c.scenario)
		if w := a.Wall; w == nil || w.Name != name || !near(float64(w.Devices), c.devices, 0.03) || !a.Held || a.Grown.Held {
			t.Errorf("want %s at %.0f:\n%s", name, c.devices, said(a))
		}
	}
	if a := sized(t, builtIn(t), usual, "team"); len(a.Walls) > 0 {
		t.Errorf("a wall beyond ten times the fleet is listed:\n%s", said(a))
	}
}

func TestOnlyWholeWorkspacesAreSharedAmongRelays(t *testing.T) {
	one := sized(t, builtIn(t), usual, "company", "population.people=2500")
	if one.Held || one.Wall.Devices != 2730 || len(one.Advice) > 0 {
		t.Error(said(one))
	}
	many := sized(t, builtIn(t), usual, "steady", "population.devices=50000")
	if many.Held || len(many.Advice) != 1 || many.Advice[0].Change != "each of 3 relays" {
		t.Error(said(many))
	}
}

func TestTheFirstLineIsForTheFleetThatWasAskedAbout(t *testing.T) {
	a := sized(t, roundCosts(), Question{}, "{age: 0s, population: {devices: 2200}, writers: {share: 0%}}")
	if text := said(a); !strings.HasPrefix(text, "Rent 1 vCPU,") || !strings.Contains(text, "88 separate workspaces") || a.InOne.Cores != 5 {
		t.Error(text)
	}
	for _, people := range []string{"150", "300", "1100"} {
		if text := said(sized(t, builtIn(t), usual, "company", "population.people="+people)); strings.Count(text, "\n") > 30 {
			t.Errorf("it is too long:\n%s", text)
		}
	}
}

func TestUnknownsAreListedOnlyIfTheyMoveTheAnswer(t *testing.T) {
	a := sized(t, roundCosts(), Question{}, "{age: 0s, population: {devices: 2200, channels: [{open: yes}]}, writers: {share: 0%}}")
	if u := a.Unknowns; len(u) != 2 || u[0].Name != "Beats" || u[0].Low != nil || u[0].High.Cores != 2*a.Cores || u[1].High.Transfer < 3*a.Transfer {
		t.Error(said(a))
	}
	for _, u := range sized(t, builtIn(t), usual, "company", "population.people=1100").Unknowns {
		if u.Name == "The processor" && near(float64(u.High.Cores)/float64(u.Low.Cores), calibration.Apart, 0.05) {
			return
		}
	}
	t.Error("the processor does not move the cores by 2.3 times")
}

func TestAYearIsTheDefaultAgeOnlyWhereNoneIsStated(t *testing.T) {
	for text, want := range map[string]scenarios.Duration{
		"{population: {devices: 20}}": defaultAge, "{age: 0s, population: {devices: 20}}": 0,
		"{age: 3mo, population: {devices: 20}}": 3 * scenarios.Month, "{population: {devices: 20, history: 5}}": 0,
	} {
		a, b := sized(t, roundCosts(), Question{}, text), sized(t, roundCosts(), Question{After: new(scenarios.Day)}, text)
		if a.After != want || b.when() != "for 1 day" {
			t.Errorf("%s is sized at %s, and %s when asked for a day", text, a.After, b.when())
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
		return Of(from, s, q)
	}
	for says, spoil := range map[string]func(*Fleet, *Question, *results.Costs){
		"writers.size":        func(f *Fleet, _ *Question, _ *results.Costs) { f.Writers.Size = 1e9 },
		"more than the fleet": func(f *Fleet, _ *Question, _ *results.Costs) { f.GroupSize = 101 },
		"--headroom":          func(_ *Fleet, q *Question, _ *results.Costs) { q.Headroom = 1 },
		"--disk":              func(_ *Fleet, q *Question, _ *results.Costs) { q.Disk = 40 },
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
	if a, err := size(builtIn(t), sound, Question{}); err != nil || a.Held || !near(a.Deliveries, 5e6*24, 0.001) || a.Save(t.TempDir()) != nil {
		t.Errorf("the largest fleet gives %+v, %v", a, err)
	}
}

func TestAnOlderSearchSaysWhatItLacks(t *testing.T) {
	old := roundCosts()
	c := old.Costs
	c.Proxy, c.WorkspaceWrites, c.Relay.Subscription, c.Relay.ReconRow = results.ProcessCosts{}, 0, 0, 0
	if text := said(sized(t, old, Question{}, quietCompany)); !strings.Contains(text, "the rows that a RECON reads") || !strings.Contains(text, "did not measure: a proxy") {
		t.Error(text)
	}
	if a := sized(t, builtIn(t), Question{}, quietCompany); len(a.lacks) > 0 {
		t.Errorf("the built-in search lacks %v", a.lacks)
	}
}

func TestASizeGivesTheMonthInWhichAListOfFilesIsFull(t *testing.T) {
	// 60 devices in one group share two files on each of 21.7 working days of a month, so the 4,097th comes in the second.
	team := func(rate string) *Answer {
		return sized(t, builtIn(t), usual, "team", "population.channels=[]", "population.workspace_size=60", "events=[]", "files.rate="+rate)
	}
	busy, quiet := team("2/day"), team("0.1/day")
	if m := busy.Manifests; m.FullInMonth != 2 || m.Files != 4096 || !strings.Contains(said(busy), "is full in month 2") {
		t.Errorf("%+v\n%s", m, said(busy))
	}
	if m := quiet.Manifests; m.FullInMonth != 32 || m.Files != 1564 || m.Seconds <= 0 || m.Seconds > busy.Manifests.Seconds*1564/4096 {
		t.Errorf("%+v", m)
	}
}
