package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"wealdsim/results"
)

// withEvents is a small run with those events.
func withEvents(t *testing.T, duration, events string) []string {
	path := filepath.Join(t.TempDir(), "events.yaml")
	text := fmt.Sprintf("{duration: %s, population: {devices: 20, workspace_size: 10}, writers: {rate: 2/s}, "+
		"require: no-silent-loss, events: [%s]}", duration, events)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return with("run", path, "--out", "out")
}

// passes waits for a run in which nothing may be amiss, unless it is that a busy machine held up the generator.
func (p *program) passes() results.Summary {
	p.t.Helper()
	_ = p.cmd.Wait()
	s := p.result().Summary
	for _, reason := range s.Reasons {
		if !strings.Contains(reason, "The generator fell behind") {
			p.t.Fatal(p.said())
		}
	}
	return s
}

func wantAllBack(t *testing.T, s results.Summary) {
	t.Helper()
	if len(s.Restarts) != 1 || s.Restarts[0].Dropped != 20 || s.Restarts[0].AllBack == nil || s.Relay == nil || s.Relay.CPUSeconds == 0 {
		t.Errorf("restarts %v, relay %+v", s.Restarts, s.Relay)
	}
}

func TestAStartedHubIsRestartedUnderWorkers(t *testing.T) {
	t.Parallel()
	run := wealdsim(t, withEvents(t, "3s", "{at: 1s, do: restart-relay}"), with("--workers", "2", "--hub-profile", "wealdrelay"))
	s := run.passes()
	wantAllBack(t, s)
	if !strings.Contains(run.said(), "restart-relay at 1 s") || !strings.Contains(run.said(), "it ended on SIGTERM") {
		t.Error(run.said())
	}
}

func TestASlowRestartCommandIsNotBlamedOnTheRelayWhichIsFollowed(t *testing.T) {
	t.Parallel()
	data, address, signals := t.TempDir(), freeAddress(t), t.TempDir()
	hub := startHubAt(t, address, "--data-dir", data)
	// The command asks this test for the restart, later than a relay that wealdsim stops would have gone.
	command := fmt.Sprintf("sleep 5; : hush-hush; touch '%s'/$WEALDSIM_EVENT", signals)
	run := wealdsim(t, withEvents(t, "10s", "{at: 0s, do: kill-relay}"),
		with("--target", "ws://"+address, "--restart-command", command, "--watch-relay", strconv.Itoa(hub.cmd.Process.Pid)))
	eventually(t, "the command runs", func() bool {
		_, err := os.Stat(filepath.Join(signals, "kill-relay"))
		return err == nil
	})
	_ = hub.cmd.Process.Kill()
	_ = hub.cmd.Wait()
	startHubAt(t, address, "--data-dir", data)
	wantAllBack(t, run.passes())
	wantNoSecretWritten(t, run)
}

func wantNoSecretWritten(t *testing.T, run *program) {
	t.Helper()
	const secret = "hush-hush"
	files, _ := filepath.Glob(filepath.Join(run.cmd.Dir, "out", "*.*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), secret) {
			t.Errorf("%s holds %s", file, secret)
		}
	}
}

func TestARestartCommandThatRestartsNothingNeverPasses(t *testing.T) {
	t.Parallel()
	_, address := startHub(t)
	for name, c := range map[string]struct{ command, events, says string }{
		"fails":          {"echo hush-hush; exit 7", "{at: 0s, do: restart-relay}", "--restart-command failed: exit status 7"},
		"fails too late": {"sleep 4; exit 7", "{at: 2s, do: restart-relay}", "--restart-command failed: exit status 7"},
		"does nothing":   {"true hush-hush", "{at: 0s, do: restart-relay}", "no device lost its connection"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := wealdsim(t, withEvents(t, "2s", c.events), with("--target", "ws://"+address, "--restart-command", c.command))
			wantNoSecretWritten(t, run.exits(3, c.says))
		})
	}
}

func TestRestartOptionsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	restart, address := withEvents(t, "2s", "{at: 0s, do: restart-relay}"), "ws://"+freeAddress(t)
	inFile := withEvents(t, "2s", "{at: 0s, do: restart-relay, command: 'true'}")
	wealdsim(t, inFile).exits(2, "command")
	wealdsim(t, restart, with("--target", address)).exits(2, "--restart-command", "outage")
	wealdsim(t, restart, with("--target", address, "--restart-command", "true", "--shard", "1/2")).exits(2, "every shard")
	wealdsim(t, restart, with("--restart-command", "true")).exits(2, "is for a running --target")
	wealdsim(t, restart, with("--upgrade-to", "wealdsim")).exits(2, "needs --relay-bin")
	wealdsim(t, restart, with("--relay-bin", "wealdsim", "--upgrade-to", "./missing")).exits(2, "--upgrade-to")
	wealdsim(t, tiny, with("--relay-bin", "wealdsim", "--upgrade-to", "wealdsim")).exits(2, "this scenario has none")
}
