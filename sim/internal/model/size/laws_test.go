package size

import (
	"encoding/json"
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wealdsim/plots"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
)

// company is a drawn scenario in a file, with a drawn question.
type company struct {
	*testing.T
	*rand.Rand
	file, text string
	people     int
	question   Question
}

func (c *company) between(low, high float64) float64 { return low * math.Pow(high/low, c.Float64()) }

func (c *company) maybe(format string, figures ...any) string {
	if c.IntN(2) == 0 {
		return ""
	}
	return fmt.Sprintf(format, figures...)
}

// forDrawn tests a law on so many companies, each from its own seed.
func forDrawn(t *testing.T, n int, law func(*company)) {
	t.Parallel()
	dir := t.TempDir()
	for seed := range n {
		c := &company{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 29)), file: filepath.Join(dir, "drawn.yaml")}
		c.people = int(c.between(3, 1300))
		c.text = fmt.Sprintf("population:\n  people: %d\n  devices_per_person: %d\n", c.people, 1+c.IntN(2))
		if c.IntN(5) == 0 {
			c.text += fmt.Sprintf("  workspace_size: %.0f\n", c.between(4, 200))
		}
		c.text += "  channels:\n    - {name: general, open: yes" + c.maybe(", rate: %.1f/h", c.between(1, 600)) + "}\n" +
			c.maybe("    - {count: %.0f, size: %.0f%s}\n", c.between(1, 30), c.between(2, 12), c.maybe(", rate: %.1f/h", c.between(1, 30))) +
			fmt.Sprintf("beats: {every: %.0fs}\nwriters: {share: %.0f%%, rate: %.1f/h, size: %.0fB}\n", c.between(5, 60), c.between(5, 100), c.between(1, 200), c.between(200, 30e3)) +
			c.maybe("attestations: yes\n") + c.maybe("commits: {rate: %.0f/day}\n", c.between(1, 10)) + c.maybe("retention: %.0fd\n", c.between(7, 400)) +
			c.maybe("files: {rate: %.0f/day, size: %.0fKiB}\n", c.between(1, 20), c.between(10, 9000)) + c.maybe("calls: {at_once: 1, people: 2}\n") +
			c.maybe("machine: {flush: %.1fms, database_rtt: %.1fms}\n", c.between(0.5, 30), c.between(0.2, 10)) +
			c.maybe("cursors: {share: 1%%}\n") + c.maybe("service: {ack: %.0fms, return: %.0fs}\n", c.between(50, 2000), c.between(20, 900)) +
			c.maybe("thresholds: [{figure: join_month.max, max: %.0fs}]\n", c.between(30, 3000)) + "events:\n  - {at: 1s, do: join}\n" +
			c.maybe("  - {at: 5s, for: 20s, do: typing-burst, channel: general}\n") + c.maybe("  - {at: 15s, for: 20s, do: envelope-burst, rate: 1/min, ramp_to: 9/min}\n") +
			c.maybe("  - {at: 20s, for: 5s, do: drop, devices: 50%%}\n") + c.maybe("  - {at: 0s, for: 50s, do: churn, rate: 2/h}\n") + c.maybe("  - {at: 30s, do: file-burst}\n")
		c.question = Question{Stalled: 0.01, Headroom: scenarios.Share(c.IntN(5)) / 10, After: new(scenarios.Duration(c.between(1, 40)) * scenarios.Month)}
		if err := os.WriteFile(c.file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if law(c); t.Failed() {
			t.Fatalf("seed %d, with %+v after %s:\n%s", seed, c.question, c.question.After, c.text)
		}
	}
}

func (c *company) load(overrides ...string) scenarios.Scenario {
	s, err := scenarios.LoadFleet(c.file, overrides...)
	if err != nil {
		c.Fatal(err)
	}
	return s
}

func (c *company) ask(q Question, overrides ...string) *Answer {
	a, err := Of(builtIn(c.T), c.load(overrides...), q)
	if err != nil {
		c.Fatal(err)
	}
	return a
}

// needsNoLess compares the figures before they are rounded, so that no dip hides within a step.
// It spares the tiniest fleets that, since a person more can change which of their channels hold everyone.
func (c *company) needsNoLess(what string, less, more *form) {
	needs := func(f *form) []float64 {
		cores, held := f.cores()
		if !held {
			return slices.Repeat([]float64{math.Inf(1)}, 6)
		}
		if r := f.rental(); less.devices() < 16 {
			return []float64{float64(cores), float64(r.Memory), float64(r.Disk), float64(r.Transfer)}
		}
		return []float64{float64(cores), f.memory(cores), f.disk(), f.transfer(), f.busiest(1e-9).cpu, f.restart.seconds(4)}
	}
	lower, upper := needs(less), needs(more)
	for i := range min(len(lower), len(upper)) {
		if upper[i] < lower[i]*(1-1e-9) {
			c.Errorf("%s needs %v, and with less of it %v", what, upper, lower)
			return
		}
	}
}

