package stack

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"wealdsim/scenarios"
)

// TestDatabase gives each case a database of its own in one cluster, which takes seconds to make.
func TestDatabase(t *testing.T) {
	t.Parallel()
	server, url := startCluster(t)
	admin, made := testDatabase{t, url}, 0
	// Recovering from a restart would otherwise begin by flushing every file of the cluster.
	admin.exec(`alter system set fsync = off`)
	admin.exec(`select pg_reload_conf()`)
	create := func(t *testing.T) testDatabase {
		made++
		name := fmt.Sprint("case", made)
		testDatabase{t, url}.exec(`create database ` + name)
		db := testDatabase{t, strings.Replace(url, "/postgres?", "/"+name+"?", 1)}
		db.exec(oldSchema)
		return db
	}
	t.Run("a run outlives restarts", func(t *testing.T) { runOutlivesRestarts(create(t), server) })
	for name, test := range map[string]func(testDatabase){
		"every table is digested and emptied":          everyTableIsDigestedAndEmptied,
		"a long history is removed":                    longHistoryIsRemoved,
		"writes in flight do not stop a removal":       writesInFlightDoNotStopARemoval,
		"rows that come back are removed again":        rowsThatComeBackAreRemovedAgain,
		"an interrupted admission leaves nothing":      interruptedAdmissionLeavesNothing,
		"a removal that fails names the command":       failedRemovalNamesTheCommand,
		"a run notices that its rows were deleted":     runNoticesThatItsRowsWereDeleted,
		"cleanup tells live runs from dead ones":       cleanupTellsLiveRunsFromDeadOnes,
		"a pulse is enough where no lock can be taken": pulseIsEnoughWithoutTheLock,
	} {
		t.Run(name, func(t *testing.T) {
			db := create(t)
			t.Parallel()
			test(db)
		})
	}
}

const ourGroups = ` from relay_group where workspace_id <> 'wealdsim-team'`

func everyTableIsDigestedAndEmptied(db testDatabase) {
	old := db.admit(3)
	db.await(`select count(*) = 13 from relay_envelope`)
	must(db.T, old.remove())
	db.holds(theirRows)

	d := db.admit(3)
	last := d.digest(db.Context(), 0)
	db.exec(laterSchema)
	db.await(`select count(distinct xmin::text) > 1 from ` + pulseTable)
	if now := d.digest(db.Context(), 0); now != last || now == "" {
		db.Errorf("a migration and a pulse changed the digest from %q to %q", last, now)
	}
	for _, write := range []string{
		`insert into relay_handshake select group_id` + ourGroups,
		`insert into relay_unlinked select group_id` + ourGroups,
		`insert into relay_a select distinct workspace_id` + ourGroups,
		`insert into relay_b select workspace_id, group_id` + ourGroups,
		`update relay_workspace set salt = salt`,
	} {
		db.exec(write)
		now := d.digest(db.Context(), 0)
		if now == last || now == "" {
			db.Errorf("the digest is %q after: %s", now, write)
		}
		last = now
	}
	db.exec(`insert into billing values ('` + d.name(0) + `');
		create table relay_file (id int primary key, workspace_id text);
		create table relay_in_parts (file int references relay_file on delete set null);
		insert into relay_file values (1, '` + d.name(0) + `'), (2, 'wealdsim-team');
		insert into relay_in_parts values (1), (2)`)
	must(db.T, d.remove())
	db.holds("billing:1 relay_envelope:1 relay_file:1 relay_group:1 relay_in_parts:1 relay_workspace:1")
}

func longHistoryIsRemoved(db testDatabase) {
	must(db.T, db.admit(envelopesPerStep/3).remove())
	db.holds(theirRows)
}

