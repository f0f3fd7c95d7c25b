// Package scratch makes temporary folders, and sweeps up those that a killed wealdsim has left.
package scratch

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// owner is a file in each folder that is locked for as long as its maker lives.
const owner = "owner.lock"

// Dir is a temporary folder.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New sweeps, and makes a folder.
func New() (*Dir, error) {
	Sweep()
	path, err := os.MkdirTemp("", "wealdsim-")
	if err != nil {
		return nil, err
	}
	// The file gets its name only once it is locked, so that no sweep can take a folder that is being made.
	d := &Dir{path, flock.New(filepath.Join(path, owner+".new"))}
	if err := errors.Join(d.lock.Lock(), os.Rename(d.lock.Path(), filepath.Join(path, owner))); err != nil {
		return nil, errors.Join(err, d.Remove())
	}
	return d, nil
}

// Remove deletes the folder with all that is in it.
func (d *Dir) Remove() error { return errors.Join(empty(d.Path), d.lock.Close(), os.RemoveAll(d.Path)) }

// empty leaves only the owner's file, so that a removal which is cut short is finished by a later sweep.
func empty(dir string) (err error) {
	entries, _ := os.ReadDir(dir) // RemoveAll reports a folder that cannot be read
	for _, e := range entries {
		if e.Name() != owner {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, e.Name())))
		}
	}
	return err
}

// Sweep removes the folders whose makers have died. What it cannot remove, such as another user's, it leaves.
func Sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, e := range entries {
		if ours, _ := filepath.Match("wealdsim-[0-9]*", e.Name()); !ours || !e.IsDir() {
			continue
		}
		path := filepath.Join(os.TempDir(), e.Name())
		d := &Dir{path, flock.New(filepath.Join(path, owner), flock.SetFlag(os.O_RDONLY))}
		if abandoned, _ := d.lock.TryLock(); abandoned {
			_ = d.Remove()
		}
	}
}
