package scenarios

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func loadsBack(t *testing.T, s Scenario) {
	s.Population.Channels = slices.Clone(s.Population.Channels)
	for i := range s.Population.Channels {
		s.Population.Channels[i].seats = 0 // only a forecast reads it
	}
	t.Helper()
	if again := parse(t, string(s.YAML())); !bytes.Equal(again.YAML(), s.YAML()) || !reflect.DeepEqual(again, s) {
		t.Errorf("wrote\n%s\nand then\n%s", s.YAML(), again.YAML())
	}
}

func TestEveryBuiltInLoadsBack(t *testing.T) {
	for _, name := range Names() {
		s, err := Load(name)
		if err != nil || s.Name != name || s.Description == "" {
			t.Fatalf("%s loads as %q: %v", name, s.Name, err)
		}
		loadsBack(t, s)
	}
}

func TestEdgeValuesLoadBack(t *testing.T) {
	for _, override := range []string{
		"seed=0", "writers.rate=1/7d", "writers.rate=0", "writers.share=0%", "relay.presence=off",
		"thresholds=[{figure: ack.max, min: 0s}, {figure: downgrades, max: 0, abort: yes}]",
		"events=[{do: skew-clock, for: 1.5ms, skew: -1h}]",
	} {
		loadsBack(t, parse(t, clean, override))
	}
}

func TestHostileNamesLoadBack(t *testing.T) {
	hostile := []string{
		"null", "~", "no", "1e3", "a: b", "# c", "- x", "*a", "&a", "!t", "|", ">", "---", "<<", "%", `"`, "'", `\`, `\n`, "{", "]",
		"<script>", "../x", "a\nseed: 9", "\x1b[31m", "\x00", "\xff", "\u202e", "\u2028", "\ufeff", "é", "日本", "🌲", "a  b",
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, first := range hostile {
		for _, name := range []string{first, first + hostile[rng.IntN(len(hostile))], hostile[rng.IntN(len(hostile))] + " " + first} {
			if strings.TrimSpace(name) == "" || name[0] == '{' {
				name = "x" + name // neither blank, nor a mapping in an override
			}
			s := parse(t, clean, "name="+name, "description="+name)
			if strings.ContainsFunc(s.Name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
				t.Errorf("%q could move a cursor", s.Name)
			}
			loadsBack(t, s)
		}
	}
}
