package stack

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wealdsim/scenarios"
)

func TestSetupTellsTargetsApartAndHoldsNoSecret(t *testing.T) {
	program := func(text string) string {
		path := filepath.Join(t.TempDir(), "wealdrelay")
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	setup := func(s Spec) map[string]string {
		m, err := s.Setup(scenarios.Scenario{})
		if err != nil || strings.Contains(fmt.Sprint(m), "hunter2") {
			t.Errorf("%v, %v", m, err)
		}
		return m
	}
	const a, b = "ws://127.0.0.1:1", "ws://127.0.0.1:2"
	for name, c := range map[string]struct {
		one, other Spec
		same       bool
	}{
		"a copy of the build": {Spec{RelayBin: program("1")}, Spec{RelayBin: program("1")}, true},
		"another build":       {Spec{RelayBin: program("1")}, Spec{RelayBin: program("2")}, false},
		"another database":    {Spec{RelayBin: program("1")}, Spec{RelayBin: program("1"), DatabaseURL: "postgres://u:hunter2@h/d"}, false},
		"another setting":     {Spec{}, Spec{Settings: map[string]string{"WEALD_RELAY_MAX_CONNECTIONS": "9"}}, false},
		"a secret setting":    {Spec{}, Spec{Settings: map[string]string{"WEALD_RELAY_OPERATOR_TOKEN": "hunter2"}}, true},
		"another spelling":    {Spec{URLs: []string{a}}, Spec{URLs: []string{"http://u:hunter2@127.0.0.1:1/relay?key=hunter2"}}, true},
		"a second address":    {Spec{URLs: []string{a}}, Spec{URLs: []string{a, b}}, false},
	} {
		if one, other := setup(c.one), setup(c.other); maps.Equal(one, other) != c.same {
			t.Errorf("%s: %v and %v", name, one, other)
		}
	}
}
