package target

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/store"
	"wealdsim/sim/internal/traffic/commits"
	"wealdsim/sim/internal/traffic/envelopes"
	"wealdsim/sim/internal/wire"
)

// Seeded is told how many of the envelopes and commits that stand for a relay's past have been written. It may be nil.
type Seeded func(done, of int)

// oldRun is some consecutive envelopes or commits of one group's history, counted from 0.
type oldRun struct {
	group        wire.ID
	commits      bool
	first, count int
	size         int
}

// eachOldRun hands over the whole history in pieces that are quick to write, so that progress shows and an interrupt is soon obeyed.
func (g guests) eachOldRun(ctx context.Context, write func(oldRun) error) error {
	const mostFrames, mostBytes = 2048, 8 << 20
	done, of, sc := 0, 0, g.plan.Scenario
	for _, w := range g.workspaces {
		of += w.Groups * (g.history(w) + g.commits(w))
	}
	for _, w := range g.workspaces {
		for i := 0; i < w.Groups && of > 0; i++ {
			id := g.secret.Group(w.Index, i)
			for _, all := range []oldRun{{id, true, 0, g.commits(w), sc.CommitSize()}, {id, false, 0, g.history(w), int(sc.Writers.Size)}} {
				for run := all; run.first < all.count; run.first += run.count {
					run.count = min(all.count-run.first, mostFrames, mostBytes/run.size)
					if err := errors.Join(write(run), ctx.Err()); err != nil {
						return err
					}
					if done += run.count; g.seeded != nil {
						g.seeded(done, of)
					}
				}
			}
		}
	}
	return nil
}

// ageStore writes the scenario's history into a hub's store before the hub opens it.
func ageStore(ctx context.Context, dir string, g guests) error {
	err := os.Mkdir(dir, 0o700)
	if err != nil || !aged(g.plan.Scenario) {
		return err
	}
	disk, err := store.OpenDisk(filepath.Join(dir, store.FileName), false)
	if err != nil {
		return err
	}
	err = g.eachOldRun(ctx, func(run oldRun) error {
		batch, old := make([]*relay.Write, run.count), envelopes.NewSeeded(run.group, run.size)
		for i := range batch {
			if run.commits {
				batch[i] = commits.Write(run.group, commits.Old(run.group, run.first+i, run.size))
				continue
			}
			batch[i] = &relay.Write{Envelope: old.Envelope(uint64(run.first + i + 1))}
		}
		return disk.Append(batch)
	})
	return errors.Join(err, disk.Close())
}

// ageDatabase writes the scenario's history into a relay's tables.
func ageDatabase(ctx context.Context, tx pgx.Tx, g guests) error {
	return g.eachOldRun(ctx, func(run oldRun) error {
		if !run.commits {
			return insertEnvelopes(ctx, tx, run)
		}
		// Devices verify a replay, so commits are sent and not made up by the server.
		rows := pgx.CopyFromSlice(run.count, func(i int) ([]any, error) {
			message := commits.Old(run.group, run.first+i, run.size)
			hash := blake3.Sum256(message)
			return []any{run.group[:], run.first + i, message, hash[:]}, nil
		})
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"relay_handshake"}, []string{"group_id", "seq", "message", "hash"}, rows)
		return err
	})
}

// insertEnvelopes sends only the hashes. The server puts each ciphertext together, from its seq and the filling that they share.
func insertEnvelopes(ctx context.Context, tx pgx.Tx, run oldRun) error {
	old, hashes := envelopes.NewSeeded(run.group, run.size), make([]wire.ID, run.count)
	for i := range hashes {
		hashes[i] = old.Hash(uint64(run.first + i + 1))
	}
	_, err := tx.Exec(ctx, `insert into relay_envelope (group_id, hash, v, enc, epoch, seq, ts, ct)
		select $1, hash, 1, 1, 0, $3 + n, $4, int8send($3 + n) || $5::bytea from unnest($2::bytea[]) with ordinality as old (hash, n)`,
		run.group[:], byteSlices(hashes), run.first, time.Now().UnixMilli(), old.Filling())
	return err
}
