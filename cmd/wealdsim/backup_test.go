package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wealdsim/results"
)

const backUpAndRestore = "{at: 1s, do: back-up}, {at: 2s, do: restore}"

// wantRestored wants one backup, and then one restore from which all devices came back.
func wantRestored(t *testing.T, s results.Summary) (results.Backup, results.Restore) {
	t.Helper()
	if len(s.Backups) != 1 || len(s.Restores) != 1 || !s.Backups[0].Done || !s.Restores[0].Done || s.Restores[0].AllBack == nil {
		t.Fatalf("backups %+v, restores %+v", s.Backups, s.Restores)
	}
	b, r := s.Backups[0], s.Restores[0]
	if shaded := s.Events[r.Event]; r.Start < b.Start+*b.Took || shaded.Start != r.Start || shaded.End != r.Start+*r.Took {
		t.Errorf("the backup %+v was followed by %+v, which is shown as %+v", b, r, shaded)
	}
	return b, r
}

func TestAStartedHubIsBackedUpAndRestoredUnderWorkers(t *testing.T) {
	t.Parallel()
	run := wealdsim(t, withEvents(t, "3s", backUpAndRestore), with("--workers", "2"))
	if b, _ := wantRestored(t, run.passes()); b.Bytes == 0 || b.Before[results.Ack].Count == 0 || !strings.Contains(run.said(), "ack while it ran") {
		t.Error(b, run.said())
	}
}

func TestTheRealRelayIsBackedUpAndRestored(t *testing.T) {
	t.Parallel()
	bin := os.Getenv("WEALDRELAY_BIN")
	if bin == "" {
		t.Skip("WEALDRELAY_BIN is not set")
	}
	help, _ := exec.Command(bin, "--help").Output()
	for name, outgrown := range map[string]string{
		"as it is":               "",
		"a backup is killed":     `[ "$1" = backup ] && kill -9 $$`,
		"a restore is timed out": `[ "$1" = restore ] && echo canceling statement due to statement timeout && exit 69`,
	} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); outgrown != "" && !strings.Contains(string(help), "restore --from") {
				t.Skip("this release has no commands to outgrow")
			}
			wrapper := filepath.Join(t.TempDir(), "relay")
			if err := os.WriteFile(wrapper, fmt.Appendf(nil, "#!/bin/sh\n%s\nexec '%s' \"$@\"\n", outgrown, bin), 0o700); err != nil {
				t.Fatal(err)
			}
			run := wealdsim(t, withEvents(t, "4s", backUpAndRestore), with("--relay-bin", wrapper, "--set", "population.history=2000"))
			b, r := wantRestored(t, run.passes())
			gaveUp, warned := b.FirstTry != nil || r.FirstTry != nil, strings.Contains(run.said(), "Do not rely on")
			if b.Bytes < 2*2000*500 || b.PeakRSS == 0 || gaveUp != (outgrown != "") || warned != gaveUp {
				t.Error(run.said())
			}
		})
	}
}

func TestARestoreWaitsForASlowBackupAndMayOutlastTheLoadAndTheDrain(t *testing.T) {
	t.Parallel()
	data, address, signals := t.TempDir(), freeAddress(t), t.TempDir()
	hub := startHubAt(t, address, "--data-dir", data)
	// The command asks this test for the restore, and waits until that is done.
	restore := fmt.Sprintf(": hush-hush; cd '%s'; touch $WEALDSIM_EVENT; until [ -e done ]; do sleep 0.05; done", signals)
	run := wealdsim(t, withEvents(t, "3s", backUpAndRestore),
		with("--set", "drain=2s", "--target", "ws://"+address, "--backup-command", "sleep 5; : hush-hush", "--restore-command", restore))
	eventually(t, "the command runs", func() bool {
		_, err := os.Stat(filepath.Join(signals, "restore"))
		return err == nil
	})
	_ = hub.cmd.Process.Kill()
	_ = hub.cmd.Wait()
	startHubAt(t, address, "--data-dir", data)
	if err := os.WriteFile(filepath.Join(signals, "done"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_ = run.cmd.Wait()
	s := run.result().Summary
	if b, r := wantRestored(t, s); s.Verdict == results.Fail || r.Start < 6 || b.During[results.Ack].Count == 0 {
		t.Error(run.said())
	}
	wantNoSecretWritten(t, run)
}

func TestABackupOrRestoreThatGoesWrongNeitherPassesNorFails(t *testing.T) {
	t.Parallel()
	_, address := startHub(t)
	for says, commands := range map[string][2]string{
		"the back-up at 1s failed: --backup-command failed: exit status 7": {"echo hush-hush; exit 7", "true"},
		"DIAGNOSIS (memory)":            {"true", "kill -9 $$"},
		"no device lost its connection": {"true", "true"},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			run := wealdsim(t, withEvents(t, "2s", backUpAndRestore),
				with("--target", "ws://"+address, "--backup-command", commands[0], "--restore-command", commands[1]))
			wantNoSecretWritten(t, run.exits(3, says))
		})
	}
}

func TestABackupOrRestoreThatIsUnsafeOrCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	drill, address := withEvents(t, "2s", backUpAndRestore), freeAddress(t)
	target, commands := with("--target", "ws://"+address), with("--backup-command", "true", "--restore-command", "true")
	database := with("--database-url", "postgres://"+address+"/relay")
	wealdsim(t, withEvents(t, "2s", "{at: 1s, do: restore}, {at: 2s, do: back-up}")).exits(2, "needs an earlier back-up")
	wealdsim(t, drill, target).exits(2, "--backup-command")
	wealdsim(t, drill, target, commands[:2]).exits(2, "--restore-command")
	wealdsim(t, drill, commands).exits(2, "are for a running --target")
	wealdsim(t, drill, commands, with("--virtual")).exits(2, "starts no process")
	wealdsim(t, drill, target, commands, with("--shard", "1/2")).exits(2, "every shard")
	wealdsim(t, drill, target, commands, database, with("--share-database")).exits(2, "other people")
	wealdsim(t, drill, database, with("--relay-bin", "wealdsim")).exits(2, "only a PostgreSQL that it started")
}
