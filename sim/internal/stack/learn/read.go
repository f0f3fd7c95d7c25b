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
	// mostBytes is how much is read of a table that has no index by which to sample it.
	mostBytes = 64 << 20
	// few is the least number of rows from which anything is concluded. Fewer are strays.
	few = 3
)

// Facts are what a blind relay knows of its use.
type Facts struct {
	workspaces []workspace
	// ours counts the workspaces that were left out because wealdsim made them.
	ours   int
	groups []*group
	files  sample
	// weekEnd is where the last week ends, in milliseconds.
	weekEnd int64
	// hasSizes is false if the role may not ask how long a ciphertext is. storedBytes is then the relay's own sum of them, or 0.
	hasSizes    bool
	storedBytes float64
}

type workspace struct {
	name string
	// devices and recoveryKeys together are the entries of the newest access set.
	devices, recoveryKeys int
}

type group struct {
	id        []byte
	workspace string
	// people is how many recovery wraps one epoch has. There is one for each member, and none in the root group.
	people             int
	envelopes, commits log
}

// Read gathers the facts in one read-only transaction. It leaves out the workspaces whose names match the pattern ours.
func Read(ctx context.Context, conn *pgx.Conn, ours string) (f Facts, err error) {
	ctx, cancel := context.WithTimeout(ctx, TimeLimit)
	defer cancel()
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly, IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		r := reader{Facts: &f, tx: tx, pattern: ours}
		for _, step := range []func(context.Context) error{r.begin, r.readWorkspaces, r.readGroups, r.readLogs, r.readWraps, r.readFiles, r.readBudget} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	if ctx.Err() != nil {
		err = fmt.Errorf("reading was stopped, or took over %s; try a replica of the database: %w", TimeLimit, err)
	}
	return f, err
}

type reader struct {
	*Facts
	tx      pgx.Tx
	pattern string
	// now is the server's clock, in milliseconds.
	now int64
	// readable holds each "table.column" that this release has and this role may read.
	readable map[string]bool
	// names are those of the workspaces that count.
	names []string
}

func (r *reader) begin(ctx context.Context) error {
	var migrated bool
	var columns []string
	// The server has the time limit too, so that it does not go on with a query which nobody waits for.
	err := r.tx.QueryRow(ctx, `select to_regclass('relay_envelope') is not null, (extract(epoch from now()) * 1000)::bigint,
			array(select relname || '.' || attname from pg_class c join pg_attribute on attrelid = c.oid
				where relname like 'relay%' and pg_table_is_visible(c.oid) and has_column_privilege(c.oid, attnum, 'select'))
		from set_config('statement_timeout', $1, true) t, set_config('jit', 'off', true) j,
			set_config('max_parallel_workers_per_gather', '0', true) p`,
		fmt.Sprint(TimeLimit.Milliseconds())).Scan(&migrated, &r.now, &columns)
	if err == nil && !migrated {
		return errors.New("the database has no relay tables; --database-url must name the one that the relay uses")
	}
	r.readable = map[string]bool{}
	for _, c := range columns {
		r.readable[c] = true
	}
	r.hasSizes = r.readable["relay_envelope.ct"]
	return err
}

// readWorkspaces recognises a workspace that `wealdsim found` made by its first access set, which has no date and only the founder's two keys.
func (r *reader) readWorkspaces(ctx context.Context) error {
	var w workspace
	var ours bool
	rows, _ := r.tx.Query(ctx, `
		select workspace_id,
			(select count(*) from relay_access_entry e where (e.workspace_id, e.version) = (s.workspace_id, s.version)),
			(select count(*) from relay_access_principal p where (p.workspace_id, p.version, role) = (s.workspace_id, s.version, 'recovery')),
			workspace_id ~ $1 or (undated and (select count(*) from relay_access_entry e where (e.workspace_id, e.version) = (s.workspace_id, 0)) = 2)
		from (select workspace_id, max(version) as version, bool_or(version = 0 and issued_at = 0) undated from relay_access_set group by 1) s
		order by 1`, r.pattern)
	_, err := pgx.ForEachRow(rows, []any{&w.name, &w.devices, &w.recoveryKeys, &ours}, func() error {
		if w.devices -= w.recoveryKeys; ours {
			r.ours++
		} else if w.devices > 0 {
			r.workspaces, r.names = append(r.workspaces, w), append(r.names, w.name)
		}
		return nil
	})
	return err
}