func TestMoreNeverNeedsLess(t *testing.T) {
	forDrawn(t, 300, func(c *company) {
		s := c.question.settle(c.load())
		f := model{Question: c.question, costs: new(calibration.BuiltIn())}.of(s)
		with := func(change func(*scenarios.Scenario)) *form {
			changed := s
			change(&changed)
			return f.of(changed)
		}
		from := f.of(s.WithDevices(int(c.between(2, 2*float64(f.devices())))))
		for range 12 {
			next := f.of(f.settle(c.load(fmt.Sprint("population.devices=", from.devices()+1))))
			c.needsNoLess(fmt.Sprint("device ", next.devices()), from, next)
			from = next
		}
		times := c.between(1, 3)
		for what, change := range map[string]func(*scenarios.Scenario){
			"more writing":     func(s *scenarios.Scenario) { s.Writers.Rate *= scenarios.Rate(times) },
			"more writers":     func(s *scenarios.Scenario) { s.Writers.Share = min(s.Writers.Share*scenarios.Share(times), 1) },
			"more beats":       func(s *scenarios.Scenario) { s.Beats.Every = scenarios.Duration(float64(s.Beats.Every) / times) },
			"larger envelopes": func(s *scenarios.Scenario) { s.Writers.Size = scenarios.Size(float64(s.Writers.Size) * times) },
			"a greater age":    func(s *scenarios.Scenario) { s.Age = new(scenarios.Duration(float64(s.Aged()) * times)) },
			"a slower disk":    func(s *scenarios.Scenario) { s.Machine.Flush += 5e6 },
			"a longer way":     func(s *scenarios.Scenario) { s.Machine.DatabaseRTT += 1e6 },
			"farther devices":  func(s *scenarios.Scenario) { s.Population.RTT += 20e6 },
			"no retention":     func(s *scenarios.Scenario) { s.Retention = 0 },
		} {
			c.needsNoLess(what, f, with(change))
		}
		for what, omit := range map[string]func(*scenarios.Scenario){
			"presence":     func(s *scenarios.Scenario) { s.Relay.Presence = false },
			"writing":      func(s *scenarios.Scenario) { s.Writers.Share = 0 },
			"attestations": func(s *scenarios.Scenario) { s.Attestations = nil },
			"commits":      func(s *scenarios.Scenario) { s.Commits = nil },
			"files":        func(s *scenarios.Scenario) { s.Files = nil },
			"calls":        func(s *scenarios.Scenario) { s.Calls = nil },
			"cursors":      func(s *scenarios.Scenario) { s.Cursors = nil },
		} {
			c.needsNoLess(what, with(omit), f)
		}
		for i, e := range s.Events {
			c.needsNoLess(label(e), with(func(s *scenarios.Scenario) { s.Events = slices.Delete(slices.Clone(s.Events), i, i+1) }), f)
		}
	})
}

func TestALargerMachineHoldsNoFewerAndLastsNoLessLong(t *testing.T) {
	forDrawn(t, 100, func(c *company) {
		q := c.question
		q.Cores, q.Memory, q.Disk = c.between(0.25, 30), scenarios.Size(c.between(1e9, 30e9)), scenarios.Size(c.between(10e9, 5e12))
		small := c.ask(q)
		*[]*scenarios.Size{&q.Memory, &q.Disk, new(scenarios.Size)}[c.IntN(3)] *= 2
		q.Cores += float64(c.IntN(3))
		if large := c.ask(q); large.Holds.Devices < small.Holds.Devices || large.Lasts.months() < small.Lasts.months() {
			c.Errorf("%+v holds %+v until %d, and a smaller one %+v until %d", q, large.Holds, large.Lasts.months(), small.Holds, small.Lasts.months())
		}
	})
}

var toRent = regexp.MustCompile(`^Rent ([\d,]+) vCPUs?, (.*) of memory, (.*) of disk and (.*) of transfer a month\.`)

// typedBack reads the machine from the first line, as the flags would read it.
func typedBack(t *testing.T, said string) (r rental) {
	t.Helper()
	words := toRent.FindStringSubmatch(said)
	if words == nil {
		return r
	}
	var cores scenarios.Count
	var sizes [3]scenarios.Size
	err := cores.UnmarshalText([]byte(words[1]))
	for i := 0; i < len(sizes) && err == nil; i++ {
		err = sizes[i].UnmarshalText([]byte(words[i+2]))
	}
	if err != nil {
		t.Fatal(err)
	}
	return rental{true, int(cores), int64(sizes[0]), int64(sizes[1]), int64(sizes[2])}
}

