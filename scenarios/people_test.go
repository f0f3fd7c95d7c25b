package scenarios

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const office = `population:
  people: 1100
  devices_per_person: 2
  channels:
    - {name: general, open: yes, rate: 110/min}
    - {name: all-hands, size: 1100}
    - {name: team, count: 150, size: 12, rate: 2/min}
    - {name: sales, size: 110, rate: 10/min}
`

func TestWhatAnOperatorCannotMeanIsRefused(t *testing.T) {
	const named = "events: [{name: Lunch, at: 1s, do: beats-at-once}], "
	for text, want := range map[string]string{
		"population: {people: 30, devices: 50, devices_per_person: 2}":            "have 60 devices, and population.devices is 50",
		"population: {people: 0}":                                                 "population.people: counted in devices, 0 is outside",
		"population: {channels: {open: yes, size: 5}}":                            "either open or size",
		"events: {at: 1s, do: drop, count: 5, devices: 5%}":                       "either count or devices",
		"events: {at: 1s, do: drop, count: 101}":                                  "101 is outside",
		"events: {at: 1s, do: drop, count: 0}":                                    "a count of 1 or more",
		"events: [{name: A b, do: drop}, {name: a  B, do: drop}]":                 "another event has this name",
		"thresholds: {figure: ack.p99, max: 1s, during: x}":                       "no event has a name",
		named + "thresholds: {figure: ack.p99, max: 1s, during: lunc}":            `unknown event "lunc"`,
		named + "thresholds: {figure: downgrades, max: 1, during: lunch}":         "not measured for one event",
		named + "thresholds: {figure: reconnected_after, max: 1s, during: lunch}": "no recovery",
		"attestations: often":                                                     "takes yes, no",
	} {
		if _, err := Parse("test", []byte("{"+text+"}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want … %s …", text, err, want)
		}
	}
}

func TestChannelsScaleWithTheCompany(t *testing.T) {
	for set, want := range map[string]string{
		"seed=2":                 "2200: 1×0 110/min, 1×1100 0/s, 150×12 2/min, 1×110 10/min",
		"population.devices=200": "200: 1×0 10/min, 1×1100 0/s, 14×12 2/min, 1×10 54.5454545455/h",
		"population.people=1320": "2640: 1×0 132/min, 1×1320 0/s, 180×12 2/min, 1×132 12/min",

		"population.people=110 population.channels.2.count=7 population.channels.0.rate=1/s": "220: 1×0 1/s, 1×1100 0/s, 7×12 2/min, 1×11 1/min",
	} {
		s := parse(t, office, strings.Split(set, " ")...)
		var got []string
		for _, c := range s.Population.Channels {
			got = append(got, fmt.Sprintf("%s×%s %s", c.Count, c.Size, c.Rate))
		}
		if text := s.Population.Devices.String() + ": " + strings.Join(got, ", "); text != want {
			t.Errorf("with %s: %s, want %s", set, text, want)
		}
		loadsBack(t, s)
	}
}

func TestAPersonKeepsAboutAsManyChannelsAtAnySize(t *testing.T) {
	each := func(pop Population) (n float64) {
		for _, c := range pop.Channels {
			n += float64(c.Count*c.holds(pop.workspacePeople())) / float64(pop.workspacePeople())
		}
		return n
	}
	want := each(parse(t, office).Population)
	for devices := 20; devices < 2730; devices += 37 {
		s := parse(t, office, fmt.Sprint("population.devices=", devices))
		if got := each(s.Population); math.Abs(got/want-1) > 0.15 {
			t.Errorf("at %d devices a person is in %.2f channels, and not %.2f", devices, got, want)
		}
		loadsBack(t, s)
	}
}

func TestRecoveryKeysCountAgainstTheAccessSet(t *testing.T) {
	file := filepath.Join(t.TempDir(), "ours.yaml")
	for population, want := range map[string]string{
		"people: 2048": "", "people: 2049": "4,098 entries", "people: 1365, devices_per_person: 2": "",
		"devices: 2731, devices_per_person: 2": "holds 1,365 people", "devices: 2048": "", "devices: 2049": "may have no room",
	} {
		text := []byte("population: {one_workspace: yes, " + population + "}")
		if err := os.WriteFile(file, text, 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Load(file)
		said := s.Warning()
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, want) || (said == "") != (want == "") {
			t.Errorf("%s: got %q, want … %s …", population, said, want)
		}
		parse(t, string(text)) // as a stored result's scenario is opened
	}
	s := parse(t, "population: {one_workspace: yes, people: 1365, devices_per_person: 2}")
	if s.Events = []Event{{Do: "join", Count: 2}}; s.checkAccessSet() == nil || s.FullWorkspace() != 2726 {
		t.Errorf("with two who join, a workspace starts with up to %d devices, and 2,730 draw %v", s.FullWorkspace(), s.checkAccessSet())
	}
}

func TestASectionIsSwitchedOnOrOffByOneWord(t *testing.T) {
	on, off := parse(t, "attestations: Yes"), parse(t, "commits: {rate: 1/s}", "commits=no")
	changed := parse(t, "attestations: yes", "attestations.size=1KiB")
	if on.Attestations.Size != 2048 || off.Commits != nil || changed.Attestations.Size != 1024 || changed.Attestations.Every != on.Attestations.Every {
		t.Errorf("got %+v, %+v and %+v", on.Attestations, off.Commits, changed.Attestations)
	}
}
