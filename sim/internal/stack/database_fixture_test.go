package stack

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

// oldSchema stands in for that of the first releases. It has the columns that admission writes, and tables that hang on them in each way.
const oldSchema = `
	create table relay_workspace (workspace_id text primary key, salt bytea);
	create table relay_group (group_id bytea primary key, workspace_id text, next_seq bigint default 1);
	create table relay_envelope (group_id bytea references relay_group, hash bytea, v int, enc int, epoch int, seq int, ts bigint, ct bytea);
	create table relay_handshake (group_id bytea references relay_group, message bytea);
	create table relay_access_set (workspace_id text references relay_workspace, version int, digest bytea, prev_hash bytea,
		issued_at bigint, signer bytea, signed_as text, body bytea, primary key (workspace_id, version));
	create table relay_access_entry (workspace_id text, version int, entry_hash bytea,
		foreign key (workspace_id, version) references relay_access_set);
	create table relay_access_principal (workspace_id text, version int, role text, pubkey bytea,
		foreign key (workspace_id, version) references relay_access_set);
	create table relay_unlinked (group_id bytea);
	create table billing (workspace_id text, group_id int);
	insert into relay_workspace values ('wealdsim-team');
	insert into relay_group values ('theirs', 'wealdsim-team');
	insert into relay_envelope (group_id) values ('theirs');`

// theirRows is what rows finds of the one workspace in oldSchema that no run made.
const theirRows = "relay_envelope:1 relay_group:1 relay_workspace:1"

// laterSchema adds a row for each workspace that storing or deleting an envelope locks, and tables whose order is not that of their names.
const laterSchema = `
	create table relay_log_budget (workspace_id text primary key, writes int);
	create function touch() returns trigger language plpgsql as $$ begin
		insert into relay_log_budget select workspace_id, 1 from relay_group where group_id = coalesce(new.group_id, old.group_id)
			on conflict (workspace_id) do update set writes = relay_log_budget.writes + 1;
		return null;
	end $$;
	create trigger touch after insert or delete on relay_envelope for each row execute function touch();
	create table relay_a (workspace_id text primary key references relay_workspace);
	create table relay_b (workspace_id text references relay_a, group_id bytea references relay_group);`

// testTick stands for the second by which pulses and removals go.
const testTick = 100 * time.Millisecond

// startCluster starts a throwaway PostgreSQL, or skips the test.
func startCluster(t *testing.T) (server *Target, url string) {
	t.Helper()
	if _, err := PostgresDir(); err != nil {
		t.Skip(err)
	}
	// The folders of t.TempDir are closed to the user that PostgreSQL runs as under root.
	dir, err := os.MkdirTemp("", "wealdsim-test-")
	must(t, err)
	server = &Target{dir: dir}
	t.Cleanup(func() { must(t, server.Close()) })
	url, err = server.startPostgres(t.Context(), nil, scenarios.Machine{})
	must(t, err)
	return server, url
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testDatabase is one test's view of a database.
type testDatabase struct {
	*testing.T
	url string
}

func (db testDatabase) connect() *pgx.Conn {
	db.Helper()
	conn, err := pgx.Connect(db.Context(), db.url)
	must(db.T, err)
	db.Cleanup(func() { hangUp(conn) })
	return conn
}

func (db testDatabase) exec(sql string) {
	db.Helper()
	conn := db.connect()
	defer hangUp(conn)
	_, err := conn.Exec(db.Context(), sql)
	must(db.T, err)
}

// await waits until a query returns true.
func (db testDatabase) await(query string) {
	db.Helper()
	ctx, cancel := context.WithTimeout(db.Context(), time.Minute)
	defer cancel()
	conn := db.connect()
	defer hangUp(conn)
	for holds := false; !holds; time.Sleep(5 * time.Millisecond) {
		must(db.T, conn.QueryRow(ctx, query).Scan(&holds))
	}
}

func (db testDatabase) open() *database {
	db.Helper()
	d, err := openDatabase(db.Context(), db.url)
	must(db.T, err)
	d.tick = testTick
	db.Cleanup(func() { d.pulse.stop() })
	return d
}

// twoWorkspaces have two groups each, with that many envelopes in every group.
func twoWorkspaces(history int) guests {
	p := &plan.Plan{}
	p.Scenario.Population.History, p.Scenario.Writers.Size = scenarios.Count(history), 16
	workspaces := []plan.Workspace{{Index: 0, Size: 3, Groups: 2}, {Index: 1, Size: 3, Groups: 2}}
	return guests{plan: p, workspaces: workspaces, secret: [32]byte(randomID())}
}

// admit starts a run of twoWorkspaces.
func (db testDatabase) admit(history int) *database {
	db.Helper()
	d := db.open()
	must(db.T, d.admit(db.Context(), twoWorkspaces(history)))
	return d
}

// rows counts the rows of every table that has any, without the code under test.
func (db testDatabase) rows() string {
	db.Helper()
	conn := db.connect()
	defer hangUp(conn)
	found, _ := conn.Query(db.Context(), `select tablename::text from pg_tables where schemaname = 'public' order by 1`)
	tables, err := pgx.CollectRows(found, pgx.RowTo[string])
	must(db.T, err)
	var counts []string
	for _, name := range tables {
		var n int
		must(db.T, conn.QueryRow(db.Context(), `select count(*) from `+name).Scan(&n))
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%s:%d", name, n))
		}
	}
	return strings.Join(counts, " ")
}

func (db testDatabase) holds(want string) {
	db.Helper()
	if got := db.rows(); got != want {
		db.Errorf("the database holds %q, want %q", got, want)
	}
}

func (db testDatabase) cleanup(removed, live int) {
	db.Helper()
	gotRemoved, gotLive, err := db.open().cleanup(db.Context())
	if gotRemoved != removed || gotLive != live || err != nil {
		db.Errorf("cleanup removed %d workspaces and spared %d runs (%v), want %d and %d", gotRemoved, gotLive, err, removed, live)
	}
}

// spares holds a cleanup to finding every run alive. It gets its usual time, which a busy machine may need and which it ends early.
func (db testDatabase) spares(runs int) {
	db.Helper()
	removed, live, err := Cleanup(db.Context(), db.url)
	if removed != 0 || live != runs || err != nil {
		db.Errorf("cleanup removed %d workspaces and spared %d of %d runs (%v)", removed, live, runs, err)
	}
}

// awaitLocks waits until that many runs hold their lock. The server lets one go a moment after its connection closes.
func (db testDatabase) awaitLocks(n int) {
	db.Helper()
	db.await(fmt.Sprintf(`select count(*) = %d from pg_locks where locktype = 'advisory' and `+thisDatabase, n))
}

const thisDatabase = `database = (select oid from pg_database where datname = current_database())`
