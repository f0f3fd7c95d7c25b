package stack

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"wealdsim/results"
)

const (
	// ownSessions is the application_name of wealdsim's connections, which tells them from the relay's.
	ownSessions = "wealdsim"
	// examineEvery spaces the examinations, which cost the database more than counting its sessions does.
	examineEvery = 1900 * time.Millisecond
	// heldUpFor is how many examinations in a row may find the set-up of a run waiting for another session or a standby.
	heldUpFor = 5
)

// examination lists what in PostgreSQL's own state could hold up a relay. It only reads, and needs no privilege.
// The relay's role is taken to be the one with the most sessions in the database. Each row has a sign, its evidence, its subject,
// and the transaction, if the sign counts only once that has lasted. The row with no sign says that one of wealdsim's own sessions is waiting.
const examination = `with
db as (select * from pg_database where datname = current_database()),
sessions as materialized (select * from pg_stat_get_activity(null)
	where datid is not null and usesysid is not null and coalesce(backend_type, 'client backend') = 'client backend'),
others as (select s.* from sessions s, db where s.datid = db.oid and application_name <> '` + ownSessions + `'),
relay as (select *, quote_ident(rolname) as name from pg_roles
	where oid = coalesce((select mode() within group (order by usesysid) from others), (select oid from pg_roles where rolname = current_user))),
taken as (select count(*) as in_all, count(*) filter (where datid = db.oid) as in_db, count(*) filter (where usesysid = relay.oid) as by_role
	from sessions, db, relay),
settings as (select name, coalesce((select split_part(item, '=', 2) from pg_db_role_setting, unnest(setconfig) item, db, relay
		where setdatabase in (0, db.oid) and setrole in (0, relay.oid) and split_part(item, '=', 1) = names.name
		order by setrole desc, setdatabase desc limit 1), current_setting(name, true)) as value
	from unnest(array['default_transaction_read_only', 'synchronous_commit', 'lock_timeout', 'statement_timeout', 'transaction_timeout',
		'idle_in_transaction_session_timeout', 'idle_session_timeout']) names(name)),
tables as (select oid, relname from pg_class where relname like 'relay\_%' and relkind = 'r' and pg_table_is_visible(oid)),
locks as materialized (select * from pg_locks),
waits as (select pid, unnest(pg_blocking_pids(pid)) as blocker from locks join sessions using (pid), db where not granted and datid = db.oid),
holders as (select coalesce(l.pid, 0) as pid, min(l.virtualtransaction) as transaction,
		bool_or(l.database = db.oid and l.relation in (select oid from tables) and l.mode not in ('AccessShareLock', 'ShareUpdateExclusiveLock')) as on_tables,
		greatest(max(age(s.backend_xid)), max(age(s.backend_xmin)) filter (where s.datid = db.oid), max(age(l.transactionid))) as behind,
		coalesce('the session with pid ' || l.pid || coalesce(' (' || min(s.state) || ')', ''), 'a prepared transaction') as who,
		coalesce('SELECT pg_terminate_backend(' || l.pid || ')', 'ROLLBACK PREPARED, for its gid in pg_prepared_xacts') as ending
	from locks l left join sessions s using (pid), db
	where l.granted and (l.pid is null or s.application_name <> '` + ownSessions + `') and coalesce(l.pid, 0) not in (select pid from waits)
		and coalesce(s.wait_event_type, '') not in ('IO', 'LWLock', 'IPC')
	group by l.pid),
standby as (select current_setting('synchronous_standby_names') as names from settings
	where name = 'synchronous_commit' and value not in ('off', 'local') and current_setting('synchronous_standby_names') <> ''
		and not exists (select from pg_stat_replication where coalesce(sync_state, 'sync') in ('sync', 'quorum')))
select '` + string(results.ServerSlotsFull) + `', format('max_connections is %s, and all that the relay may use were taken, %s of the %s by its own role',
		current_setting('max_connections'), by_role, in_all), '', ''
	from taken, relay where in_all >= current_setting('max_connections')::int - case when rolsuper then 0
		else current_setting('superuser_reserved_connections')::int + coalesce(current_setting('reserved_connections', true)::int, 0) end
union all select '` + string(results.RoleSlotsFull) + `', format('the role %s may have %s connections, and had %s', name, rolconnlimit, by_role), name, ''
	from taken, relay where not rolsuper and rolconnlimit between 0 and by_role
union all select '` + string(results.OwnSlotsFull) + `', format('the database may have %s connections, and had %s', datconnlimit, in_db), quote_ident(datname), ''
	from taken, relay, db where not rolsuper and datconnlimit between 0 and in_db
union all select '` + string(results.LoginBarred) + `', format('the role %s may not connect to the database', name), name, ''
	from relay, db where not (rolcanlogin and datallowconn and has_database_privilege(relay.oid, db.oid, 'connect')) or rolvaliduntil < now()
union all select '` + string(results.InRecovery) + `', 'pg_is_in_recovery() is true', '', '' where pg_is_in_recovery()
union all select '` + string(results.ReadOnlyDefault) + `', name || ' is on', '', ''
	from settings where case when name = 'default_transaction_read_only' then value::bool end
union all select '` + string(results.ShortTimeout) + `', string_agg(name || ' is ' || value, ' and '), string_agg(name, ' and '), ''
	from settings where case when name like '%timeout' then regexp_replace(value, '(\d)$', '\1ms')::interval between '1us' and '1s' end having count(*) > 0
union all select '` + string(results.StandbyGone) + `', format('synchronous_standby_names is %L, and no such standby is connected', names), '', '' from standby
union all select '` + string(results.PrivilegeMissing) + `', format('the role %s lacks %s on %s', name, privilege, relname), name, ''
	from relay, tables, unnest(array['SELECT', 'INSERT', 'UPDATE', 'DELETE']) privilege where not has_table_privilege(relay.oid, tables.oid, privilege)
union all select '` + string(results.DatabasePooled) + `', 'the connection goes through a pooler', '', '' where pg_backend_pid() <> $1::bigint
union all select '` + string(results.HoldsLock) + `', format('%s held locks for seconds on end (sessions that waited for it: %s)', who, blocked), ending, transaction
	from holders, lateral (select count(*) as blocked from waits where blocker = holders.pid) w
	where blocked > 0 or (on_tables and exists (select from settings where name = 'lock_timeout' and value <> '0'))
union all select '` + string(results.HoldsHorizon) + `', format('%s kept a transaction open while more than %s others wrote', who, behind), ending, transaction
	from holders where behind >= 1000
union all select '', '', '', '' from sessions
	where application_name = '` + ownSessions + `' and (pid in (select pid from waits) or wait_event = 'SyncRep')`

