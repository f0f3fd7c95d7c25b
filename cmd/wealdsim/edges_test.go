package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func TestAClosedPipeLosesNoResult(t *testing.T) {
	t.Parallel()
	run := inShell(t, `"$@" 2>&1 | head -1`, tiny).exits(0)
	if s := run.result().Summary; s.Verdict != results.Pass || run.file("report.html") == "" {
		t.Errorf("%s: %v", s.Verdict, s.Reasons)
	}
}

func TestTheNextRunSweepsUpAfterAKilledOne(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	killed := wealdsimWith(t, "TMPDIR="+temporary, tiny, with("--duration", "10min"))
	killed.underLoad()
	hub := killed.children()
	_ = killed.cmd.Process.Kill()
	allEnd(t, hub)
	before, _ := os.ReadDir(temporary)
	wealdsimWith(t, "TMPDIR="+temporary, tiny).exits(0)
	if after, _ := os.ReadDir(temporary); len(before) == 0 || len(after) > 0 {
		t.Errorf("the killed run left %v, and the next %v", before, after)
	}
}

func TestRunsThatStartTogetherGetAFolderEach(t *testing.T) {
	t.Parallel()
	all := inShell(t, `for i in 1 2 3 4; do "$@" & done; wait`, with("run", "smoke", "--virtual", "--devices", "20")).exits(0)
	if runs, err := results.Runs(filepath.Join(all.cmd.Dir, "results", "runs")); len(runs) != 4 {
		t.Errorf("%v, %v:\n%s", runs, err, all.said())
	}
}

func TestAFailedStartKeepsTheUsersFolder(t *testing.T) {
	t.Parallel()
	inShell(t, `mkdir out; "$@"; test -d out`, tiny, with("--metrics-listen", "127.0.0.1:no-port")).exits(0, "cannot serve metrics")
}

func TestAFullOutputDiskIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	run := onASmallDisk(t, "64k", `"$@" --out $small/out`, tiny).exits(exitInconclusive, "no room for a result")
	if strings.Contains(run.said(), "connecting") {
		t.Error(run.said())
	}
}

func TestAMissingReadyzTokenIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	_, hub := startHub(t)
	readyz := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ready": true}`) }))
	defer readyz.Close()
	run := wealdsim(t, tiny, with("--target", "ws://"+hub, "--readyz", readyz.URL)).exits(exitInconclusive, "WEALD_RELAY_OPERATOR_TOKEN", "admitting")
	if strings.Contains(run.said(), "running") || strings.Contains(run.said(), "starting the relay") {
		t.Error(run.said())
	}
}

func TestAnInterruptedStartDoesNotBlameTheRelay(t *testing.T) {
	t.Parallel()
	needsPostgres(t)
	run := wealdsim(t, tiny, with("--relay-bin", wrapped(t, "[ $# = 0 ] && exec sleep 100", "true")))
	eventually(t, "the start begins", func() bool { return strings.Contains(run.said(), "starting the relay") })
	_ = run.cmd.Process.Signal(os.Interrupt)
	if run.exits(exitInconclusive, "interrupted"); strings.Contains(run.said(), "did not start") {
		t.Error(run.said())
	}
}

func TestAFaultGetsALineAndAThreshold(t *testing.T) {
	t.Parallel()
	wealdsim(t, with("run", "crash", "--virtual", "--set", "thresholds={figure: reconnected_after, max: 100ms}")).
		exits(exitFailed, "FAULTS", "hit all ", "deliveries under it", "devices back ", "reconnected_after went past its threshold")
}

func TestNohupProtectsARun(t *testing.T) {
	t.Parallel()
	run := start(t, needs(t, "nohup"), append(with("wealdsim"), tiny...)...)
	eventually(t, "the run begins", func() bool { return strings.Contains(run.said(), "starting the relay") })
	_ = run.cmd.Process.Signal(syscall.SIGHUP)
	run.exits(0, "PASS")
}

func TestAnAnswerThatCannotBeWrittenIsAnError(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	for _, command := range [][]string{{"size", "company"}, {"schema"}, {"scenarios"}} {
		inShell(t, `"$@" > /dev/full`, command).exits(exitInconclusive, "no space left")
	}
}

func TestMemoryMayBeSpelledAsContainersDo(t *testing.T) {
	for text, want := range map[string]scenarios.Size{"8G": 8 << 30, "8g": 8 << 30, "8Gi": 8 << 30, "512 M": 512 << 20, "8GiB": 8 << 30, "8GB": 8e9} {
		var got scenarios.Size
		if err := (memoryFlag{&got}).Set(text); err != nil || got != want {
			t.Errorf("%s is %s, %v", text, got, err)
		}
	}
}
