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

// TestOnlyOurOwnWorkspacesAreTouched borrows the relay and the throwaway PostgreSQL of a long run, and runs others against them.
func TestOnlyOurOwnWorkspacesAreTouched(t *testing.T) {
	t.Parallel()
	relay := os.Getenv("WEALDRELAY_BIN")
	if relay == "" {
		t.Skip("WEALDRELAY_BIN does not name a wealdrelay 0.1.27 to test against")
	}
	host := start(t, "env", "TMPDIR=/tmp",
		"wealdsim", "run", "smoke", "--devices", "10", "--duration", "10min", "--out", "out", "--relay-bin", relay)
	host.underLoad()
	children, settings := host.children(), ""
	for _, child := range children {
		env, _ := child.Environ()
		settings += strings.Join(env, "\n") + "\n"
	}
	setting := func(name string) string {
		return regexp.MustCompile("WEALD_RELAY_" + name + "=(.*)").FindStringSubmatch(settings)[1]
	}
	database, target := with("--database-url", setting("DATABASE_URL")), with("--target", "ws://"+setting("LISTEN"))
	conn, err := pgx.Connect(t.Context(), database[1])
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.Background())
	// The relay makes one workspace of its own when it starts, and every count takes that in.
	workspaces := func(want int) {
		t.Helper()
		var names []string
		err := conn.QueryRow(t.Context(), "select array_agg(workspace_id) from relay_workspace").Scan(&names)
		if err != nil || len(names) != want {
			t.Fatalf("workspaces %q, want %d: %v", names, want, err)
		}
	}

	wealdsim(t, tiny, target).exits(3, "group_unknown", "--database-url")
	run := wealdsim(t, tiny, target, database).exits(0)
	workspaces(2)
	files, _ := filepath.Glob(filepath.Join(run.cmd.Dir, "out", "*.*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content)+run.said(), conn.Config().Password) {
			t.Errorf("the password is in %s", file)
		}
	}

	killed := wealdsim(t, tiny, target, database, with("--duration", "10min"))
	killed.underLoad()
	_ = killed.cmd.Process.Kill()
	killed.exits(-1)
	_, err = conn.Exec(t.Context(), `insert into relay_workspace (workspace_id, salt) values ('wealdsim-team', sha256(''));
		insert into relay_group (group_id, workspace_id) values (sha256(''), 'wealdsim-team');
		insert into relay_envelope (group_id, hash, v, enc, epoch, seq, ts, ct)
			values (sha256(''), sha256(''), 1, 1, 0, 1, 0, 'x')`)
	if err != nil {
		t.Fatal(err)
	}
	workspaces(5)
	// The long run loses the connection that holds its lock, and must be spared all the same.
	if _, err := conn.Exec(t.Context(), `select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory'`); err != nil {
		t.Fatal(err)
	}
	wealdsim(t, with("cleanup"), database).exits(0, "removed: 2", "left alone: 1")
	wealdsim(t, tiny, target, database).exits(3, "--share-database")
	wealdsim(t, tiny, target, database, with("--share-database")).exits(0)
	workspaces(3)

	_ = host.cmd.Process.Signal(os.Interrupt)
	host.exits(3)
	allEnd(t, children)
}