// activity watches the relay's database over a connection of its own.
type activity struct {
	mu sync.Mutex
	link
	note     func(results.Sign, results.Sighting)
	examined time.Time
	// throwaway marks the run's own database. Its log shows its errors and its cost is measured, so it is examined only for a transaction that lasts.
	throwaway bool
	// open are the transactions that the last examination found, and heldUp counts those in a row at which wealdsim itself was waiting.
	open   map[string]bool
	heldUp int
}

// read counts what the relay's connections are doing, and now and then examines the database.
func (a *activity) read(ctx context.Context) (map[results.Gauge]float64, error) {
	if !a.mu.TryLock() {
		return nil, errors.New("the last query has not been answered")
	}
	defer a.mu.Unlock()
	var busy, locked float64
	err := a.use(ctx, func(conn *pgx.Conn) error {
		var lasting bool
		err := conn.QueryRow(ctx, `select count(*), count(*) filter (where wait_event_type = 'Lock'), coalesce(min(xact_start) < now() - interval '1s', false)
		from pg_stat_get_activity(null)
		where datid = (select oid from pg_database where datname = current_database())
		and backend_type = 'client backend' and state <> 'idle' and pid <> pg_backend_pid()`).Scan(&busy, &locked, &lasting)
		if err == nil && (lasting || !a.throwaway) && time.Since(a.examined) >= examineEvery {
			a.noteError(a.examine(ctx, conn)) // The counts stand without it.
		}
		return err
	})
	a.noteError(err)
	return map[results.Gauge]float64{results.DatabaseBusy: busy, results.DatabaseLocked: locked}, err
}

func (a *activity) examine(ctx context.Context, conn *pgx.Conn) error {
	// A timeout that is too short for the relay must not end the statement that would find it.
	var batch pgx.Batch
	batch.Queue(`select set_config('statement_timeout', '0', true), set_config('jit', 'off', true)`)
	open, waiting := map[string]bool{}, false
	batch.Queue(examination, int64(conn.PgConn().PID())).Query(func(rows pgx.Rows) error {
		var sign, detail, subject, transaction string
		_, err := pgx.ForEachRow(rows, []any{&sign, &detail, &subject, &transaction}, func() error {
			open[transaction], waiting = true, waiting || sign == ""
			if sign != "" && (transaction == "" || a.open[transaction]) {
				a.note(results.Sign(sign), results.Sighting{Detail: detail, Subject: subject})
			}
			return nil
		})
		return err
	})
	err := conn.SendBatch(ctx, &batch).Close()
	if a.examined, a.open, a.heldUp = time.Now(), open, a.heldUp+1; !waiting {
		a.heldUp = 0
	}
	return err
}

func (a *activity) noteError(err error) {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		a.note(results.DatabaseError+results.Sign(refusal.Code), results.Sighting{Detail: fmt.Sprintf("PostgreSQL told wealdsim %q", refusal.Message)})
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		a.note(results.DatabaseGone, results.Sighting{Detail: "nothing listened at the database's address"})
	}
}

var errHeldUp = errors.New("the database kept wealdsim waiting, for another session's lock or for a standby")

// guard watches the database while a run is set up, which a lock or a missing standby would otherwise hold up for ever.
// It cancels the context that it returns with errHeldUp. Call stop when the set-up is over.
func (a *activity) guard(ctx context.Context) (guarded context.Context, stop func()) {
	guarded, cancel := context.WithCancelCause(ctx)
	look := func() {
		ctx, cancel := context.WithTimeout(ctx, pulseTimeout)
		defer cancel()
		_, _ = a.read(ctx) // It has noted its own error.
	}
	look()
	var looking sync.WaitGroup
	looking.Go(func() {
		for pause(guarded, examineEvery) == nil {
			if look(); a.heldUp >= heldUpFor {
				cancel(errHeldUp)
			}
		}
	})
	return guarded, func() { cancel(nil); looking.Wait() }
}

func (a *activity) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hangUp()
}
