package store

import (
	"context"
	"slices"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Past is the envelopes that a group was given before its hub started. No body is stored, since each can be made again from its seq.
type Past struct {
	Group wire.ID
	Held  plan.Past
	// End is when the newest was written, in ms since 1970.
	End int64
}

// blockSize is how many envelopes of a past are hashed at a time.
const blockSize = 256

// derived makes the envelopes of a Past on demand. It keeps the hashes that it has been asked for, since
// each round of reconciliation reads the same ones. A nil one is an empty past.
type derived struct {
	Past
	seeded *envelopes.Seeded
	blocks map[uint64]wire.Items // by seq / blockSize
	seqs   map[wire.ID]uint64    // of all that is in blocks
}

func derive(p Past) *derived {
	return &derived{p, envelopes.NewSeeded(p.Group, p.Held.Mix), map[uint64]wire.Items{}, map[wire.ID]uint64{}}
}

func (d *derived) held() plan.Past {
	if d == nil {
		return plan.Past{}
	}
	return d.Held
}

func (d *derived) head() uint64 { return d.held().Last }

func (d *derived) block(n uint64) wire.Items {
	if d.blocks[n] == nil {
		d.blocks[n] = d.seeded.Items(max(n*blockSize, d.Held.First()), min((n+1)*blockSize, d.Held.Last+1))
		for _, item := range d.blocks[n] {
			d.seqs[item.Hash] = item.Seq
		}
	}
	return d.blocks[n]
}

// before returns the past's items from lower up to upper, exclusive, and then those that were written since.
func (d *derived) before(written wire.Items, lower, upper uint64) wire.Items {
	lower, upper = max(lower, d.held().First()), min(upper, d.head()+1)
	if lower >= upper {
		return written
	}
	items := slices.Grow(wire.Items(nil), int(upper-lower)+len(written))
	for n := lower / blockSize; n*blockSize < upper; n++ {
		items = append(items, d.block(n).Between(lower, upper)...)
	}
	return append(items, written...)
}

// seq finds an envelope by its hash, in the blocks that have been derived so far. That is enough, since a hub looks only for hashes that it has listed.
func (d *derived) seq(hash wire.ID) uint64 {
	if d == nil {
		return 0
	}
	return d.seqs[hash]
}

// frame makes the PUSH of an old envelope, or returns nil if retention has removed it. seq must not be past the head.
func (d *derived) frame(seq uint64) []byte {
	if seq < d.held().First() {
		return nil
	}
	e := d.seeded.Envelope(seq)
	e.TS = uint64(max(0, d.End-int64(d.Held.Ago(seq)/time.Millisecond)))
	return e.PushFrame()
}

// Ageable is a store that can be given pasts.
type Ageable interface {
	relay.Store
	Age([]Past) error
}

// Fill gives an empty store what a plan's workspaces hold before a run that begins at that time.
// It tells progress how many of the envelopes and commits are there.
func Fill(ctx context.Context, s Ageable, p *plan.Plan, workspaces []plan.Workspace, secret presence.Secret, now time.Time,
	progress func(done, of int),
) error {
	var pasts []Past
	done, of := 0, 0
	for _, w := range workspaces {
		for g, held := range p.Pasts(w) {
			if held.Rows() > 0 {
				pasts = append(pasts, Past{Group: secret.Group(w.Index, g), Held: held, End: now.UnixMilli()})
				of += held.Rows()
			}
		}
	}
	for _, past := range pasts {
		if err := commits.Age(s, past.Group, past.Held.Commits, past.Held.CommitSize); err != nil {
			return err
		}
		done += past.Held.Rows()
		if progress(done, of); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return s.Age(pasts)
}
