package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var (
	realRelay = regexp.MustCompile(`\./(wealdrelay[a-z-]*|base|new)\b`)
	// stackFlags are taken out where there is no real relay, so that the embedded hub stands in for it.
	stackFlags = regexp.MustCompile(` --(relay-bin|relay-cpus|upgrade-to|proxy|storage-bin) \S+| --prove`)
	underLoad  = regexp.MustCompile(`(?m)^running: [1-9]`)
)

// TestTheCommandsOfEachGuide runs them in order, in one folder. A founded hub stands in for the staging relay.
// A command that takes minutes is stopped once its load has begun.
func TestTheCommandsOfEachGuide(t *testing.T) {
	t.Parallel()
	for name, page := range pages(t) {
		if filepath.Dir(name) != "docs" || len(blocks(page, "sh")) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			dir, relay := t.TempDir(), os.Getenv("WEALDRELAY_BIN")
			if strings.Contains(page, "wss://staging.example.com") {
				page = strings.ReplaceAll(page, "wss://staging.example.com", stagingHub(t, filepath.Join(dir, "relay.log")))
			}
			minio, noMinio := exec.LookPath("minio")
			for line := range strings.Lines(strings.Join(blocks(page, "sh"), "")) {
				line = strings.Replace(strings.TrimSpace(line), "wealdsim found", "wealdsim found --yes", 1)
				if relay == "" || noMinio != nil {
					line = stackFlags.ReplaceAllString(line, "")
				}
				if !strings.HasPrefix(line, "wealdsim ") || strings.HasPrefix(line, "wealdsim learn") || (relay == "" && realRelay.MatchString(line)) {
					t.Log("not run here:", line)
					continue
				}
				follow(t, dir, strings.ReplaceAll(realRelay.ReplaceAllLiteralString(line, relay), "./minio", minio))
			}
		})
	}
}

// stagingHub starts a hub that wants to be founded, and writes its log to that path.
func stagingHub(t *testing.T, log string) (url string) {
	t.Helper()
	hub := wealdsim(t, with("hub", "--invite-only", "--listen", "127.0.0.1:0"))
	eventually(t, "the hub prints its invite", func() bool { return strings.HasSuffix(hub.said(), "/relay\n") })
	if err := os.WriteFile(log, []byte(hub.said()), 0o600); err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`ws://\S+`).FindString(hub.said())
}

func follow(t *testing.T, dir, line string) {
	t.Helper()
	// It yields to the runs of other tests, but not so far that its relay could not answer a handshake.
	p := start(t, "nice", "-n", "4", "sh", "-c", `cd "$0" && exec `+line, dir)
	ended := make(chan int, 1)
	go func() { ended <- exitCode(p.cmd.Wait()) }()
	for stopped := false; ; {
		select {
		case code := <-ended:
			// What a load that was stopped on a busy machine makes of the relay is not the guide's to answer for.
			if code != 0 && (!stopped || (code != exitInconclusive && code != exitFailed)) {
				t.Fatalf("%s exits %d:\n%s", line, code, p.said())
			}
			return
		case <-time.After(100 * time.Millisecond):
			if !stopped && underLoad.MatchString(p.said()) {
				stopped = p.cmd.Process.Signal(os.Interrupt) == nil
			}
		}
	}
}
