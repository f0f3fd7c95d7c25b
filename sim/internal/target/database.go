package target

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

// Every workspace that wealdsim makes is named wealdsim-<run>-<index>, and it touches no other.
const ours = `^wealdsim-[0-9a-f]{16}-[0-9]+$`

// database admits a run by writing to the relay's PostgreSQL. Each workspace of the plan becomes one of the relay's.
type database struct {
	config *pgx.ConnConfig
	// conn holds an advisory lock on run, which tells a cleanup that the run is alive.
	conn *pgx.Conn
	run  string
	// throwaway marks a cluster that is deleted with the run, and so needs nothing removed.
	throwaway bool
}

func connect(ctx context.Context, cfg *pgx.ConnConfig) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the database: %w", err)
	}
	return conn, nil
}

func migrated(ctx context.Context, conn *pgx.Conn) (yes bool, err error) {
	err = conn.QueryRow(ctx, `select to_regclass('relay_envelope') is not null`).Scan(&yes)
	return yes, err
}

// refuseStrangers is an error if the database holds envelopes that no run put there, unless that is allowed.
func refuseStrangers(ctx context.Context, cfg *pgx.ConnConfig, allowed bool) error {
	conn, err := connect(ctx, cfg)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if ready, err := migrated(ctx, conn); !ready || allowed {
		return err
	}
	var found bool
	err = conn.QueryRow(ctx, `select exists (select from relay_group g where workspace_id !~ $1
		and exists (select from relay_envelope e where e.group_id = g.group_id))`, ours).Scan(&found)
	if found {
		return errors.New("the database holds envelopes that are not wealdsim's, so people may depend on this relay; " +
			"to load it all the same, add --share-database")
	}
	return err
}

func openDatabase(ctx context.Context, url string) (*database, error) {
	cfg, err := parseDatabaseURL(url)
	if err != nil {
		return nil, err
	}
	conn, err := connect(ctx, cfg)
	if err != nil {
		return nil, err
	}
	if ready, err := migrated(ctx, conn); !ready {
		empty := errors.New("the database has no relay tables; --database-url must name the one that the relay uses")
		return nil, errors.Join(empty, err, conn.Close(ctx))
	}
	id := randomID()
	return &database{config: cfg, conn: conn, run: fmt.Sprintf("wealdsim-%x", id[:8])}, nil
}

func randomID() (id wire.ID) {
	rand.Read(id[:])
	return id
}

func (d *database) name(workspace int) string { return fmt.Sprintf("%s-%d", d.run, workspace) }

// admit sends one batch, which PostgreSQL runs as one transaction.
func (d *database) admit(ctx context.Context, run guests) error {
	if _, err := d.conn.Exec(ctx, `select pg_advisory_lock(hashtext($1))`, d.run); err != nil {
		return err
	}
	var batch pgx.Batch
	for _, w := range run.workspaces {
		keys, history := run.keys(w), run.history(w)
		queueWorkspace(&batch, d.name(w.Index), keys, history)
		for g := 0; g < w.Groups && history > 0; g++ {
			// Nobody will fetch these, so they need only the size of real ones.
			batch.Queue(`insert into relay_envelope (group_id, hash, v, enc, epoch, seq, ts, ct)
				select $1, sha256($1::bytea || int8send(n)), 1, 1, 0, n, $3, $4 from generate_series(1, $2::bigint) n`,
				keys.Groups[g][:], history, time.Now().UnixMilli(), randomBytes(int(run.plan.Scenario.Writers.Size)))
		}
	}
	if err := d.conn.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("cannot admit the devices: %w", err)
	}
	// A database in use has statistics. Without them the planner would scan these tables for every beat.
	_, err := d.conn.Exec(ctx, `analyze relay_workspace, relay_access_set, relay_access_entry, relay_access_principal, relay_group`)
	return err
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

