package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wealdsim/results"
)

const probedWithKey = `
duration: 2s
population: {devices: 20, workspace_size: 10}
beats: {every: 1s}
writers: {rate: 4/s}
events: [{at: 0s, do: probe-trace}, {at: 0s, do: probe-refusals}]
require: [no-silent-loss, beats-leave-no-trace, refusal-keeps-connection]`

func TestFoundAndThenRunKnowingOnlyTheAddressAndTheLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	log, key, scenario := filepath.Join(dir, "log"), filepath.Join(dir, "key"), filepath.Join(dir, "probed.yaml")
	var way []string
	startHub := func() *program {
		hub := wealdsim(t, with("hub", "--invite-only", "--listen", "127.0.0.1:0", "--data-dir", dir))
		eventually(t, "the hub listens", func() bool { return strings.HasSuffix(hub.said(), "/relay\n") })
		way = with("--target", regexp.MustCompile(`ws://\S+`).FindString(hub.said()), "--key", key)
		return hub
	}
	hub := startHub()
	for path, text := range map[string]string{log: hub.said(), scenario: probedWithKey} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	wealdsim(t, with("found", "--invite", log), way).exits(2, "for good", "--yes")
	wealdsim(t, with("found", "--invite", "-"), way).exits(2, "--yes")
	if _, err := os.Stat(key); err == nil {
		t.Fatal("a key was written without consent")
	}
	said := wealdsim(t, with("found", "--invite", log, "--yes"), way).exits(0, "for good", "is founded").said()
	said += wealdsim(t, with("found", "--invite", log, "--yes"), way).exits(2, "already founded").said()
	said += wealdsim(t, with("found", "--invite", log, "--yes"), way, with("--key", key+"2")).exits(3, "is spent").said()

	// A run that is killed leaves its devices in, and one that is interrupted does not.
	long := with("run", scenario, "--duration", "60s", "--out", "out")
	killed := wealdsim(t, long, way)
	killed.underLoad()
	_ = killed.cmd.Process.Kill()
	_ = killed.cmd.Wait()
	interrupted := wealdsim(t, long, way)
	interrupted.underLoad()
	_ = interrupted.cmd.Process.Signal(os.Interrupt)
	said += interrupted.exits(3, "Earlier runs that had left their devices").said()

	said += wealdsim(t, with("cleanup"), way).exits(0, "taken out: 0", "Groups that stay: ", "only a new database").said()

	_ = hub.cmd.Process.Signal(os.Interrupt)
	hub.exits(0)
	if again := startHub().said(); strings.Contains(again, "invite") {
		t.Errorf("a founded hub said:\n%s", again)
	}
	last := wealdsim(t, with("run", scenario, "--workers", "2", "--out", "out"), way).exits(0)
	if strings.Contains(last.said(), "runs that") {
		t.Errorf("the interrupted run left its devices in:\n%s", last.said())
	}
	for _, c := range last.result().Summary.RefusalCells {
		if c.Way == results.OtherWorkspace && !c.Skipped {
			t.Errorf("%s was tried with one workspace: %s", c.Name, c.Detail)
		}
	}

	stored, _ := os.ReadFile(key)
	files, _ := filepath.Glob(filepath.Join(last.cmd.Dir, "out", "*"))
	for _, path := range files {
		text, _ := os.ReadFile(path)
		said += string(text)
	}
	secrets := regexp.MustCompile(`[0-9a-f]{32,}|\w{4}-\w{4}-\w{4}`).FindAllString(hub.said()+string(stored), -1)
	for _, secret := range secrets {
		if len(secrets) != 4 || strings.Contains(said+last.said(), secret) {
			t.Errorf("of %d secrets, %s was shown", len(secrets), secret)
		}
	}
}
