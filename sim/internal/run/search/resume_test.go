package search

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
)

// unreachable is a relay that is not there.
var unreachable inventedRelay = func(scenarios.Scenario) (*results.Result, error) { return nil, errors.New("cannot reach the relay") }

func writeProgram(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func newProgram(t *testing.T, content string) string {
	return writeProgram(t, filepath.Join(t.TempDir(), "program"), content)
}

// runningRelay is options that name a relay by its URL. Nothing connects to it, since the runs are invented.
func runningRelay(t *testing.T) Options {
	opts := newOptions(t)
	opts.Run.Target.URLs = []string{"ws://127.0.0.1:1"}
	return opts
}

func (relay inventedRelay) stopAfter(t *testing.T, trials int, opts Options) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	opts.Report = func(string, results.Trial) {
		trials--
		if trials == 0 {
			stop()
		}
	}
	if _, err := relay.search(ctx, steady(t), opts); !errors.Is(err, errStopped) {
		t.Fatal(err)
	}
}

func TestAnotherSearchIsRefusedAndTheDifferenceNamed(t *testing.T) {
	calibration := t.TempDir()
	calibrate := func(curve float64) {
		c, err := sim.OpenCalibration("wealdrelay-0.1.27")
		if err != nil {
			t.Fatal(err)
		}
		c.Costs.Curve = curve
		if err := results.WriteJSON(filepath.Join(calibration, results.CapacityFile), c); err != nil {
			t.Fatal(err)
		}
	}
	calibrate(1)
	running := sim.Options{Target: sim.Target{URLs: []string{"ws://127.0.0.1:1"}, DatabaseURL: "postgres://127.0.0.1:1/a"}}
	relay, hub := newProgram(t, "one"), newProgram(t, "one")
	for part, c := range map[string]struct {
		first  sim.Options
		change func(*sim.Options)
	}{
		"target":           {running, func(o *sim.Options) { o.Target.URLs = []string{"ws://127.0.0.1:2"} }},
		"database":         {running, func(o *sim.Options) { o.Target.DatabaseURL = "postgres://127.0.0.1:1/b" }},
		"workers":          {running, func(o *sim.Options) { o.Workers = 2 }},
		"watched figures":  {running, func(o *sim.Options) { o.Target.Watch.ReadyURL = "http://127.0.0.1:1/readyz" }},
		"relay executable": {sim.Options{Target: sim.Target{RelayBin: relay}}, func(*sim.Options) { writeProgram(t, relay, "two") }},
		"hub executable":   {sim.Options{Target: sim.Target{Executable: hub}}, func(*sim.Options) { writeProgram(t, hub, "two") }},
		"calibration":      {sim.Options{Virtual: true, Calibration: calibration}, func(*sim.Options) { calibrate(0.9) }},
		"relay settings": {sim.Options{}, func(o *sim.Options) {
			o.Target.Settings = map[string]string{"WEALD_RELAY_MAX_CONNECTIONS": "9"}
		}},
	} {
		opts := newOptions(t)
		opts.Run, opts.Run.Out = c.first, t.TempDir()
		holding(300).stopAfter(t, 1, opts)
		c.change(&opts.Run)
		found, err := holding(300).search(t.Context(), steady(t), opts)
		if found != nil || !errors.Is(err, sim.ErrUsage) || !says(err, "differs in its "+part+";") {
			t.Errorf("another %s: %+v, %v", part, found, err)
		}
	}
}

func TestNoSecretGoesIntoTheIdentity(t *testing.T) {
	with := func(secret string) identity {
		opts, address := newOptions(t), "://user:"+secret+"@127.0.0.1:1/a?token="+secret
		opts.Run.NATS.URL = "nats" + address
		opts.Run.Target = sim.Target{URLs: []string{"ws" + address}, DatabaseURL: "postgres" + address}
		opts.Run.Target.Watch.Prometheus, opts.Run.Target.Watch.ReadyURL = "http"+address, "http"+address
		id, err := newSearch(steady(t), opts).identify()
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	if one, other := with("hush"), with("shush"); !maps.Equal(one, other) {
		t.Errorf("a secret went into %v", one.differences(other))
	}
}

func TestAFinishedSearchAnswersAgainOnlyForARelayThatIsKnownToBeTheSame(t *testing.T) {
	for name, c := range map[string]struct {
		target sim.Target
		same   bool
	}{
		"the embedded hub":     {sim.Target{}, true},
		"an executable":        {sim.Target{RelayBin: newProgram(t, "\x7fELF")}, true},
		"a script":             {sim.Target{RelayBin: newProgram(t, "#!/bin/sh\n")}, false},
		"a database elsewhere": {sim.Target{RelayBin: newProgram(t, "\x7fELF"), DatabaseURL: "postgres://127.0.0.1:1/a"}, false},
		"a running relay":      {sim.Target{URLs: []string{"ws://127.0.0.1:1"}}, false},
	} {
		opts := newOptions(t)
		opts.Run.Target = c.target
		first := holding(300).finds(t, opts, 300)
		again, err := unreachable.search(t.Context(), steady(t), opts)
		if c.same && (err != nil || again.MaxLoad != first.MaxLoad || !hasNote(again, "Nothing was measured now")) {
			t.Errorf("%s: %+v, %v", name, again, err)
		}
		if !c.same && (again != nil || !errors.Is(err, sim.ErrUsage) || !says(err, "holds a finished search")) {
			t.Errorf("%s: %+v, %v", name, again, err)
		}
	}
}

func TestResumingOnARunningRelay(t *testing.T) {
	// The three trials before the stop hold 200 and 283 devices, and fail at 336.
	for _, c := range []struct {
		holdsNow scenarios.Count
		setAside int
	}{{300, 2}, {150, 3}, {390, 1 + 3}} {
		opts := runningRelay(t)
		holding(300).stopAfter(t, 3, opts)
		if found, err := unreachable.search(t.Context(), steady(t), opts); found != nil || !says(err, "cannot reach") {
			t.Errorf("with nothing there: %+v, %v", found, err)
		}
		found := holding(c.holdsNow).finds(t, opts, float64(c.holdsNow))
		if len(found.SetAside) != c.setAside {
			t.Errorf("on a relay that now holds %d, %d trials were set aside, want %d", c.holdsNow, len(found.SetAside), c.setAside)
		}
	}
}

func TestAnExecutableThatChangesDuringASearchEndsIt(t *testing.T) {
	opts := newOptions(t)
	opts.Run.Target.RelayBin = newProgram(t, "one")
	opts.Report = func(string, results.Trial) { writeProgram(t, opts.Run.Target.RelayBin, "two") }
	c, err := holding(300).search(t.Context(), steady(t), opts)
	if !says(err, "relay executable changed") || c.Finished || len(c.Trials) != 1 {
		t.Errorf("%+v, %v", c, err)
	}
}
