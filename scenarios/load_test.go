package scenarios

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const clean = `name: clean
duration: 20s
population:
  devices: 10000
  workspace_size: 1000
writers:
  size: 4KiB
events:
  - at: 4s
    for: 10s
    do: beat-burst
    rate: 6/min
require: [no-silent-loss]
`

func parse(t *testing.T, source string, overrides ...string) Scenario {
	t.Helper()
	s, err := Parse("mine.yaml", []byte(source), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func refused(t *testing.T, source, want string, overrides ...string) {
	t.Helper()
	if _, err := Parse("mine.yaml", []byte(source), overrides...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.60q %v: got %.200v, want … %s …", source, overrides, err, want)
	}
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
		return s
	}
	for name, source := range map[string]string{
		"BOM":              "\ufeff" + clean,
		"UTF-16 LE":        utf16(unicode.LittleEndian),
		"UTF-16 BE":        utf16(unicode.BigEndian),
		"CRLF":             edited("\n", "\r\n"),
		"CR":               edited("\n", "\r"),
		"no last newline":  strings.TrimSpace(clean),
		"comments":         "# mine\n" + edited("\n", " # why\n\n"),
		"document markers": "%YAML 1.2\n---\n" + clean + "...\n",
		"letter case":      edited("duration", "Duration", "workspace_size", "Workspace Size", "beat-burst", "BEAT_BURST", "no-silent-loss", "No Silent Loss"),
		"spaced units":     edited("20s", "20 s", "4KiB", "4 KiB", "10000", "10_000", "1000", "1,000"),
		"no-break spaces":  edited(" ", "\u00a0"),
		"quotes":           edited("20s", `"20s"`, "10000", "'10000'", "duration", `"duration"`),
		"a list of one":    edited("[no-silent-loss]", "no-silent-loss"),
		"a merge key":      edited("- at: 4s", "- <<: {at: 4s, for: 1s}"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, source); !reflect.DeepEqual(got, parse(t, clean)) {
				t.Errorf("got\n%s", got.YAML())
			}
		})
	}
}

func TestErrorsGiveFileLineAndCause(t *testing.T) {
	for source, want := range map[string]string{
		edited("20s", "20"):                          `mine.yaml:2: duration: "20" has no unit`,
		edited("10000", "1,5"):                       "mine.yaml:4: devices: the comma",
		edited("10000", "1.000"):                     `mine.yaml:4: devices: "1.000" is not a whole number`,
		edited("10000", ""):                          "mine.yaml:4: devices has no value",
		edited("population", "populaton"):            `mine.yaml:3: unknown key "populaton"; did you mean "population"?`,
		edited("devices", "devcies"):                 `mine.yaml:4: unknown key "devcies"; did you mean "devices"?`,
		edited("rate", "ratte"):                      `mine.yaml:12: unknown key "ratte"; did you mean "rate"?`,
		edited("beat-burst", "beat-brust"):           `mine.yaml:11: do: unknown name "beat-brust"; did you mean "beat-burst"?`,
		edited("silent", "silnet"):                   `mine.yaml:13: require: unknown name "no-silnet-loss"; did you mean "no-silent-loss"?`,
		edited("rate: 6/min", "delay: 1s"):           `mine.yaml:12: beat-burst does not take "delay"`,
		edited("    rate: 6/min\n", ""):              `mine.yaml:9: beat-burst needs "rate"`,
		edited("for: 10s", "for: 17s"):               "mine.yaml:10: events.0.for: the event ends at 21s",
		edited("[no-silent-loss]", "[]"):             "mine.yaml:13: require: name at least one check",
		edited("name: clean", "name: !env NAME"):     `mine.yaml:1: the tag "!env"`,
		edited("  devices", "\tdevices"):             "mine.yaml:4: this line is indented with a tab",
		clean + "Duration: 5s\n":                     `mine.yaml:14: "duration" is given twice`,
		clean + "---\nname: second\n":                "mine.yaml:15: a second YAML document",
		clean + "thresholds: {figure: ack.p99}\n":    "mine.yaml:14: thresholds.0: a threshold needs a max or a min",
		"thresholds: [{figure: ack.p99, max: 5}]":    "has no unit",
		"thresholds: [{figure: beat_shed, max: 5}]":  `did you mean "beats_shed"?`,
		"events: {do: skew-clock, for: 1s, skew: 0}": "skew: must not be zero",
		"name: [a\n":                                 "mine.yaml:1:",
		"# nothing\n":                                "the file is empty",
	} {
		refused(t, source, want)
	}
}

