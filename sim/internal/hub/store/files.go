package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Files is a relay.FileStore in the folder of that name. A file survives the end of the hub's process, and is not synced.
type Files string

func (f Files) path(name string) string { return filepath.Join(string(f), name) }

// Write implements relay.FileStore.
func (f Files) Write(draft string, at int64, body io.Reader) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path(draft), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.NewOffsetWriter(file, at), body)
	return errors.Join(err, file.Close())
}

// Publish implements relay.FileStore.
func (f Files) Publish(draft, name string, size int64) error {
	info, err := os.Stat(f.path(draft))
	if err != nil {
		return err
	}
	if info.Size() != size {
		return fmt.Errorf("the draft has %d bytes, and not %d", info.Size(), size)
	}
	return os.Rename(f.path(draft), f.path(name))
}

// Open implements relay.FileStore.
func (f Files) Open(name string) (io.ReadCloser, int64, error) {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(f.path(name))
	return file, info.Size(), err
}

// Remove implements relay.FileStore.
func (f Files) Remove(name string) error { return os.RemoveAll(f.path(name)) }

// Keep implements relay.FileStore.
func (f Files) Keep(name string, record []byte) error {
	draft := name + ".draft"
	if err := errors.Join(os.MkdirAll(string(f), 0o700), os.WriteFile(f.path(draft), record, 0o600)); err != nil {
		return err
	}
	return os.Rename(f.path(draft), f.path(name))
}

// Kept implements relay.FileStore.
func (f Files) Kept(name string) []byte {
	record, _ := os.ReadFile(f.path(name)) // one that cannot be read is as good as none
	return record
}
