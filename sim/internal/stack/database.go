package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// OurWorkspaces matches the names of the workspaces that wealdsim makes, wealdsim-<run>-<index>. It touches no others.
const OurWorkspaces = `^wealdsim-[0-9a-f]{16}-[0-9]+$`

// database admits a run by writing to the relay's PostgreSQL. Each workspace of the plan becomes one of the relay's.
type database struct {
	config *pgx.ConnConfig
	run    string
	pulse  pulse
	// tick is the time between pulses and the unit of a removal's waits: a second, except in tests.
	tick time.Duration
	// throwaway marks a cluster that is deleted with the run, and so needs nothing removed.
	throwaway bool
}

func migrated(ctx context.Context, conn *pgx.Conn) (yes bool, err error) {
	err = conn.QueryRow(ctx, `select to_regclass('relay_envelope') is not null`).Scan(&yes)
	return yes, err
}

// refuseStrangers is an error if the database holds envelopes that no run put there, unless that is allowed.
func refuseStrangers(ctx context.Context, conn *pgx.Conn, allowed bool) error {
	if ready, err := migrated(ctx, conn); !ready || allowed {
		return err
	}
	var found bool
	err := conn.QueryRow(ctx, `select exists (select from relay_group g where workspace_id !~ $1
		and exists (select from relay_envelope e where e.group_id = g.group_id))`, OurWorkspaces).Scan(&found)
	if found {
		return errors.New("the database holds envelopes that are not wealdsim's, so people may depend on this relay; " +
			"to load it all the same, add --share-database")
	}
	return err
}

func openDatabase(ctx context.Context, url string) (d *database, err error) {
	err = WithDatabase(ctx, url, func(conn *pgx.Conn) error {
		if ready, err := migrated(ctx, conn); err != nil {
			return fmt.Errorf("cannot read the database: %w", err)
		} else if !ready {
			return errors.New("the database has no relay tables; --database-url must name the one that the relay uses")
		}
		id := randomID()
		d = &database{config: conn.Config(), run: fmt.Sprintf("wealdsim-%x", id[:8]), tick: pulseEvery}
		return nil
	})
	return d, err
}

func randomID() (id wire.ID) {
	rand.Read(id[:])
	return id
}

// with calls f with a new connection.
func (d *database) with(ctx context.Context, f func(*pgx.Conn) error) error {
	return WithDatabase(ctx, d.config.ConnString(), f)
}

func (d *database) name(workspace int) string { return fmt.Sprintf("%s-%d", d.run, workspace) }

func (d *database) admit(ctx context.Context, run guests) error {
	conn, err := connect(ctx, d.config)
	if err != nil {
		return err
	}
	if err := d.insert(ctx, conn, run); err != nil {
		hangUp(conn)
		return fmt.Errorf("cannot admit the devices: %w", err)
	}
	d.pulse = pulse{link: link{d.config, conn}, run: d.run, workspace: d.name(run.workspaces[0].Index)}
	d.pulse.start(d.tick)
	if err := d.claimOldFiles(ctx, run); err != nil {
		return fmt.Errorf("cannot write the claims of old files: %w", err)
	}
	if !plan.HasPast(run.plan.Scenario) {
		return nil
	}
	if err := d.age(ctx, run); err != nil {
		return fmt.Errorf("cannot write the history: %w", err)
	}
	return nil
}

// insert writes only to tables and columns that every release has.
func (d *database) insert(ctx context.Context, conn *pgx.Conn, run guests) error {
	if err := lockRun(ctx, conn, d.run); err != nil {
		return err
	}
	var batch pgx.Batch
	for _, w := range run.workspaces {
		queueWorkspace(&batch, d.name(w.Index), run.keys(w), w.Joiners(), run.plan.Pasts(w))
		if w.Probe != nil && w.Probe.Neighbour { // the table of refusals also tries a workspace that has a group and no access set
			name, salt, group := d.name(len(run.plan.Workspaces)+w.Index), randomID(), run.keys(w).Unfounded()
			batch.Queue(`insert into relay_workspace (workspace_id, salt) values ($1, $2)`, name, salt[:])
			batch.Queue(`insert into relay_group (group_id, workspace_id) values ($1, $2)`, group[:], name)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	// A database in use has statistics. Without them the planner would scan these tables for every beat.
	batch.Queue(`analyze relay_workspace, relay_access_set, relay_access_entry, relay_access_principal, relay_group`)
	// The commit is sent apart. If it went with the batch, an interrupted insert could commit after the removal had found nothing.
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() })
}

func byteSlices(ids []wire.ID) [][]byte {
	out := make([][]byte, len(ids))
	for i := range ids {
		out[i] = ids[i][:]
	}
	return out
}

func queueWorkspace(batch *pgx.Batch, name string, keys *presence.Keyring, joiners []int, pasts []plan.Past) {
	salt := randomID()
	set := keys.AccessSet(joiners, wire.AccessState{Salt: salt}, uint64(time.Now().UnixMilli()))
	signer, recovery := set.Signer, set.Recovery[0]
	digest := set.Digest()
	batch.Queue(`insert into relay_workspace (workspace_id, salt) values ($1, $2)`, name, salt[:])
	batch.Queue(`insert into relay_access_set (workspace_id, version, digest, prev_hash, issued_at, signer, signed_as, body)
		values ($1, 0, $2, $3, $4, $5, 'authorizer', $6)`, name, digest[:], set.Previous[:], set.IssuedAt, signer[:], wire.Marshal(set))
	batch.Queue(`insert into relay_access_entry (workspace_id, version, entry_hash)
		select $1, 0, unnest($2::bytea[])`, name, byteSlices(set.Entries))
	batch.Queue(`insert into relay_access_principal (workspace_id, version, role, pubkey)
		select $1::text, 0, 'authorizer', unnest($2::bytea[]) union all select $1, 0, 'recovery', $3`, name, byteSlices(set.Authorizers), recovery[:])
	next := make([]int64, len(pasts))
	for g, past := range pasts {
		next[g] = int64(past.Last + 1)
	}
	batch.Queue(`insert into relay_group (group_id, workspace_id, next_seq)
		select unnest($2::bytea[]), $1, unnest($3::bigint[])`, name, byteSlices(keys.Groups), next)
}

func (d *database) rows() RowDigest { return d.digest }

// remove uses a connection of its own, since the first may have been lost, or ended by an interrupt.
func (d *database) remove() error {
	d.pulse.stop()
	if d.throwaway {
		return nil
	}
	if err := removeRuns(context.Background(), d.config, []string{d.run}, d.tick); err != nil {
		return fmt.Errorf("the run's workspaces (%s-*) are still in the database: %w\n"+
			"To remove them, put the database's password in PGPASSWORD, if it has one, and run:\n%s", d.run, err, cleanupCommand(d.config))
	}
	if d.pulse.vanished {
		return errors.New("the run's workspaces were deleted from the database while it went on, so its failures may not be the relay's")
	}
	return nil
}
