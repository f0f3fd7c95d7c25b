package learn

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

const (
	today = 1_790_000_000_000
	year  = 365 * day
)

// spread is n rows at even gaps over a span that ends today.
func spread(n int, span int64, size func() int64) (s sample) {
	for i := range int64(n) {
		s = append(s, row{today - span + (i+1)*span/int64(n), size(), 1})
	}
	return s
}

func fixed(size int64) func() int64 { return func() int64 { return size } }

// varied gives sizes as people's writing has them: most near the median, and a few many times larger.
func varied(median, sigma float64) func() int64 {
	random := rand.New(rand.NewPCG(1, uint64(median)))
	return func() int64 { return int64(median * math.Exp(sigma*random.NormFloat64())) }
}

func holding(people int, rows ...sample) *group {
	g := &group{workspace: "w", people: people}
	for _, s := range rows {
		g.envelopes.kept = append(g.envelopes.kept, s...)
	}
	g.envelopes.written, g.envelopes.recent, g.envelopes.week = int64(len(g.envelopes.kept)), g.envelopes.kept, g.envelopes.kept
	return g
}

func relay(devices, people int, groups ...*group) Facts {
	return Facts{workspaces: []workspace{{"w", devices, people}}, groups: groups, hasSizes: true, weekEnd: today}
}

func learned(t *testing.T, f Facts) (scenarios.Scenario, string) {
	t.Helper()
	text, err := f.Scenario()
	if err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Parse("learned", text)
	if err != nil {
		t.Fatal(err)
	}
	return s, string(text)
}