func (r *reader) readGroups(ctx context.Context) (err error) {
	rows, _ := r.tx.Query(ctx, `select group_id, workspace_id from relay_group where workspace_id = any ($1) order by 2, 1`, r.names)
	r.groups, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*group, error) {
		g := &group{}
		return g, row.Scan(&g.id, &g.workspace)
	})
	return err
}

func (r *reader) groupIDs() [][]byte {
	ids := make([][]byte, len(r.groups))
	for i, g := range r.groups {
		ids[i] = g.id
	}
	return ids
}

// readLogs asks for the lengths of ciphertexts, which PostgreSQL knows without fetching them.
func (r *reader) readLogs(ctx context.Context) error {
	envelopes := logTable{name: "relay_envelope", first: 1, time: "ts", size: "0", of: func(g *group) *log { return &g.envelopes }}
	if r.hasSizes {
		envelopes.size = "octet_length(ct)"
	}
	if err := errors.Join(r.readLog(ctx, envelopes), r.readRecent(ctx, envelopes)); err != nil || !r.readable["relay_handshake.message"] {
		return err
	}
	return r.readLog(ctx, logTable{name: "relay_handshake", time: createdAt, size: "octet_length(message)", of: func(g *group) *log { return &g.commits }})
}

// createdAt is a row's time in milliseconds. It is 0 for one that no number can hold, such as 'infinity'.
const createdAt = `case when isfinite(created_at) then (extract(epoch from created_at) * 1000)::bigint else 0 end`

// readWraps reads nothing of a large table, since a part of it would give too few members.
func (r *reader) readWraps(ctx context.Context) error {
	if !r.readable["relay_recovery_wrap.epoch"] {
		return nil
	}
	var g, people int
	rows, _ := r.tx.Query(ctx, `select n - 1, max(wraps) from unnest($1::bytea[]) with ordinality g (group_id, n)
		join (select group_id, count(*) wraps from relay_recovery_wrap where pg_relation_size('relay_recovery_wrap') <= $2 group by group_id, epoch) w
		using (group_id) where wraps > 1 group by n`, r.groupIDs(), 8*mostBytes)
	_, err := pgx.ForEachRow(rows, []any{&g, &people}, func() error {
		r.groups[g].people = people
		return nil
	})
	return err
}

// readFiles takes the uploads that were finished, from a share of the table's pages if it is large.
func (r *reader) readFiles(ctx context.Context) error {
	if !r.readable["relay_blob_reservation.bytes"] {
		return nil
	}
	var file row
	err := r.tx.QueryRow(ctx, `select greatest(pg_relation_size('relay_blob_reservation')::float8 / $1, 1)`, mostBytes).Scan(&file.weight)
	if err != nil {
		return err
	}
	rows, _ := r.tx.Query(ctx, `select `+createdAt+`, bytes from relay_blob_reservation tablesample system ($2) repeatable (1)
		where workspace_id = any ($1) and finalized_at is not null`, r.names, 100/file.weight)
	_, err = pgx.ForEachRow(rows, []any{&file.at, &file.size}, func() error {
		r.files = append(r.files, file.dated(r.now))
		return nil
	})
	return err
}

// readBudget takes the relay's own sum of sizes, for a role that may not measure a ciphertext. Later releases add commits to that sum.
func (r *reader) readBudget(ctx context.Context) error {
	if r.hasSizes || !r.readable["relay_log_budget.used_bytes"] {
		return nil
	}
	var hasCommits bool
	err := r.tx.QueryRow(ctx, `select coalesce(sum(used_bytes), 0)::float8, to_regproc('relay_handshake_budget_charge') is not null
		from relay_log_budget where workspace_id = any ($1)`, r.names).Scan(&r.storedBytes, &hasCommits)
	if hasCommits {
		for _, g := range r.groups {
			r.storedBytes -= g.commits.kept.count() * g.commits.kept.size()
		}
	}
	return err
}
