package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestALargeWriteToSomebodyElsesRelayNeedsPermission(t *testing.T) {
	t.Parallel()
	// Nothing listens there, so a command that gets as far as connecting exits 3.
	address := freeAddress(t)
	target, database := with("--target", "ws://"+address), with("--database-url", "postgres://relay@"+address+"/relay")
	file := with("--set", "files.size=64MiB", "--set", "files.rate=90/min", "--devices", "2", "--duration", "1s")
	refused := wealdsim(t, with("run", "team", "--out", "out"), target, database).exits(2, " GiB to a relay or database", "allows 256 MiB")
	if _, err := os.Stat(filepath.Join(refused.cmd.Dir, "out")); err == nil {
		t.Error("a refused run has taken its folder")
	}
	advice := regexp.MustCompile(`--may-write \d+GiB`).FindString(refused.said())
	wealdsim(t, with("run", "team"), target, database, strings.Fields(advice)).exits(3, "cannot reach the database")
	wealdsim(t, tiny, target, file).exits(3, "cannot reach the relay")
	wealdsim(t, tiny, target, file, with("--repeat", "2")).exits(2, "--may-write 1GiB")
	wealdsim(t, with("conform", "--may-write", "10MiB"), target).exits(2, "allows 10 MiB")
	wealdsim(t, with("capacity", "--may-write", "0"), target).exits(2, "allows 0 B")
}

func TestAFileThatWouldNotFitInTheTemporaryFolderIsRefused(t *testing.T) {
	onEachRelay(t, func(t *testing.T, relay []string) {
		onASmallDisk(t, "130m", `TMPDIR=$small "$@"`, tiny, relay, with("--set", "events=[{at: 0s, do: file-burst, count: 1, size: 150MiB}]")).
			exits(2, "130 MiB free", "TMPDIR")
	})
}

func TestWithAKeyOnlyTheHistoryThatTheRelayLacksCounts(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	way := with("--target", stagingHub(t, log), "--key", log+".key")
	wealdsim(t, with("found", "--invite", log, "--yes"), way).exits(0)
	aged := with("--devices", "4", "--set", "population.history=600", "--set", "writers.size=1KiB")
	wealdsim(t, tiny, aged, way, with("--may-write", "1MiB")).exits(2, "allows 1.0 MiB")
	wealdsim(t, tiny, aged, way).exits(0, "The relay lacks")
	wealdsim(t, tiny, aged, way, with("--may-write", "1MiB")).exits(0, "holds this history already")
}

func TestTheSuggestedCleanupCommandWorks(t *testing.T) {
	t.Parallel()
	_, setting := hostRelay(t)
	conn, err := pgx.Connect(t.Context(), setting("DATABASE_URL"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())
	execute := func(sql string) {
		t.Helper()
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	execute(`create function refuse() returns trigger language plpgsql as $$ begin raise insufficient_privilege; end $$;
		create trigger refuse before delete on relay_group execute function refuse()`)
	password := conn.Config().Password
	url := strings.Replace(setting("DATABASE_URL"), ":"+password, "", 1)
	run := wealdsimWith(t, "PGPASSWORD="+password, tiny, with("--target", "ws://"+setting("LISTEN"), "--database-url", url)).exits(3, "PGPASSWORD")
	if strings.Contains(run.said(), password) {
		t.Errorf("the password was shown:\n%s", run.said())
	}
	execute(`drop trigger refuse on relay_group`)
	line := regexp.MustCompile(`(?m)^wealdsim cleanup .*`).FindString(run.said())
	start(t, "env", "PGPASSWORD="+password, "sh", "-c", line).exits(0, "removed: 2")
}
