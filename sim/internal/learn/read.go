// Package learn describes a relay that is in use as a scenario. It reads counts, sizes and times from its database, and nothing else.
package learn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// TimeLimit is how long all of the reading may take.
	TimeLimit = 2 * time.Minute
	// lookBack is how far before the newest write the busiest hour is looked for.
	lookBack = 30 * 24 * time.Hour
)

// Facts are what a blind relay knows of its use.
type Facts struct {
	// Workspaces, Devices and Groups are those of the whole relay. Groups counts the ones that hold anything.
	Workspaces, Devices, Groups int
	Envelopes, Commits          Writes
}

// Writes are the envelopes or the commits.
type Writes struct {
	Stored int64
	// Bytes is the size of them all, or 0 if the release does not keep it.
	Bytes int64
	// Minutes are the recent ones in which there were any, oldest first.
	Minutes []Minute
}

// Minute is the writes of one minute of the clock, with the times of the first and the last in milliseconds.
type Minute struct{ Count, First, Last int64 }

// Read gathers the facts in one read-only transaction.
func Read(ctx context.Context, conn *pgx.Conn) (f Facts, err error) {
	ctx, cancel := context.WithTimeout(ctx, TimeLimit)
	defer cancel()
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly, IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		return f.read(ctx, tx)
	})
	if ctx.Err() != nil {
		err = fmt.Errorf("reading was stopped, or took over %s; try a replica of the database: %w", TimeLimit, err)
	}
	return f, err
}

func (f *Facts) read(ctx context.Context, tx pgx.Tx) (err error) {
	var migrated, hasBudget bool
	// The server has the limit too, so that it does not go on with a query which nobody waits for.
	err = tx.QueryRow(ctx, `select to_regclass('relay_envelope') is not null, to_regclass('relay_log_budget') is not null
		from set_config('statement_timeout', $1, true)`, fmt.Sprint(TimeLimit.Milliseconds())).Scan(&migrated, &hasBudget)
	if err == nil && !migrated {
		err = errors.New("the database has no relay tables; --database-url must name the one that the relay uses")
	}
	if err == nil {
		err = f.Envelopes.read(ctx, tx, `select ts from relay_envelope`)
	}
	if err == nil {
		err = f.Commits.read(ctx, tx, `select (extract(epoch from created_at) * 1000)::bigint ts from relay_handshake`)
	}
	if err != nil {
		return err
	}
	// A workspace's devices are those of the largest access set that was in force during the busiest hour.
	// Two entries of a set are the founder's keys, and no devices.
	hour := f.Envelopes.Busiest()
	err = tx.QueryRow(ctx, `
		with sets as (
			select workspace_id, version, issued_at, lead(issued_at) over (partition by workspace_id order by version) replaced_at
			from relay_access_set
		), sizes as (
			select max((select count(*) - 2 from relay_access_entry e where (e.workspace_id, e.version) = (s.workspace_id, s.version))) devices
			from sets s where replaced_at is null or (issued_at <= $2 and replaced_at >= $1) group by workspace_id
		)
		select count(*), coalesce(sum(devices), 0),
			(select count(*) from relay_group g where exists (select from relay_envelope where group_id = g.group_id)
				or exists (select from relay_handshake where group_id = g.group_id)),
			(select coalesce(sum(octet_length(message)), 0) from relay_handshake)
		from sizes where devices > 0`, hour.First, hour.Last).Scan(&f.Workspaces, &f.Devices, &f.Groups, &f.Commits.Bytes)
	if err == nil && hasBudget {
		// The relay keeps the sum of its ciphertexts' sizes, so the column that holds them is never touched.
		err = tx.QueryRow(ctx, `select coalesce(sum(used_bytes), 0) from relay_log_budget`).Scan(&f.Envelopes.Bytes)
		f.Envelopes.Bytes = max(f.Envelopes.Bytes-f.Commits.Bytes, 0)
	}
	return err
}

// read takes a query for the time of each write. The older ones come back as one row, which only counts them.
func (w *Writes) read(ctx context.Context, tx pgx.Tx, times string) error {
	rows, _ := tx.Query(ctx, `
		with minutes as (select count(*) n, min(ts) earliest, max(ts) latest from (`+times+`) writes group by ts / 60000)
		select sum(n)::bigint, min(earliest), max(latest) from minutes
		group by case when latest >= (select max(latest) from minutes) - $1::bigint then latest end order by 2`, lookBack.Milliseconds())
	minutes, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Minute])
	for _, m := range minutes {
		w.Stored += m.Count
		if m.Last >= minutes[len(minutes)-1].Last-lookBack.Milliseconds() {
			w.Minutes = append(w.Minutes, m)
		}
	}
	return err
}
