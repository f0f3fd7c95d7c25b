package store

import (
	"go.etcd.io/bbolt"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// admissionKey names both the bucket that holds the hub's Admission, and the one key in that bucket.
var admissionKey = []byte("gate") // existing stores use this name, so it must not change

// Admission returns the admission that was last saved, or nil.
func (d *Disk) Admission() (admission *relay.Admission, err error) {
	err = d.db.View(func(tx *bbolt.Tx) error {
		if b := tx.Bucket(admissionKey); b != nil {
			return wire.Unmarshal(b.Get(admissionKey), &admission)
		}
		return nil
	})
	return admission, err
}

// SaveAdmission stores a hub's invite, access set and groups.
func (d *Disk) SaveAdmission(admission relay.Admission) error {
	return d.db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists(admissionKey)
		if err != nil {
			return err
		}
		return b.Put(admissionKey, wire.Marshal(admission))
	})
}