// The writers go on for as long as their groups exist, and take their locks in the relay's order.
func writesInFlightDoNotStopARemoval(db testDatabase) {
	db.exec(laterSchema)
	d := db.admit(0)
	var writers sync.WaitGroup
	for i := range 4 {
		conn := db.connect()
		writers.Go(func() {
			for {
				done, err := conn.Exec(db.Context(), `with locked as (update relay_group set next_seq = next_seq + 1 where group_id =
					(select group_id`+ourGroups+` order by 1 offset $1 limit 1) returning group_id)
					insert into relay_envelope (group_id) select group_id from locked, pg_sleep(0.02)`, i)
				if err != nil || done.RowsAffected() == 0 {
					return
				}
			}
		})
	}
	db.Cleanup(writers.Wait)
	db.await(`select count(*) > 8 from relay_envelope`)
	must(db.T, d.remove())
	writers.Wait()
	db.holds(theirRows)
}

// As an overloaded relay does, a request that began before the removal makes its workspace and a group again.
func rowsThatComeBackAreRemovedAgain(db testDatabase) {
	d, relay := db.admit(1), db.connect()
	_, err := relay.Exec(db.Context(), `begin`)
	must(db.T, err)
	removed := make(chan error, 1)
	go func() { removed <- d.remove() }()
	_, err = relay.Exec(db.Context(), fmt.Sprintf(`do $$ begin
		while exists (select`+ourGroups+`) loop perform pg_sleep(0.005); end loop;
		perform pg_sleep(%g);
		insert into relay_workspace values ('%s');
		insert into relay_group values ('again', '%s');
	end $$; commit`, 1.5*testTick.Seconds(), d.name(0), d.name(1)))
	must(db.T, err)
	must(db.T, <-removed)
	db.holds(theirRows)
}

func interruptedAdmissionLeavesNothing(db testDatabase) {
	d, obstacle := db.open(), db.connect()
	_, err := obstacle.Exec(db.Context(), `begin; lock relay_group in share update exclusive mode`)
	must(db.T, err)
	ctx, interrupt := context.WithCancel(db.Context())
	defer interrupt()
	admitted := make(chan error, 1)
	go func() { admitted <- d.admit(ctx, twoWorkspaces(1)) }()
	db.await(`select exists (select from pg_locks where not granted and ` + thisDatabase + `)`)
	interrupt()
	if <-admitted == nil {
		db.Error("the admission went through")
	}
	must(db.T, d.remove())
	hangUp(obstacle)
	db.awaitLocks(0)
	db.holds(theirRows)
}

func failedRemovalNamesTheCommand(db testDatabase) {
	d := db.admit(1)
	db.exec(`create function refuse() returns trigger language plpgsql as $$ begin raise insufficient_privilege; end $$;
		create trigger refuse before delete on relay_group execute function refuse()`)
	// A password is often the user's name too, and a URL without one is the very URL of the command.
	said := fmt.Sprint((&Target{wayIn: d, secrets: []string{d.config.User, strings.Replace(db.url, ":"+d.config.Password, "", 1)}}).Close())
	if !strings.HasSuffix(said, "\n"+cleanupCommand(d.config)) || !strings.Contains(said, d.run) || strings.Contains(said, d.config.Password) {
		db.Errorf("it said: %s", said)
	}
	db.exec(`drop trigger refuse on relay_group`)
	db.awaitLocks(0)
	db.cleanup(2, 0)
	db.holds(theirRows)
}

func runNoticesThatItsRowsWereDeleted(db testDatabase) {
	d := db.admit(0)
	d.pulse.stop()
	must(db.T, removeRuns(db.Context(), d.config, []string{d.run}, testTick))
	must(db.T, d.pulse.send(db.Context(), db.connect()))
	if said := fmt.Sprint(d.remove()); !strings.Contains(said, "deleted from the database while it went on") {
		db.Errorf("it said: %s", said)
	}
}

