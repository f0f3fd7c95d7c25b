package store

import (
	"go.etcd.io/bbolt"

	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/wire"
)

// gateName is a bucket, and the one key in it.
var gateName = []byte("gate")

// Gate returns the gate that was last saved, or nil.
func (d *Disk) Gate() (gate *relay.Gate, err error) {
	err = d.db.View(func(tx *bbolt.Tx) error {
		if b := tx.Bucket(gateName); b != nil {
			return wire.Unmarshal(b.Get(gateName), &gate)
		}
		return nil
	})
	return gate, err
}

// SaveGate stores a hub's invite, access set and groups.
func (d *Disk) SaveGate(gate relay.Gate) error {
	return d.db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(gateName)
		if err != nil {
			return err
		}
		return b.Put(gateName, wire.Marshal(gate))
	})
}
