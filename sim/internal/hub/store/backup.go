package store

import (
	"errors"
	"os"

	"go.etcd.io/bbolt"
)

// A hub that is asked for a backup writes it under BackupName in its data folder, and then answers Copied.
const BackupName, Copied = "backup.db", "copied"

// BackUp writes all that the store holds at one moment to a file, which is itself a store. Writers go on meanwhile.
func (d *Disk) BackUp(path string) error {
	return d.db.View(func(tx *bbolt.Tx) error { return tx.CopyFile(path, 0o600) })
}

// Restore makes the store hold what a backup does, and nothing else. Nobody may use the store meanwhile.
func (d *Disk) Restore(backup string) error {
	path, durable := d.db.Path(), !d.db.NoSync
	all, err := os.ReadFile(backup)
	if err != nil {
		return err
	}
	if err := errors.Join(d.Close(), os.WriteFile(path, all, 0o600)); err != nil {
		return err
	}
	restored, err := OpenDisk(path, durable)
	if err == nil {
		*d = *restored
	}
	return err
}