func TestAttestationsAreToldFromWritesOfVariedSizes(t *testing.T) {
	const week = 7 * day
	attestations := func() sample { return spread(20*5*41, week, varied(6000, 0.05)) }
	documents, chat := func() sample { return spread(3000, week, varied(1500, 0.7)) }, func(n int) sample { return spread(n, week, varied(700, 0.7)) }
	for name, c := range map[string]struct {
		groups []*group
		found  bool
	}{
		"in the busiest group":       {[]*group{holding(0, attestations(), documents()), holding(0, chat(900))}, true},
		"behind a busier group":      {[]*group{holding(0, spread(20_000, week, fixed(900))), holding(0, attestations(), documents())}, true},
		"in the only group":          {[]*group{holding(0, attestations(), documents())}, true},
		"none among varied sizes":    {[]*group{holding(0, documents()), holding(0, chat(900))}, false},
		"none where all are one":     {[]*group{holding(0, spread(4100, week, fixed(512)))}, false},
		"none if others are as many": {[]*group{holding(0, attestations()), holding(0, attestations())}, false},
	} {
		s, text := learned(t, relay(20, 10, c.groups...))
		if a := s.Attestations; (a != nil) != c.found || (c.found && (math.Abs(a.Every.D().Minutes()-15) > 1 || a.Size < 5800 || a.Size > 6200)) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestRecoveryKeysCountPeople(t *testing.T) {
	for _, c := range []struct {
		devices, keys int
		want          string
	}{
		{1000, 1000, "people: 1000 "}, {2048, 2048, "people: 2048 "}, {1000, 500, "devices_per_person: 2 "}, {1000, 550, "devices: 1000 "},
		{1000, 1, "GUESS: there are too few recovery keys"}, {2300, 1700, "devices_per_person: 2 "},
	} {
		if s, text := learned(t, relay(c.devices, c.keys)); int(s.Population.Devices) != c.devices || !strings.Contains(text, c.want) {
			t.Errorf("%+v:\n%s", c, text)
		}
	}
}

func TestTheBusiestHourIsAnEventAndLeavesTheRateAlone(t *testing.T) {
	calm, _ := learned(t, relay(50, 25, holding(0, spread(50_000, year, fixed(512)))))
	busy, text := learned(t, relay(50, 25, holding(0, spread(49_000, year, fixed(512)), spread(1000, hour-1000, fixed(512)))))
	if len(calm.Events) != 0 || len(busy.Events) != 1 || math.Abs(float64(busy.Writers.Rate/calm.Writers.Rate)-1) > 0.02 {
		t.Fatal(text)
	}
	if got := float64(busy.Events[0].Rate+busy.Writers.Rate) * 10 * 3600; math.Abs(got-1000) > 20 {
		t.Errorf("%v writes an hour:\n%s", got, text)
	}
}

func TestAYoungRelayIsMeasuredOverItsLife(t *testing.T) {
	if s, text := learned(t, relay(50, 25, holding(0, spread(1000, 100_000, fixed(600))))); s.Writers.Rate != 1 || s.Writers.Size != 600 {
		t.Error(text)
	}
}

func TestAStrayGroupOrWorkspaceWithSomeOldRowsChangesNeitherAgeNorSize(t *testing.T) {
	f := relay(50, 25, holding(0, spread(20_000, year, fixed(512))))
	want, _ := learned(t, f)
	other := holding(0, spread(90, 6*year, fixed(1<<20)))
	other.workspace = "other"
	f.workspaces, f.groups = append(f.workspaces, workspace{"other", 2, 1}), append(f.groups, other, holding(0, spread(15, 6*year, fixed(1<<20))))
	if got, text := learned(t, f); got.Aged() != want.Aged() || got.Writers.Size != 512 || got.Attestations != nil || got.Population.Devices != 50 {
		t.Error(text)
	}
}

func TestWorkspacesOfTwoSizesKeepTheirWrites(t *testing.T) {
	other := holding(0, spread(2000, year, fixed(512)))
	other.workspace = "other"
	f := relay(100, 50, holding(0, spread(20_000, year, fixed(512))), other)
	f.workspaces = append(f.workspaces, workspace{"other", 10, 5})
	s, text := learned(t, f)
	p := plan.Population(s)
	if n, _, _ := p.Stored(p.Workspaces); len(p.Workspaces) != 2 || n < 21_500 || n > 22_500 {
		t.Errorf("%d envelopes:\n%s", n, text)
	}
}

func TestEveryFigureIsMarked(t *testing.T) {
	f := relay(20, 10, holding(0, spread(8200, 14*day, fixed(2048))), holding(4, spread(500, 14*day, fixed(512))), holding(0, spread(50, day, fixed(512))))
	f.files, f.groups[0].commits.kept = spread(9, day, fixed(1<<20)), spread(90, 14*day, fixed(900))
	_, text := learned(t, f)
	for line := range strings.Lines(strings.TrimPrefix(text, header)) {
		if setting, comment, _ := strings.Cut(line, "#"); strings.Contains(setting, ": ") && !strings.Contains(comment, "measured") && !strings.Contains(comment, "GUESS") {
			t.Errorf("not marked: %s", line)
		}
	}
	if !strings.Contains(text, "size: 4,") || !strings.Contains(text, "files:") || !strings.Contains(text, "commits:") {
		t.Error(text)
	}
}

func TestAnyRelayGivesAScenarioThatCanBeRun(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pick := func(from ...int) int { return from[random.IntN(len(from))] }
	for range 60 {
		span := int64(pick(0, 500, hour, 2*day, year, 6*year))
		rows := func() sample {
			s, weight := spread(pick(0, 1, 3, 12), span, fixed(int64(pick(0, 1, 2048, 2<<30)))), pick(1, 1, 1000, 1e7)
			for i := range s {
				s[i].weight = float64(weight)
			}
			return s
		}
		f := Facts{files: rows(), hasSizes: pick(0, 1) == 1}
		for w := range pick(1, 1, 3) {
			devices := pick(2, 3, 30, 30, 2048, 4095)
			f.workspaces = append(f.workspaces, workspace{string(rune('a' + w)), devices, min(pick(0, 1, devices/2, devices, 3*devices), 4096-devices)})
			for range pick(0, 1, 2, 20, 20, 20, 300) {
				g := holding(pick(0, 0, 2, 4000), rows(), rows())
				g.workspace, g.commits.kept, g.envelopes.written = f.workspaces[w].name, rows(), int64(g.stored())*int64(pick(1, 1, 50))
				f.groups = append(f.groups, g)
			}
		}
		if f.weekEnd = today; len(f.groups) < 10 {
			studied(t, f, time.UTC, nil)
		} else {
			learned(t, f)
		}
	}
	crowd := relay(3, 3)
	for range 8192 {
		crowd.groups = append(crowd.groups, holding(0, spread(3, day, fixed(512))))
	}
	learned(t, crowd)
}

func TestARelayWithNobodyOnItIsRefused(t *testing.T) {
	for want, f := range map[string]Facts{"fewer than two": relay(1, 1), "that wealdsim made": {ours: 2}} {
		if _, err := f.Scenario(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
