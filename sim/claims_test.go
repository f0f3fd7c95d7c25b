package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func TestDevicesThatRaceForAManifestAllClaimTheirFiles(t *testing.T) {
	t.Parallel()
	const race = "{duration: 8s, population: {devices: 12}, writers: {share: 100%, rate: 20/s}, events: [{at: 2s, do: file-burst, devices: 100%, size: 100}]}"
	for shards := 1; shards <= 3; shards++ {
		r := runText(t, Options{Virtual: true, tamper: sharded(shards, 20*time.Millisecond, func(*virtual.Config) {})}, race)
		wantVerdict(t, r, results.Pass)
		if c := r.Summary.Counters; c[results.Manifests] != 12 || c[results.ManifestsRaced] == 0 || r.Summary.Files.Longest != 12 {
			t.Errorf("on %d shards %d manifests were accepted and %d raced: %+v", shards, c[results.Manifests], c[results.ManifestsRaced], r.Summary.Files)
		}
	}
}

func TestAFullListIsReportedAndBreaksNoPromise(t *testing.T) {
	t.Parallel()
	const nearlyFull = "{duration: 20s, population: {devices: 5}, files: {rate: 0/s, history: 4094}, events: [{at: 2s, for: 5s, do: file-burst, devices: 100%, size: 100}]}"
	for name, tamper := range map[string]func(*virtual.Config){"with positions": nil, "without": tellsNoPosition} {
		r := runText(t, Options{Virtual: true, tamper: tamper}, nearlyFull)
		wantVerdict(t, r, results.Pass)
		if f, l := r.Summary.Files, r.Summary.Ledger[results.OwedClaims]; f.Longest != 4096 || f.Refused != 3 || l.Paid != 2 || l.Released != 3 {
			t.Errorf("%s, the figures are %+v, and the claims %+v", name, f, l)
		}
	}
}

func TestTheJanitorTakesOnlyWhatIsUnclaimed(t *testing.T) {
	t.Parallel()
	restarted := withJanitor[:len(withJanitor)-1] + ", events: [{at: 5s, do: restart-relay}]}"
	for text, tamper := range map[string]func(*virtual.Config){withJanitor: tellsNoPosition, restarted: nil} {
		r := runText(t, Options{Virtual: true, tamper: tamper}, text)
		if wantVerdict(t, r, results.Pass); !r.Summary.Files.Janitor.Collected || !r.Summary.Files.Janitor.Outlasted {
			t.Errorf("%s gives %+v", text, r.Summary.Files.Janitor)
		}
	}
}

func TestRealRelayTakesAManifestAfterItsOldOnes(t *testing.T) {
	r := runText(t, Options{Target: Target{RelayBin: realRelay(t)}},
		"{duration: 12s, population: {devices: 4}, files: {size: 1000, history: 20}, relay: {janitor_interval: 1s, unclaimed_grace: 4s}}")
	if c := checkNamed(r, results.ClaimsAreKept); c.Verdict == results.Fail || r.Summary.Files.Longest != 22 {
		t.Errorf("the check is %s (%s), with %+v", c.Verdict, c.Detail, r.Summary.Files)
	}
}

func TestBeatsThatWaitBehindAManifestAreLateAndNotLost(t *testing.T) {
	t.Parallel()
	var busy *relay.Conn
	var held []wire.Frame
	slow := onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
		blob, _ := f.(wire.Blob)
		request, _ := blob.Request()
		if _, isManifest := request.(wire.Manifest); isManifest && held == nil {
			busy = c
			t.after(150*time.Second, func() {
				busy = nil
				for _, f := range held {
					t.Hub.Receive(c, wire.Encode(f), t.now)
				}
			})
		}
		if c == busy {
			held = append(held, f)
		}
		return c != busy
	})
	r := runText(t, Options{Virtual: true, tamper: slow},
		"{duration: 200s, population: {devices: 4}, writers: {share: 0%}, events: [{at: 2s, do: file-burst, count: 1, size: 100}]}")
	if failed := failures(r); !slices.Contains(failed, results.ServiceIsTimely) || slices.Contains(failed, results.PresenceIsAuthentic) ||
		strings.Contains(strings.Join(r.Summary.Reasons, ""), "never arrived") {
		t.Errorf("the reasons are %q", r.Summary.Reasons)
	}
}