func TestUnknownKeysAreNeverIgnored(t *testing.T) {
	for _, place := range []string{
		"{%s}", "population: {%s}", "population: {workspaces: [{%s}]}", "beats: {%s}", "writers: {%s}", "relay: {%s}",
		"events: [{do: drop, %s}]", "thresholds: [{%s}]", "beats: {<<: {%s}}",
	} {
		for _, pair := range []string{"extra: 1", "extra: null"} {
			refused(t, fmt.Sprintf(place, pair), `unknown key "extra"`)
		}
	}
}

func TestOverrides(t *testing.T) {
	s := parse(t, clean, "Duration=10s", "events[0].rate=2/s", "beats.every=5 s", "seed=18446744073709551615", "allow-fail=[limits-hold]")
	e := s.Events[0]
	if s.Duration.D() != 10*time.Second || e.At.D() != 2*time.Second || e.For.D() != 5*time.Second || e.Rate != 2 ||
		s.Beats.Every.D() != 5*time.Second || s.Seed != 1<<64-1 || len(s.AllowFail) != 1 {
		t.Errorf("got\n%s", s.YAML())
	}
	for override, want := range map[string]string{
		"writers.rat=1/s":      `setting "writers.rat=1/s": unknown key "rat"; did you mean "rate"?`,
		"writers.rate":         "key=value",
		"events.1.for=1s":      "count from 0",
		"name.first=x":         `there is no "first"`,
		"duration=20":          "no unit",
		"duration=0s":          `setting "duration=0s": duration:`,
		"population.devices=1": `setting "population.devices=1": population.devices: 1 is outside the limits`,
	} {
		refused(t, clean, want, override)
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for source, want := range map[string]string{
		clean + strings.Repeat("#", 256<<10): "256KiB at most",
		bomb:                                 "once aliases are expanded",
		"events: &e [*e]":                    "once aliases are expanded",
		strings.Repeat("[", 10_000):          "nested more than",
		strings.Repeat("- ", 10_000):         "nested more than",
		"events: [" + strings.Repeat("{do: drop}, ", 201) + "]": "0 to 200",
		edited("10000", "2,000,001"):                            "2 to 2000000",
		edited("size: 1000", "size: 4095"):                      "limit of 4,094",
		edited("6/min", "1001/s"):                               "to 1000/s",
		edited("6/min", "0/s"):                                  "outside the limits",
		edited("20s", "8d"):                                     "to 7d",
		edited("4KiB", "1025KiB"):                               "to 1MiB",
		"novelty: 1\nformat: 2\n":                               "mine.yaml:2: format 2 is newer",
	} {
		refused(t, source, want)
	}
}

func TestLoadTellsNamesFromFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my run .yaml")
	if err := os.WriteFile(path, []byte("seed: 7"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s, err := Load(path); err != nil || s.Name != "my run" || s.Seed != 7 {
		t.Errorf("got %q, %v", s.Name, err)
	}
	for name, want := range map[string]string{"mixd": `did you mean "mixed"?`, path + "x": "cannot read", t.TempDir(): "cannot read"} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzParse holds whatever loads to loading back from its own YAML.
func FuzzParse(f *testing.F) {
	f.Add([]byte(clean), "seed=2")
	f.Add([]byte("beats: &b {every: 1s}\nname: |\n  x\nthresholds: {figure: ack.max, max: 1s}"), "events=[{do: drop}]")
	for _, name := range Names() {
		source, _ := Source(name)
		f.Add(source, "duration=90s")
	}
	f.Fuzz(func(t *testing.T, source []byte, override string) {
		for _, overrides := range [][]string{nil, {override}} {
			s, err := Parse("mine.yaml", source, overrides...)
			if err == nil {
				if again := parse(t, string(s.YAML())); !bytes.Equal(again.YAML(), s.YAML()) {
					t.Errorf("wrote\n%s\nand then\n%s", s.YAML(), again.YAML())
				}
			} else if !strings.HasPrefix(err.Error(), "mine.yaml") && !strings.HasPrefix(err.Error(), "setting ") {
				t.Errorf("the error names no place: %v", err)
			}
		}
	})
}
