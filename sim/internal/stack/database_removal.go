package stack

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// stepLimit bounds one step of a removal. The whole has no limit while it gets on.
	stepLimit = time.Minute
	// envelopesPerStep keeps a step short, however much a run stored.
	envelopesPerStep = 10_000
	// retryTicks is how long a removal goes on trying while every step fails.
	retryTicks = 30
	// quietTicks is how long rows must stay away from a database that is in use.
	// It is longer than the 5 s for which the relay lets a request wait for its pool.
	quietTicks = 6
)

// removal deletes the rows of runs from a database that may be overloaded, restarting, or still taking their last writes.
type removal struct {
	link
	// pattern matches the names of the workspaces.
	pattern string
	// tick is the unit of its waits: a second, except in tests.
	tick time.Duration
}

// removeRuns returns once the runs' rows are gone and have stayed away.
//
// The relay works through what it had read before the sockets closed, and a request
// that finds its workspace or groups missing makes them again. So one sweep is not enough.
func removeRuns(ctx context.Context, config *pgx.ConnConfig, runs []string, tick time.Duration) error {
	r := &removal{link: link{config: config}, pattern: `^(` + strings.Join(runs, "|") + `)-[0-9]+$`, tick: tick}
	defer r.hangUp()
	for sweeps, quiet := 0, 0; sweeps < retryTicks; quiet++ {
		var workspaces []string
		var busy bool
		err := r.step(ctx, func(ctx context.Context) (err error) {
			busy, err = r.othersAtWork(ctx)
			if err == nil {
				workspaces, err = findWorkspaces(ctx, r.conn, r.pattern)
			}
			return err
		})
		switch {
		case err != nil:
			return err
		case len(workspaces) > 0:
			sweeps, quiet = sweeps+1, 0
			err = r.sweep(ctx, workspaces)
		case quiet >= quietTicks || (quiet > 0 && !busy):
			return nil
		}
		if err == nil {
			err = pause(ctx, tick)
		}
		if err != nil {
			return err
		}
	}
	return errors.New("the relay keeps writing them again")
}

// othersAtWork reports whether another client has used the database in the last tick, or may have for all that this role can see.
func (r *removal) othersAtWork(ctx context.Context) (busy bool, err error) {
	err = r.conn.QueryRow(ctx, `select exists (select from pg_stat_activity
		where datname = current_database() and pid <> pg_backend_pid() and usesysid is not null
		and coalesce(state <> 'idle' or state_change > now() - make_interval(secs => $1), true))`, r.tick.Seconds()).Scan(&busy)
	return busy, err
}

func (r *removal) sweep(ctx context.Context, workspaces []string) error {
	// Most envelopes go before any group is locked. A write that waits for
	// such a lock holds a connection of the relay's pool, which its other users need.
	for more := true; more; {
		err := r.step(ctx, func(ctx context.Context) error {
			done, err := r.conn.Exec(ctx, `delete from relay_envelope where ctid = any (array(
				select ctid from relay_envelope where `+table{}.owned()+` limit $2))`, workspaces, envelopesPerStep)
			more = done.RowsAffected() >= envelopesPerStep
			return err
		})
		if err != nil {
			return err
		}
	}
	return r.step(ctx, func(ctx context.Context) error {
		tables, err := relayTables(ctx, r.conn)
		if err != nil {
			return err
		}
		loose, err := looseRows(ctx, r.conn, tables)
		if err != nil {
			return err
		}
		// The relay locks a group before it writes to it. Taking those locks first lets the writes in flight finish and
		// keeps new ones out. Otherwise one could land between two deletes, or deadlock with them over the workspace's budget.
		var batch pgx.Batch
		batch.Queue(`select from relay_group where workspace_id = any ($1) order by group_id for update`, workspaces)
		for _, statement := range loose {
			batch.Queue(statement, workspaces)
		}
		for _, t := range tables {
			batch.Queue(`delete from `+t.Name+` where `+t.owned(), workspaces)
		}
		return r.conn.SendBatch(ctx, &batch).Close()
	})
}

// step calls do while r.conn is open. After a failure that may pass it tries again on a new connection, for retryTicks at most.
func (r *removal) step(ctx context.Context, do func(context.Context) error) error {
	var giveUp time.Time
	for {
		began := time.Now()
		err := r.use(ctx, func(*pgx.Conn) error {
			ctx, cancel := context.WithTimeout(ctx, stepLimit)
			defer cancel()
			return do(ctx)
		})
		if err == nil {
			return nil
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(retryTicks * r.tick)
		}
		if hopeless(err) || time.Since(began) >= stepLimit || time.Now().After(giveUp) || pause(ctx, r.tick) != nil {
			return err
		}
	}
}

// hopeless reports whether PostgreSQL refused the login (class 28), or the statement itself or the right to run it (class 42).
func hopeless(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(refusal.Code, "28") || strings.HasPrefix(refusal.Code, "42"))
}