func cleanupTellsLiveRunsFromDeadOnes(db testDatabase) {
	live, locking := db.admit(1), db.admit(1)
	// A run that is suspended has no pulse, and still holds its lock.
	locking.pulse.stop()
	lock := db.connect()
	_, err := lock.Exec(db.Context(), `select pg_advisory_lock(hashtext($1))`, locking.run)
	must(db.T, err)
	db.spares(2)

	killed := db.admit(1)
	killed.pulse.stop()
	// This is all that is left of a fourth run.
	db.exec(`insert into relay_group values ('orphan', 'wealdsim-0123456789abcdef-7')`)
	db.awaitLocks(2)
	db.cleanup(3, 2)

	hangUp(lock)
	must(db.T, live.remove())
	db.awaitLocks(0)
	db.cleanup(2, 0)
	db.holds(theirRows)
}

// A run behind a pooler is in this position. Here the lock is kept from it by a function that hides PostgreSQL's own.
func pulseIsEnoughWithoutTheLock(db testDatabase) {
	db.exec(`create function pg_backend_pid() returns int language sql as 'select 0'`)
	d := testDatabase{db.T, db.url + "&search_path=public,pg_catalog"}.admit(0)
	db.awaitLocks(0)
	db.spares(1)
	d.pulse.stop()
	db.cleanup(2, 0)
}

func runOutlivesRestarts(db testDatabase, server *Target) {
	d := db.admit(1)
	must(db.T, server.Break(db.Context(), scenarios.RestartDatabase, nil))
	must(db.T, server.Mend(db.Context(), scenarios.RestartDatabase))
	db.spares(1)
	db.awaitLocks(1)

	// The removal begins while the database is down, and gets its usual time since a restart may be slow.
	d.tick = time.Second
	must(db.T, server.Break(db.Context(), scenarios.RestartDatabase, nil))
	removed := make(chan error, 1)
	go func() { removed <- d.remove() }()
	must(db.T, server.Mend(db.Context(), scenarios.RestartDatabase))
	must(db.T, <-removed)
	db.holds(theirRows)
}

// TestTheRealRelaysSchema lets a relay of any release migrate a database, and then admits and removes a run there.
func TestTheRealRelaysSchema(t *testing.T) {
	t.Parallel()
	program := os.Getenv("WEALDRELAY_BIN")
	if program == "" {
		t.Skip("WEALDRELAY_BIN does not name a wealdrelay to test against")
	}
	server, url := startCluster(t)
	server.spec.RelayBin, server.token = program, "token"
	server.web = http.DefaultClient
	must(t, server.startRelay(t.Context(), server.spec.Limits(scenarios.Scenario{}), url))
	gauges, err := server.pollReady(t.Context())
	must(t, err)
	t.Logf("%s (%s) reports %v", filepath.Base(program), server.Name, gauges)

	db := testDatabase{t, url}
	before := db.rows()
	d := db.admit(3)
	digest := d.digest(t.Context(), 0)
	db.exec(`insert into relay_handshake (group_id, seq, message, hash) select group_id, 0, 'm', sha256('') from relay_group`)
	if now := d.digest(t.Context(), 0); now == digest || now == "" {
		t.Errorf("a handshake changed the digest from %q to %q", digest, now)
	}
	must(t, d.remove())
	db.holds(before)
}

func TestTheCleanupCommandHasNoPasswordAndNamesTheSameDatabase(t *testing.T) {
	for _, given := range []string{
		"postgres://relay:hunter2@db.example.com/relay?sslmode=verify-full",
		"postgresql://relay@[::1]:6432/it's%20ours?password=hunter2&sslpassword=hunter2&search_path=a,%20b",
		"host=/run/postgresql port=5433 user=relay password=hunter2 dbname=relay",
	} {
		cfg, err := pgx.ParseConfig(given)
		must(t, err)
		line := cleanupCommand(cfg)
		quoted := strings.Split(line, "'")
		again, err := pgx.ParseConfig(quoted[1])
		must(t, err)
		where := func(c *pgx.ConnConfig) string {
			return fmt.Sprint(c.Host, c.Port, c.User, c.Database, c.RuntimeParams, len(c.Fallbacks))
		}
		if len(quoted) != 3 || strings.Contains(line, "hunter2") || where(again) != where(cfg) {
			t.Errorf("%s gives: %s", given, line)
		}
	}
}
