package target

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// removeRun deletes one run's workspaces, all or none, and returns how many there were.
func removeRun(ctx context.Context, conn *pgx.Conn, run string) (removed int, err error) {
	const mine = `workspace_id ~ ('^' || $1 || '-[0-9]+$')`
	// The relay may still be storing an envelope that it had read before the sockets closed.
	for attempt := range 5 {
		time.Sleep(time.Duration(attempt) * 200 * time.Millisecond)
		err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			const groups = `select group_id from relay_group where ` + mine
			if _, err := tx.Exec(ctx, `delete from relay_envelope where group_id in (`+groups+`)`, run); err != nil {
				return err
			}
			for _, table := range []string{"relay_group", "relay_log_budget", "relay_access_set", "relay_workspace"} {
				done, err := tx.Exec(ctx, `delete from `+table+` where `+mine, run)
				if err != nil {
					return err
				}
				removed = int(done.RowsAffected()) // the last table's rows are the workspaces
			}
			return nil
		})
		if err == nil {
			return removed, nil
		}
	}
	return 0, err
}

// Cleanup removes the workspaces that killed runs left in a database.
// It leaves alone those of runs that are still going, and counts those runs.
func Cleanup(ctx context.Context, databaseURL string) (workspaces, liveRuns int, err error) {
	d, err := openDatabase(ctx, databaseURL)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, d.conn.Close(context.WithoutCancel(ctx))) }()
	found, _ := d.conn.Query(ctx,
		`select distinct left(workspace_id, $2) from relay_workspace where workspace_id ~ $1`, ours, len(d.run))
	runs, err := pgx.CollectRows(found, pgx.RowTo[string])
	for i := 0; i < len(runs) && err == nil; i++ {
		var dead bool
		err = d.conn.QueryRow(ctx, `select pg_try_advisory_lock(hashtext($1))`, runs[i]).Scan(&dead)
		if !dead {
			liveRuns++
			continue
		}
		var n int
		n, err = removeRun(ctx, d.conn, runs[i])
		workspaces += n
	}
	return workspaces, liveRuns, err
}
