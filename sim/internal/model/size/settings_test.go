package size

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

type service struct {
	Image       string
	Environment map[string]string
	Command     []string
	Shm         string `yaml:"shm_size"`
}

func overrideFor(t *testing.T, q Question, scenario string) map[string]service {
	t.Helper()
	var compose struct{ Services map[string]service }
	if err := yaml.Unmarshal(composeOverride(sized(t, builtIn(t), q, scenario).Settings), &compose); err != nil {
		t.Fatal(err)
	}
	return compose.Services
}

const withCalls = "{age: 0s, population: {devices: 700, one_workspace: yes}, calls: {at_once: 14}}"

func TestTheOverrideFileNamesTheImageAndMakesRoomForThePool(t *testing.T) {
	q := usual
	q.Cores = 64
	services := overrideFor(t, q, withCalls)
	relay, postgres := services["relay"], services["postgres"]
	want := map[string]string{
		"WEALD_RELAY_MAX_CONNECTIONS": "1000", "WEALD_RELAY_DB_POOL_SIZE": "128", "WEALD_RELAY_LIVE": "on", "WEALD_RELAY_LIVE_FANOUT": "process",
		"WEALD_RELAY_CALLS": "on", "WEALD_RELAY_MAX_CONCURRENT_CALLS": "20", "WEALD_RELAY_IMAGE_DIGEST": "${WEALD_RELAY_IMAGE_DIGEST:-}",
	}
	if len(services) != 2 || !maps.Equal(relay.Environment, want) || !strings.HasSuffix(relay.Image, "v0.1.27}") || postgres.Command[2] != "max_connections=148" || postgres.Shm == "" {
		t.Errorf("%+v", services)
	}
}

func TestTheRealRelayServesWithTheOverrideFilesSettings(t *testing.T) {
	if os.Getenv("WEALDRELAY_BIN") == "" {
		t.Skip("set WEALDRELAY_BIN to start the real relay with the settings of an override file")
	}
	for _, scenario := range []string{"team", withCalls, "{relay: {presence: off, calls: off}}"} {
		settings := overrideFor(t, usual, scenario)["relay"].Environment
		settings["WEALD_RELAY_IMAGE_DIGEST"] = "" // as Compose leaves it when .env has none
		s, err := scenarios.Load("smoke", "duration=3s", "relay.presence="+settings["WEALD_RELAY_LIVE"], "require=[no-silent-loss]")
		if err != nil {
			t.Fatal(err)
		}
		r, err := sim.Run(t.Context(), s, sim.Options{Target: sim.Target{RelayBin: os.Getenv("WEALDRELAY_BIN"), Settings: settings}})
		if err != nil || r.Summary.Verdict == results.Fail || r.Summary.Counters[results.EnvelopesAcked] == 0 {
			t.Errorf("with %v: %v", settings, err)
		}
	}
}
