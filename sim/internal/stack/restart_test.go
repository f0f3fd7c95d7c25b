//go:build unix

package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"wealdsim/scenarios"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("never: %s", what)
		}
	}
}

func TestACommandThatHangsIsKilledWithItsChildren(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	spec := Spec{RestartCommand: fmt.Sprintf("sleep 600 & echo $! > '%s'; wait", file)}
	err := spec.RunRestartCommand(t.Context(), scenarios.RestartRelay, time.Second)
	if err == nil || !strings.Contains(err.Error(), "had not ended after 1 s") || strings.Contains(err.Error(), "sleep") {
		t.Error(err)
	}
	pid, _ := os.ReadFile(file)
	eventually(t, "its child ends", func() bool {
		_, err := namedMeter(strings.TrimSpace(string(pid)))()
		return err != nil
	})
}

func TestWhatACommandLeavesInTheBackgroundCanGoOnWriting(t *testing.T) {
	file := filepath.Join(t.TempDir(), "alive")
	spec := Spec{RestartCommand: fmt.Sprintf("(until [ -e '%[1]s.go' ]; do sleep 0.05; done; echo a log line && touch '%[1]s') &", file)}
	if err := errors.Join(spec.RunRestartCommand(t.Context(), scenarios.RestartRelay, time.Minute), os.WriteFile(file+".go", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it writes", func() bool {
		_, err := os.Stat(file)
		return err == nil
	})
}

func TestARestartSendsSIGTERMAndLosesNoCPU(t *testing.T) {
	dir := t.TempDir()
	s := &service{name: "a script", quit: os.Kill}
	s.command = func() *exec.Cmd {
		cmd := exec.Command("sh", "-c", "trap 'rm up; touch termed; exit' TERM; touch up; while :; do :; done")
		cmd.Dir = dir
		return cmd
	}
	s.ready = func(context.Context) error {
		_, err := os.Stat(dir + "/up")
		return err
	}
	relay := &Target{relays: []*service{s}}
	meter := relay.Meters().Relay
	defer s.stop()
	err := errors.Join(s.start(t.Context()), relay.Break(t.Context(), scenarios.RestartRelay, func(time.Duration, bool) {}), relay.Mend(t.Context(), scenarios.RestartRelay))
	_, termed := os.Stat(dir + "/termed")
	// The first process was never read while it ran.
	reading, unread := meter.Read()
	if first := s.all[0].CPU(); errors.Join(err, termed, unread) != nil || first == 0 || reading.CPU < first {
		t.Errorf("%v; read %s, and the first process used %s", errors.Join(err, termed, unread), reading.CPU, first)
	}
}

func TestOnlyTheOneNewProcessWithTheSameCommandLineIsFollowed(t *testing.T) {
	argument := fmt.Sprintf("600.%d", os.Getpid())
	start := func() *exec.Cmd {
		cmd, before := exec.Command("sleep", argument), len(runningAs("sleep "+argument))
		if err := cmd.Start(); err != nil {
			t.Skip(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		eventually(t, "it runs", func() bool { return len(runningAs("sleep "+argument)) > before })
		return cmd
	}
	start() // Another instance, which was there all along.
	watched := start()
	meter := followedMeter(strconv.Itoa(watched.Process.Pid), "--watch-relay")
	before, _ := meter.Read()
	_, _ = watched.Process.Kill(), watched.Wait()
	withNone := meter.Follow()
	start()
	second := start()
	withTwo := meter.Follow()
	_, _ = second.Process.Kill(), second.Wait()
	withOne := meter.Follow()
	if after, err := meter.Read(); withNone || withTwo || !withOne || err != nil || after.CPU <= before.CPU {
		t.Errorf("followed none: %v, two: %v, one: %v; CPU %s and then %s, %v", withNone, withTwo, withOne, before.CPU, after.CPU, err)
	}
}

func TestACgroupThatIsMadeAnewIsFollowedWhateverItsCount(t *testing.T) {
	for _, count := range []time.Duration{40, 400} {
		dir := filepath.Join(t.TempDir(), "relay")
		create := func(usage time.Duration) {
			err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/memory.current", []byte("4096\n"), 0o600),
				os.WriteFile(dir+"/cpu.stat", fmt.Appendf(nil, "usage_usec %d\n", usage), 0o600))
			if err != nil {
				t.Fatal(err)
			}
		}
		create(100)
		meter := followedMeter(dir, "--watch-relay")
		_, _ = meter.Read()
		_ = os.Rename(dir, dir+".old")
		create(count)
		_, noticed := meter.Read()
		followed := meter.Follow()
		if r, err := meter.Read(); noticed == nil || !followed || err != nil || r.CPU != (100+count)*time.Microsecond {
			t.Errorf("noticed %v, followed %v, and read %s, %v", noticed, followed, r.CPU, err)
		}
	}
}

func TestTheUserChoosesTheDigestAndTheCap(t *testing.T) {
	program, _ := os.Executable()
	for _, name := range []string{imageDigest, maxConnections} {
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	for want, spec := range map[string]Spec{
		"wealdsim unlimited": {},
		"(unset) 256":        {Stock: true},
		"(unset) unlimited":  {Settings: map[string]string{imageDigest: ""}},
		"mine 9":             {Stock: true, Settings: map[string]string{imageDigest: "mine", maxConnections: "9"}},
	} {
		spec.RelayBin = program
		setup, err := spec.Setup(scenarios.Scenario{})
		_, passed := spec.Limits(scenarios.Scenario{})[imageDigest]
		if got := setup[imageDigest] + " " + setup[maxConnections]; got != want || err != nil || passed == strings.HasPrefix(want, "(unset)") {
			t.Errorf("recorded %q, want %q; digest passed on: %v; %v", got, want, passed, err)
		}
	}
}
