package stack

import (
	"context"

	"github.com/jackc/pgx/v5"

	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// claimOldFiles writes each group's control, its newest manifest, and a claim for each file that this lists.
// The files have no bodies, so each is charged a single byte, and takes nothing from a limit on storage.
func (d *database) claimOldFiles(ctx context.Context, g guests) error {
	if !g.plan.Scenario.HasOldFiles() {
		return nil
	}
	return d.with(ctx, func(conn *pgx.Conn) error {
		err := files.EachOld(g.plan, g.workspaces, g.secret, presence.Ed25519{}, func(w plan.Workspace, c wire.Control, m wire.Manifest) error {
			name, hashes, digest := d.name(w.Index), byteSlices(m.Files), m.Digest()
			var previous []byte
			if m.Previous != nil {
				previous = m.Previous[:]
			}
			var batch pgx.Batch
			batch.Queue(`select set_config('synchronous_commit', 'off', true)`)
			batch.Queue(`insert into relay_quota as q (workspace_id, stored_bytes) values ($1, $2)
				on conflict (workspace_id) do update set stored_bytes = q.stored_bytes + $2`, name, len(hashes))
			batch.Queue(`insert into relay_blob_reservation (reservation_id, workspace_id, group_id, blob_hash, bytes, expires_at, finalized_at)
				select gen_random_uuid(), $1, $2, unnest($3::bytea[]), 1, now(), now()`, name, c.Group[:], hashes)
			batch.Queue(`insert into relay_retention_control (group_id, epoch, verifier, sig, signer_note) values ($1, 0, $2, $3, 'genesis')`,
				c.Group[:], c.Verifier[:], c.Signature[:])
			batch.Queue(`insert into relay_retention_manifest (group_id, sequence, epoch, prev_manifest_hash, blobs, sig, digest)
				values ($1, $2, 0, $3, $4, $5, $6)`, c.Group[:], int64(m.Sequence), previous, hashes, m.Signature[:], digest[:])
			return conn.SendBatch(ctx, &batch).Close()
		})
		if err == nil {
			_, err = conn.Exec(ctx, `vacuum (analyze, parallel 0) relay_blob_reservation, relay_retention_manifest`)
		}
		return err
	})
}
