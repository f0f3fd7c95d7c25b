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

// hostRelay starts a long run on the real relay, so that a test can borrow that relay and its throwaway PostgreSQL.
// setting gives the relay's variables.
func hostRelay(t *testing.T) (host *program, setting func(name string) string) {
	t.Helper()
	host = wealdsim(t, with("run", "smoke", "--devices", "10", "--duration", "10min", "--out", "out", "--relay-bin", relayBin(t)))
	host.underLoad()
	settings := ""
	for _, child := range host.children() {
		env, _ := child.Environ()
		settings += strings.Join(env, "\n") + "\n"
	}
	return host, func(name string) string {
		return regexp.MustCompile("WEALD_RELAY_" + name + "=(.*)").FindStringSubmatch(settings)[1]
	}
}

func TestOnlyOurOwnWorkspacesAreTouched(t *testing.T) {
	t.Parallel()
	host, setting := hostRelay(t)
	children := host.children()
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
