package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// FileName is what a hub calls its store, in its data folder.
const FileName = "envelopes.db"

// Disk is a store in one bbolt file.
type Disk struct {
	db *bbolt.DB
	// pasts are by group. The map does not change once the store is in use.
	pasts map[wire.ID]*derived
	// grown is the bytes appended since release was last called. Only the one open write transaction touches it.
	grown int
}

// releaseEvery is how far the file grows before its mapped pages, which count as the process's memory, are given back to the kernel.
const releaseEvery = 1 << 20

// Bodies are filed in the order of their arrival, so that a commit appends to
// one page. The two small indexes are what reconciliation and duplicates read.
var (
	bodies = []byte("bodies") // arrival number → PUSH frame
	bySeq  = []byte("seq")    // group, seq → hash, arrival number
	byHash = []byte("hash")   // group, hash → seq
	byPast = []byte("past")   // group → Past
)

// OpenDisk opens or makes a store. With durable off, it does not wait for the disk.
func OpenDisk(path string, durable bool) (*Disk, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout: time.Second, NoSync: !durable, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType,
		InitialMmapSize: 1 << 30, // growing the map would hold up every reader
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", path, err)
	}
	err = db.Update(func(tx *bbolt.Tx) (err error) {
		for _, name := range [][]byte{bodies, bySeq, byHash, byPast} {
			_, failed := tx.CreateBucketIfNotExists(name)
			err = errors.Join(err, failed)
		}
		return err
	})
	d := &Disk{db: db, pasts: map[wire.ID]*derived{}}
	if err == nil {
		err = db.View(d.readPasts)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return d, nil
}

func (d *Disk) readPasts(tx *bbolt.Tx) error {
	return tx.Bucket(byPast).ForEach(func(_, stored []byte) error {
		var p Past
		err := wire.Unmarshal(stored, &p)
		past := derive(p)
		// The first RECON would otherwise hash these under the hub's lock, while every handshake waits.
		past.before(nil, past.head()+1-min(past.head(), wire.ReconWindow), wire.EndOfLog)
		d.pasts[p.Group] = past
		return err
	})
}

// Age gives empty groups the envelopes that they are to hold before the run. Call it before the store is in use.
func (d *Disk) Age(pasts []Past) error {
	// Keys that come in order make one large transaction cheap.
	pasts = slices.SortedFunc(slices.Values(pasts), func(a, b Past) int { return bytes.Compare(a.Group[:], b.Group[:]) })
	return d.db.Update(func(tx *bbolt.Tx) error {
		for _, p := range pasts {
			if err := tx.Bucket(byPast).Put(p.Group[:], wire.Marshal(p)); err != nil {
				return err
			}
			d.pasts[p.Group] = derive(p)
		}
		return nil
	})
}

// Close releases the file.
func (d *Disk) Close() error { return d.db.Close() }

func be(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func key(group wire.ID, rest []byte) []byte { return slices.Concat(group[:], rest) }

func (d *Disk) head(tx *bbolt.Tx, group wire.ID) uint64 {
	c := tx.Bucket(bySeq).Cursor()
	k, _ := c.Seek(key(group, be(wire.EndOfLog)))
	if k == nil {
		k, _ = c.Last()
	} else {
		k, _ = c.Prev()
	}
	if !bytes.HasPrefix(k, group[:]) {
		return d.pasts[group].head()
	}
	return binary.BigEndian.Uint64(k[len(group):])
}

// Append implements relay.Store.
func (d *Disk) Append(writes []*relay.Write) error {
	return d.db.Update(func(tx *bbolt.Tx) error {
		frames, seqs, hashes := tx.Bucket(bodies), tx.Bucket(bySeq), tx.Bucket(byHash)
		frames.FillPercent = 1
		for _, w := range writes {
			e := &w.Envelope
			if first := hashes.Get(key(e.Group, e.Hash[:])); first != nil && binary.BigEndian.Uint64(first) > w.Deleted {
				e.Seq = binary.BigEndian.Uint64(first)
				continue
			}
			w.Number(d.head(tx, e.Group) + 1)
			arrival, err := frames.NextSequence()
			if err := errors.Join(err,
				frames.Put(be(arrival), w.Frame),
				seqs.Put(key(e.Group, be(e.Seq)), slices.Concat(e.Hash[:], be(arrival))),
				hashes.Put(key(e.Group, e.Hash[:]), be(e.Seq)),
			); err != nil {
				return err
			}
			d.grown += len(w.Frame)
		}
		if d.grown >= releaseEvery {
			d.grown = 0
			release(d.db.Info().Data, tx.Size())
		}
		return nil
	})
}

// view reads the store. That fails only once it is closed, when nobody is left to answer.
func (d *Disk) view(read func(*bbolt.Tx)) {
	_ = d.db.View(func(tx *bbolt.Tx) error { read(tx); return nil })
}

// Head implements relay.Store.
func (d *Disk) Head(group wire.ID) (seq uint64) {
	d.view(func(tx *bbolt.Tx) { seq = d.head(tx, group) })
	return seq
}

// Removed implements relay.Store.
func (d *Disk) Removed(group wire.ID) uint64 { return d.pasts[group].held().Removed }

// Seq implements relay.Store.
func (d *Disk) Seq(group, hash wire.ID) (seq uint64) {
	d.view(func(tx *bbolt.Tx) {
		if v := tx.Bucket(byHash).Get(key(group, hash[:])); v != nil {
			seq = binary.BigEndian.Uint64(v)
		}
	})
	return cmp.Or(seq, d.pasts[group].seq(hash))
}

// Items implements relay.Store.
func (d *Disk) Items(group wire.ID, lower, upper uint64) (items wire.Items) {
	d.view(func(tx *bbolt.Tx) {
		c, end := tx.Bucket(bySeq).Cursor(), key(group, be(upper))
		for k, v := c.Seek(key(group, be(lower))); k != nil && bytes.Compare(k, end) < 0; k, v = c.Next() {
			items = append(items, wire.Item{Seq: binary.BigEndian.Uint64(k[len(group):]), Hash: wire.ID(v)})
		}
	})
	return d.pasts[group].before(items, lower, upper)
}

// Frame implements relay.Store.
func (d *Disk) Frame(group wire.ID, seq uint64) (frame []byte) {
	if past := d.pasts[group]; seq <= past.head() {
		return past.frame(seq)
	}
	d.view(func(tx *bbolt.Tx) {
		if v := tx.Bucket(bySeq).Get(key(group, be(seq))); v != nil {
			frame = bytes.Clone(tx.Bucket(bodies).Get(v[len(wire.ID{}):]))
		}
	})
	return frame
}
