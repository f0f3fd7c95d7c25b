package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/stack/founder"
)

// Progress is told how the opening of a target goes. It may be nil.
type Progress struct {
	// Seeded is told how many of the envelopes and commits that stand for a relay's past have been written.
	Seeded func(done, of int)
	// Warn, if set, is told what the user should know before anything is written.
	Warn func(string)
}

func (p *Progress) seeded(done, of int) {
	if p != nil {
		p.Seeded(done, of)
	}
}

func (p *Progress) warn(text string) {
	if p != nil && p.Warn != nil {
		p.Warn(text)
	}
}

// followWriting returns a founder.Party's Writing. Its first call tells the user how long the history will take, and later ones show progress.
func (g guests) followWriting() func(founder.Missing) {
	of := -1
	return func(m founder.Missing) {
		switch {
		case of >= 0:
			g.progress.seeded(of-m.Rows(), of)
			return
		case m.Rows() == 0:
			g.progress.warn("The relay holds this history already, from an earlier run.")
		default:
			g.progress.warn(fmt.Sprintf("The relay lacks %s envelopes and %s commits (%s) of the history. Writing them takes about %s, "+
				"if it stores %d a second, and they stay there for good. Later runs use them again, and go on from where Ctrl-C stops this one.",
				words.Count(m.Envelopes), words.Count(m.Commits), words.Bytes(m.Bytes), max(m.Takes().Round(time.Second), time.Second), founder.AssumedRate))
		}
		of = m.Rows()
	}
}

// ageStore makes a hub's folder, and puts the scenario's history into its store before the hub opens it.
func ageStore(ctx context.Context, dir string, g guests) error {
	err := os.Mkdir(dir, 0o700)
	if err != nil || !plan.HasPast(g.plan.Scenario) {
		return err
	}
	stored, err := store.OpenDisk(filepath.Join(dir, store.FileName), false)
	if err != nil {
		return err
	}
	return errors.Join(store.Fill(ctx, stored, g.plan, g.workspaces, g.secret, time.Now(), g.progress.seeded), stored.Close())
}

// piece is a part of a history that is quick to write, so that progress shows and an interrupt is soon obeyed.
type piece struct {
	rows   int
	insert func(context.Context, *pgx.Conn) error
}

// pieces cuts up the history of all the guests' groups, and counts its rows.
func (g guests) pieces(now time.Time) (all []piece, rows int) {
	const mostRows, mostBytes = 8192, 16 << 20
	cut := func(n, size int, insert func(ctx context.Context, conn *pgx.Conn, first, count int) error) {
		for first := 0; first < n; first += all[len(all)-1].rows {
			count := min(n-first, mostRows, mostBytes/size)
			all = append(all, piece{count, func(ctx context.Context, conn *pgx.Conn) error { return insert(ctx, conn, first, count) }})
		}
		rows += n
	}
	for _, w := range g.workspaces {
		for i, past := range g.plan.Pasts(w) {
			old := oldGroup{g.secret.Group(w.Index, i), past, now}
			cut(past.Commits, past.CommitSize, old.insertCommits)
			cut(past.Envelopes(), max(past.Size, past.AttestationSize), old.insertEnvelopes)
		}
	}
	return all, rows
}

// age writes the scenario's history into the relay's tables, whose own triggers charge it to each workspace's log budget.
// A database that the run started is written on several processors at once, and anybody else's on one.
func (d *database) age(ctx context.Context, g guests) error {
	const mostConnections = 8
	pieces, of := g.pieces(time.Now())
	connections := 1
	if d.throwaway {
		connections = min(runtime.GOMAXPROCS(0), mostConnections)
	}
	queue := make(chan piece, len(pieces))
	for _, p := range pieces {
		queue <- p
	}
	close(queue)
	var mu sync.Mutex
	done := 0
	writers, writing := errgroup.WithContext(ctx)
	write := func(conn *pgx.Conn) error {
		for p := range queue {
			if err := p.insert(writing, conn); err != nil {
				return err
			}
			mu.Lock()
			done += p.rows
			g.progress.seeded(done, of)
			mu.Unlock()
		}
		return nil
	}
	for range connections {
		writers.Go(func() error { return d.with(writing, write) })
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	// PostgreSQL would have vacuumed a real history long ago. Left to itself it would do so during the load,
	// and until then the relay's reads of the index would each go to the table too.
	return d.with(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `vacuum (analyze, parallel 0) relay_envelope, relay_handshake`)
		if err == nil && d.throwaway {
			_, err = conn.Exec(ctx, `checkpoint`)
		}
		return err
	})
}

// oldGroup writes one group's past, which ends now. Its methods count from 0.
type oldGroup struct {
	id   wire.ID
	past plan.Past
	now  time.Time
}

func (o oldGroup) insertCommits(ctx context.Context, conn *pgx.Conn, first, count int) error {
	rows := pgx.CopyFromSlice(count, func(i int) ([]any, error) {
		message := commits.Old(o.id, first+i, o.past.CommitSize)
		hash := blake3.Sum256(slices.Concat(o.id[:], message)) // as the relay does, which is how it knows one that is sent again
		return []any{o.id[:], first + i, message, hash[:]}, nil
	})
	_, err := conn.CopyFrom(ctx, pgx.Identifier{"relay_handshake"}, []string{"group_id", "seq", "message", "hash"}, rows)
	return err
}

func (o oldGroup) insertEnvelopes(ctx context.Context, conn *pgx.Conn, first, count int) error {
	old := envelopes.NewSeeded(o.id, o.past.Mix)
	rows := pgx.CopyFromSlice(count, func(i int) ([]any, error) {
		e := old.Envelope(o.past.First() + uint64(first+i))
		return []any{o.id[:], e.Hash[:], int16(e.V), int16(e.Enc), int64(e.Epoch), int64(e.Seq), o.now.Add(-o.past.Ago(e.Seq)).UnixMilli(), e.CT}, nil
	})
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		// Thousands of small groups would otherwise each wait for the disk.
		if _, err := tx.Exec(ctx, `set local synchronous_commit = off`); err != nil {
			return err
		}
		_, err := tx.CopyFrom(ctx, pgx.Identifier{"relay_envelope"}, []string{"group_id", "hash", "v", "enc", "epoch", "seq", "ts", "ct"}, rows)
		return err
	})
}
