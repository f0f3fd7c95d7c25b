package sim

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func TestARestartIsTimedAsDevicesSawIt(t *testing.T) {
	for _, profile := range []string{"reference", "wealdrelay"} {
		r := runText(t, Options{Virtual: true, Target: Target{HubProfile: profile}}, "events: [{at: 20s, for: 4s, do: restart-relay}]")
		wantVerdict(t, r, results.Pass)
		// The relay is down for 4.2 s, and a device backs off for 10 s at most.
		seen := r.Summary.Restarts[0]
		if seen.Dropped != 100 || seen.Back != 100 || *seen.Outage < 4.2 || *seen.Outage > 5 || *seen.AllBack < 6 || *seen.AllBack > 15 {
			t.Errorf("%s: %s", profile, seen)
		}
	}
}

func TestUpgradeSaysSoIfItOnlyRestarts(t *testing.T) {
	s := runNamed(t, "upgrade", Options{Virtual: true}, "population.devices=25").Summary
	if s.Upgrade != nil || len(s.Restarts) != 1 || !strings.Contains(strings.Join(s.Notes, " "), "No upgrade was rehearsed") {
		t.Errorf("upgrade %v, restarts %v, notes %q", s.Upgrade, s.Restarts, s.Notes)
	}
}

func TestAnOutageExcusesOnlyConnectionsAndBeatsWithinIt(t *testing.T) {
	const scenario = "{duration: 60s, population: {devices: 20}, beats: {every: 1s}, writers: {rate: 1/s}, " +
		"events: [{at: 20s, for: 10s, do: outage}]}"
	// between is true from one second of the load until another. The load starts a second after the hub's first frame.
	between := func(t *tampered, from, until float64) bool {
		at := (t.elapsed() - time.Second).Seconds()
		return at >= from && at < until
	}
	hangUp := func(from float64) func(*virtual.Config) {
		return onBeat(func(t *tampered, c *relay.Conn, _ wire.Live) bool {
			if between(t, from, from+0.7) {
				c.End()
			}
			return true
		})
	}
	shed := func(from, until float64) func(*virtual.Config) {
		return onBeat(func(t *tampered, _ *relay.Conn, _ wire.Live) bool { return !between(t, from, until) })
	}
	for name, c := range map[string]struct {
		tamper func(*virtual.Config)
		fails  results.CheckName
		seen   bool
	}{
		"nothing happens":       {},
		"hang-ups within it":    {tamper: hangUp(22), seen: true},
		"hang-ups at its end":   {tamper: hangUp(29), seen: true},
		"hang-ups just before":  {tamper: hangUp(19), fails: results.ConnectionsStayUp},
		"hang-ups just after":   {tamper: hangUp(30.1), fails: results.ConnectionsStayUp},
		"beats lost within it":  {tamper: shed(21, 29)},
		"beats lost just after": {tamper: shed(30.1, 31), fails: results.BeatsReachReaders},
		"an envelope goes with it": {fails: results.NoSilentLoss, seen: true, tamper: func(cfg *virtual.Config) {
			hangUp(22)(cfg)
			cfg.Hub.Store = forgetful{cfg.Hub.Store}
		}},
	} {
		r := runText(t, Options{Virtual: true, tamper: c.tamper}, scenario)
		s := r.Summary
		if (c.fails == "" && s.Verdict != results.Pass) || (c.fails != "" && !slices.Contains(failures(r), c.fails)) {
			t.Errorf("%s: %s: %q", name, s.Verdict, s.Reasons)
		}
		if remarked := strings.Contains(strings.Join(s.Remarks, " "), "No outage was seen"); remarked == c.seen {
			t.Errorf("%s: the remarks are %q, after %s", name, s.Remarks, s.Restarts[0])
		}
	}
}

func TestARestartExcusesNoLostEnvelope(t *testing.T) {
	forget := func(cfg *virtual.Config) { cfg.Hub.Store = forgetful{cfg.Hub.Store} }
	r := runText(t, Options{Virtual: true, tamper: forget}, "events: [{at: 5s, do: restart-relay}]")
	if !slices.Contains(failures(r), results.NoSilentLoss) {
		t.Errorf("what failed is %v", failures(r))
	}
}

func TestRealUpgradeAndTheWayBack(t *testing.T) {
	relay := realRelay(t)
	// release is the real relay under a script that first runs some shell code.
	release := func(code string) string {
		path := filepath.Join(t.TempDir(), "wealdrelay")
		script := fmt.Sprintf("#!/bin/sh\nif [ $# = 0 ]; then %s; fi\nexec '%s' \"$@\"\n", code, must(filepath.Abs(relay)))
		must(0, os.WriteFile(path, []byte(script), 0o700))
		return path
	}
	const refuse = "echo unknown schema; exit 70"
	for name, c := range map[string]struct {
		from, to       string
		migrates, back bool
	}{
		"there and back":        {relay, release("sleep 1"), true, true},
		"no way back":           {release(`mkdir "$0.ran" || { ` + refuse + `; }`), release("sleep 1"), true, false},
		"the new release fails": {relay, release(refuse), false, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := runNamed(t, "upgrade", Options{Target: Target{RelayBin: c.from, UpgradeTo: c.to}},
				"duration=6s", "population.devices=10", "population.history=100", "require=no-silent-loss").Summary
			u := s.Upgrade
			if u == nil || u.WayBack == nil || u.WayBack.Starts != c.back || u.History != 100 {
				t.Fatalf("%+v: %q", u, s.Reasons)
			}
			whole := u.Migration != nil && *u.Migration >= 1 && u.AllBack != nil && *u.Outage >= *u.Migration && u.Lost != nil && !*u.Lost
			said := strings.Contains(u.WayBack.Evidence+strings.Join(s.Reasons, " "), "unknown schema")
			if whole != c.migrates || s.Partial == c.migrates || said == (c.migrates && c.back) {
				t.Errorf("%q: %q", u.Rows(), s.Reasons)
			}
		})
	}
}
