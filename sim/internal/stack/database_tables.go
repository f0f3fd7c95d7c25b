package stack

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/blake3"
)

// table is one of the relay's whose rows name a workspace or a group.
type table struct {
	// Name is quoted for use in SQL.
	Name string
	// ByWorkspace says that it has a workspace_id. Otherwise it has only a group_id.
	ByWorkspace bool
}

// relayTables reads the tables from the catalogue, since each release has its own and an upgrade adds some in mid-run.
// A table comes before every table that it refers to, which is the order in which rows can be deleted.
// The groups and workspaces come last, since it is through them that the other rows are found.
// Rows that name neither a workspace nor a group, such as an invite's reservations, go with the row that they refer to.
func relayTables(ctx context.Context, conn *pgx.Conn) ([]table, error) {
	found, _ := conn.Query(ctx, `
		with recursive chain (rel, parents) as (
			select oid, '{}'::oid[] from pg_class where relkind in ('r', 'p') and relname like 'relay\_%'
				and relnamespace = (select relnamespace from pg_class where oid = 'relay_envelope'::regclass)
			union
			select conrelid, parents || rel from chain join pg_constraint on confrelid = rel where conrelid <> all (parents || rel)
		)
		select rel::regclass::text, bool_or(attname = 'workspace_id') from chain join pg_attribute on attrelid = rel
		where (attname = 'workspace_id' and atttypid = 'text'::regtype) or (attname = 'group_id' and atttypid = 'bytea'::regtype)
		group by rel
		order by rel = 'relay_workspace'::regclass, rel = 'relay_group'::regclass, max(cardinality(parents)) desc, 1`)
	return pgx.CollectRows(found, pgx.RowToStructByPos[table])
}

// looseRows returns the statements that delete the rows of the workspaces in $1 which name neither a workspace nor a group, and which
// would outlive the row that they refer to, as an upload in parts does. They must run first, while that reference still shows whose they are.
func looseRows(ctx context.Context, conn *pgx.Conn, tables []table) (deletes []string, err error) {
	found, _ := conn.Query(ctx, `
		select conrelid::regclass::text, quote_ident(own.attname), confrelid::regclass::text, quote_ident(other.attname) from pg_constraint
		join pg_attribute own on own.attrelid = conrelid and array[own.attnum] = conkey
		join pg_attribute other on other.attrelid = confrelid and array[other.attnum] = confkey
		where confdeltype = 'n' and conrelid in (select oid from pg_class where relname like 'relay\_%')`)
	find := func(name string) int { return slices.IndexFunc(tables, func(t table) bool { return t.Name == name }) }
	var child, column, parent, key string
	_, err = pgx.ForEachRow(found, []any{&child, &column, &parent, &key}, func() error {
		if i := find(parent); i >= 0 && find(child) < 0 {
			deletes = append(deletes, fmt.Sprintf(`delete from %s where %s in (select %s from %s where %s)`, child, column, key, parent, tables[i].owned()))
		}
		return nil
	})
	return deletes, err
}

// owned is the condition for the table's rows that belong to the workspaces whose names are in the array $1.
func (t table) owned() string {
	if t.ByWorkspace {
		return `workspace_id = any ($1)`
	}
	return `group_id = any (array(select group_id from relay_group where workspace_id = any ($1)))`
}

// findWorkspaces lists the workspaces that match a pattern. It looks in every table, since most have no foreign key
// to relay_workspace and so can hold rows of a workspace that is gone.
func findWorkspaces(ctx context.Context, conn *pgx.Conn, pattern string) ([]string, error) {
	tables, err := relayTables(ctx, conn)
	if err != nil {
		return nil, err
	}
	all := `select workspace_id from relay_workspace`
	for _, t := range tables {
		if t.ByWorkspace {
			all += ` union all select distinct workspace_id from ` + t.Name
		}
	}
	found, _ := conn.Query(ctx, `select distinct workspace_id from (`+all+`) named where workspace_id ~ $1 order by 1`, pattern)
	return pgx.CollectRows(found, pgx.RowTo[string])
}

// digest is a hash of every row, in any table, that names the workspace or one of its groups. It is "" if they cannot be read.
// It takes in each row's version, so that an update which changes no value shows too.
func (d *database) digest(ctx context.Context, workspace int) string {
	name, sum := d.name(workspace), blake3.New()
	err := d.with(ctx, func(conn *pgx.Conn) error {
		tables, err := relayTables(ctx, conn)
		for i := 0; i < len(tables) && err == nil; i++ {
			t, version, text := tables[i], `t.xmin::text`, ""
			if t.Name == pulseTable && name == d.pulse.workspace {
				version = `''` // The run itself rewrites a row here every second.
			}
			query := `select coalesce(string_agg(md5(t::text) || ` + version + `, ',' order by t::text), '') from ` + t.Name + ` t where `
			// An empty table adds nothing, so that one which a migration has just made is not taken for a write.
			if err = conn.QueryRow(ctx, query+t.owned(), []string{name}).Scan(&text); text != "" {
				_, _ = sum.WriteString(t.Name + ":" + text + ";")
			}
		}
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