func byteSlices(ids []wire.ID) [][]byte {
	out := make([][]byte, len(ids))
	for i := range ids {
		out[i] = ids[i][:]
	}
	return out
}

func queueWorkspace(batch *pgx.Batch, name string, keys *presence.Keyring, history int) {
	spare := keys.Signer.Key(randomID())
	salt, signer, recovery := randomID(), keys.Root.Public(), spare.Public()
	entries := []wire.ID{wire.EntryHash(signer, salt), wire.EntryHash(recovery, salt)}
	for i := range keys.Members {
		entries = append(entries, wire.EntryHash(keys.Members[i].Public(), salt))
	}
	set := wire.AccessSet{
		Workspace: blake3.Sum256([]byte(name)), IssuedAt: uint64(time.Now().UnixMilli()), Entries: wire.SortedIDs(entries),
		Authorizers: []wire.ID{signer}, Recovery: []wire.ID{recovery}, Signer: signer,
	}
	set.Signature = keys.Signer.Sign(&keys.Root, set.Signed())
	digest := set.Digest()
	batch.Queue(`insert into relay_workspace (workspace_id, salt) values ($1, $2)`, name, salt[:])
	batch.Queue(`insert into relay_access_set (workspace_id, version, digest, prev_hash, issued_at, signer, signed_as, body)
		values ($1, 0, $2, $3, $4, $5, 'authorizer', $6)`, name, digest[:], set.Previous[:], set.IssuedAt, signer[:], wire.Marshal(set))
	batch.Queue(`insert into relay_access_entry (workspace_id, version, entry_hash)
		select $1, 0, unnest($2::bytea[])`, name, byteSlices(entries))
	batch.Queue(`insert into relay_access_principal (workspace_id, version, role, pubkey)
		values ($1, 0, 'authorizer', $2), ($1, 0, 'recovery', $3)`, name, signer[:], recovery[:])
	batch.Queue(`insert into relay_group (group_id, workspace_id, next_seq)
		select unnest($2::bytea[]), $1, $3`, name, byteSlices(keys.Groups), history+1)
}

func (d *database) rows() RowDigest { return d.digest }

// digest is a hash of every row, in any table, that names the workspace or one of
// its groups. It takes in each row's version, so that an update which changes no value shows too.
func (d *database) digest(ctx context.Context, workspace int) string {
	conn, err := connect(ctx, d.config)
	if err != nil {
		return ""
	}
	defer conn.Close(ctx)
	found, _ := conn.Query(ctx, `select table_name::text, column_name::text from information_schema.columns
		join information_schema.tables using (table_schema, table_name)
		where table_schema = current_schema() and table_type = 'BASE TABLE'
		and column_name in ('workspace_id', 'group_id') order by 1, 2`)
	columns, err := pgx.CollectRows(found, pgx.RowToStructByPos[struct{ Table, Column string }])
	sum := blake3.New()
	for _, c := range columns {
		where := `workspace_id = $1`
		if c.Column == "group_id" {
			where = `group_id in (select group_id from relay_group where workspace_id = $1)`
		}
		var text string
		query := `select coalesce(string_agg(md5(t::text) || t.xmin::text, ',' order by t::text), '') from ` +
			pgx.Identifier{c.Table}.Sanitize() + ` t where ` + where
		err = errors.Join(err, conn.QueryRow(ctx, query, d.name(workspace)).Scan(&text))
		_, _ = sum.WriteString(text + ";")
	}
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (d *database) needsRelay() bool { return false }

func (d *database) remove() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	defer d.conn.Close(ctx)
	if d.throwaway {
		return nil
	}
	// The first connection may have been lost, or ended by an interrupt.
	conn, err := connect(ctx, d.config)
	if err == nil {
		defer conn.Close(ctx)
		_, err = removeRun(ctx, conn, d.run)
	}
	if err != nil {
		return fmt.Errorf("the run's workspaces are still in the database, and `wealdsim cleanup` removes them: %w", err)
	}
	return nil
}
