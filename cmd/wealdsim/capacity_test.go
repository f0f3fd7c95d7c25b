package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wealdsim/results"
)

// oneLoad is a search of one light load. Its thresholds are so loose that a busy machine cannot fail them.
var oneLoad = with("capacity", "smoke", "--min-devices", "20", "--max-devices", "20", "--duration", "2s", "--skip-costs",
	"--set", "thresholds=[{figure: ack.max, max: 1min}, {figure: delivery.max, max: 1min}]")

func givesNoAnswer(t *testing.T, p *program) {
	t.Helper()
	if strings.Contains(p.said(), "Capacity:") {
		t.Errorf("it gave an answer:\n%s", p.said())
	}
}

func TestASearchNeverAnswersForARelayThatItDidNotReach(t *testing.T) {
	t.Parallel()
	hub, address := startHub(t)
	dir := t.TempDir()
	search := func(address string) *program {
		return wealdsim(t, oneLoad, with("--out", dir, "--target", "ws://"+address+"/?token=hush"))
	}
	stopped := search(address)
	eventually(t, "a trial passes", func() bool { return strings.Contains(stopped.said(), "at 20: pass") })
	_ = stopped.cmd.Process.Signal(os.Interrupt)
	stopped.exits(3, "the search was stopped")

	_ = hub.cmd.Process.Kill()
	hub.exits(-1)
	givesNoAnswer(t, search(address).exits(3, "cannot reach the relay"))
	givesNoAnswer(t, search(freeAddress(t)).exits(2, "differs in its target"))

	hub = startHubAt(t, address)
	search(address).exits(0, "The search was resumed", "Capacity: at least 20 devices.")
	givesNoAnswer(t, search(address).exits(2, "holds a finished search", "wealdsim report"))
	_ = hub.cmd.Process.Kill()
	hub.exits(-1)
	givesNoAnswer(t, search(address).exits(2, "holds a finished search"))

	stored, err := os.ReadFile(filepath.Join(dir, results.CapacityFile))
	if err != nil || strings.Contains(string(stored), "hush") {
		t.Errorf("the URL's query was stored, or nothing was: %v", err)
	}
}

func TestASearchThatOnlyTheGeneratorSpoiledIsInconclusive(t *testing.T) {
	t.Parallel()
	start(t, "sh", "-c", "ulimit -n 64; exec wealdsim capacity smoke --min-devices 200 --max-devices 200").
		exits(3, "trial-02 at 200: inconclusive", "Capacity: not known", "Bottleneck: generator")
}

func TestASearchFailsIfTheRelayRefusesTheLeastLoad(t *testing.T) {
	t.Parallel()
	wealdsimWith(t, "WEALD_RELAY_MAX_CONNECTIONS=10", oneLoad, with("--virtual")).
		exits(1, "Modelled capacity: no load that was tried held", "Bottleneck: connection-cap")
}
