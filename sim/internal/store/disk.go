package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/wire"
)

// FileName is what a hub calls its store, in its data folder.
const FileName = "envelopes.db"

// Disk is a store in one bbolt file.
type Disk struct {
	db *bbolt.DB
	// grown is the bytes appended since the file's pages were last let go. Only the one open write transaction touches it.
	grown int
}

// releaseEvery is how far the file grows before its mapped pages, which count as the process's memory, are let go.
const releaseEvery = 1 << 20

// Bodies are filed in the order of their arrival, so that a commit appends to
// one page. The two small indexes are what reconciliation and duplicates read.
var (
	bodies = []byte("bodies") // arrival number → PUSH frame
	bySeq  = []byte("seq")    // group, seq → hash, arrival number
	byHash = []byte("hash")   // group, hash → seq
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
		for _, name := range [][]byte{bodies, bySeq, byHash} {
			_, failed := tx.CreateBucketIfNotExists(name)
			err = errors.Join(err, failed)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Disk{db: db}, nil
}

// Close releases the file.
func (d *Disk) Close() error { return d.db.Close() }

func be(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func key(group wire.ID, rest []byte) []byte { return slices.Concat(group[:], rest) }

func head(tx *bbolt.Tx, group wire.ID) uint64 {
	c := tx.Bucket(bySeq).Cursor()
	k, _ := c.Seek(key(group, be(wire.EndOfLog)))
	if k == nil {
		k, _ = c.Last()
	} else {
		k, _ = c.Prev()
	}
	if !bytes.HasPrefix(k, group[:]) {
		return 0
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
			if first := hashes.Get(key(e.Group, e.Hash[:])); first != nil {
				e.Seq = binary.BigEndian.Uint64(first)
				continue
			}
			w.Number(head(tx, e.Group) + 1)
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
	d.view(func(tx *bbolt.Tx) { seq = head(tx, group) })
	return seq
}

// Seq implements relay.Store.
func (d *Disk) Seq(group, hash wire.ID) (seq uint64) {
	d.view(func(tx *bbolt.Tx) {
		if v := tx.Bucket(byHash).Get(key(group, hash[:])); v != nil {
			seq = binary.BigEndian.Uint64(v)
		}
	})
	return seq
}

// Items implements relay.Store.
func (d *Disk) Items(group wire.ID, lower, upper uint64) (items wire.Items) {
	d.view(func(tx *bbolt.Tx) {
		c, end := tx.Bucket(bySeq).Cursor(), key(group, be(upper))
		for k, v := c.Seek(key(group, be(lower))); k != nil && bytes.Compare(k, end) < 0; k, v = c.Next() {
			items = append(items, wire.Item{Seq: binary.BigEndian.Uint64(k[len(group):]), Hash: wire.ID(v)})
		}
	})
	return items
}

// Frame implements relay.Store.
func (d *Disk) Frame(group wire.ID, seq uint64) (frame []byte) {
	d.view(func(tx *bbolt.Tx) {
		if v := tx.Bucket(bySeq).Get(key(group, be(seq))); v != nil {
			frame = bytes.Clone(tx.Bucket(bodies).Get(v[len(wire.ID{}):]))
		}
	})
	return frame
}