func TestTheNamedMachineHoldsTheFleetAndAdviceDoesWhatItSays(t *testing.T) {
	named, advised := 0, 0
	forDrawn(t, 150, func(c *company) {
		a, q := c.ask(c.question), c.question
		if r := typedBack(t, said(a)); a.Held {
			named++
			q.Cores, q.Memory, q.Disk = float64(r.Cores), scenarios.Size(r.Memory), scenarios.Size(r.Disk)
			back := c.ask(q)
			if back.Holds.Devices < a.Devices || scenarios.Duration(back.Lasts.months())*scenarios.Month <= a.After {
				c.Errorf("%s\ntyped back:\n%s", said(a), said(back))
			}
			if full := c.ask(q, fmt.Sprint("population.devices=", back.Holds.Devices)); q.asked().lacks(full.fleet) != nil {
				c.Errorf("it was to hold %d devices:\n%s", back.Holds.Devices, said(full))
			}
			if r.Cores > 1 && a.fleet.tooMuch(float64(r.Cores-1)) == "" {
				c.Errorf("one core fewer would do:\n%s", said(a))
			}
			a = back
		}
		for _, v := range a.Advice {
			advised++
			then, overrides := q, []string{v.Flags[1]}
			switch v.Flags[0] {
			case "--devices":
				overrides[0] = "population.devices=" + v.Flags[1]
			case "--recover-within":
				if overrides = nil; then.RecoverWithin.UnmarshalText([]byte(v.Flags[1])) != nil {
					c.Fatal(v.Flags)
				}
			}
			if got := c.ask(then, overrides...); got.rental != v.rental || (v.Lasts != nil && !reflect.DeepEqual(v.Lasts, got.Lasts)) {
				c.Errorf("%+v, followed, gives\n%s", v, said(got))
			}
		}
	})
	if named < 75 || advised < 50 {
		t.Errorf("only %d machines and %d pieces of advice were tried", named, advised)
	}
}

func TestTwoSpellingsOfOneCompanyGiveOneAnswer(t *testing.T) {
	forDrawn(t, 60, func(c *company) {
		people, each := int(c.between(2, 3000)), int(c.load().Population.DevicesPerPerson)
		byPeople, byDevices := c.ask(c.question, fmt.Sprint("population.people=", people)), c.ask(c.question, fmt.Sprint("population.devices=", people*each))
		squeezed := c.ask(c.question, fmt.Sprint("population.people=", people), "seed=7", "duration=120s", "slow=3")
		if said(byPeople) != said(byDevices) || squeezed.rental != byPeople.rental {
			c.Errorf("%s\nand\n%s\nand\n%s", said(byPeople), said(byDevices), said(squeezed))
		}
		q := c.question
		q.Grow = 2
		if grown, twice := c.ask(q).Grown, c.ask(q, fmt.Sprint("population.people=", 2*c.people)); grown.rental != twice.rental {
			c.Errorf("grown, it needs %s, and with twice the people %s", grown.rental, twice.rental)
		}
	})
}

func TestEveryFormOfTheAnswerHasTheSameFigures(t *testing.T) {
	forDrawn(t, 4, func(c *company) {
		a, dir := c.ask(c.question), c.TempDir()
		if err := a.Save(dir); err != nil {
			c.Fatal(err)
		}
		read := func(name string) string {
			b, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				c.Fatal(err)
			}
			return string(b)
		}
		var stored struct {
			rental
			Machines []struct {
				Cores   float64
				Restart float64 `json:"restart_seconds"`
				Passes  *bool   `json:"passes_scenario"`
			}
		}
		if err := json.Unmarshal([]byte(read("size.json")), &stored); err != nil {
			c.Fatal(err)
		}
		terminal, page := said(a), html.UnescapeString(read("report.html"))
		headline, _, _ := strings.Cut(terminal, "\n")
		if (a.Held && typedBack(t, terminal) != stored.rental) || !strings.Contains(page, headline) || !strings.Contains(read("size.md"), headline) {
			c.Errorf("%+v:\n%s", stored, terminal)
		}
		for _, m := range stored.Machines {
			row := regexp.MustCompile(`a restart takes.*?\W` + timeText(m.Restart))
			if m.Restart > 0 && (!row.MatchString(terminal) || !row.MatchString(strings.ReplaceAll(page, "\n", " ")) || m.Passes == nil) {
				c.Errorf("no restart of %g s on %g cores:\n%s", m.Restart, m.Cores, terminal)
			}
		}
		if !a.Held {
			return
		}
		for _, at := range []plots.Size{a.byDevices().Asked, a.byDevices().Curve[plotted/2], a.byMonths().Asked} {
			if (rental{true, int(at.Cores), int64(at.Memory), int64(at.Disk), int64(at.Transfer)}) != stored.rental {
				c.Errorf("a plot has %+v, and the answer %+v", at, stored.rental)
			}
		}
	})
}
