package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/hub/store"
)

// CopyLimit is how long a backup or a restore may take.
const CopyLimit = time.Hour

// ErrKilled marks a program that something else has killed.
var ErrKilled = errors.New("was killed, as happens when memory runs out")

// copier copies all that one started relay or hub has stored into an empty folder, and back. It notes what did the work, and that one's memory.
type copier interface {
	backUp(ctx context.Context, dir string, c *results.Copying) error
	restore(ctx context.Context, dir string, c *results.Copying) error
}

// BackUp takes a backup of a relay that goes on serving. It replaces the last one.
func (t *Target) BackUp(ctx context.Context, c *results.Copying) error {
	if !t.spec.Started() {
		c.With = "--backup-command"
		return runCommand(ctx, c.With, t.spec.BackupCommand, scenarios.BackUp, CopyLimit)
	}
	return t.eachCopier(ctx, func(ctx context.Context, how copier, dir string) error {
		if err := emptyFolder(dir); err != nil {
			return err
		}
		if err := how.backUp(ctx, dir, c); err != nil {
			return err
		}
		return walkFiles(dir, func(_ string, size int64) error {
			c.Bytes += size
			return nil
		})
	})
}

// Restore stops the relay, puts the last backup back, and returns once the relay serves again, which is not before that time.
func (t *Target) Restore(ctx context.Context, c *results.Copying, notBefore time.Time) error {
	if !t.spec.Started() {
		c.With = "--restore-command"
		if err := runCommand(ctx, c.With, t.spec.RestoreCommand, scenarios.Restore, CopyLimit); err != nil {
			return err
		}
		// A command may return while the relay is still starting. Whether it ever serves is for the devices to find.
		for limit := time.Now().Add(startLimit); ctx.Err() == nil && time.Now().Before(limit) && t.healthy(t.URLs...)(ctx) != nil; {
			time.Sleep(100 * time.Millisecond)
		}
		_ = pause(ctx, time.Until(notBefore)) // The restore is done, even if the run is interrupted now.
		return nil
	}
	if err := t.Break(ctx, scenarios.Restore, nil); err != nil {
		return err
	}
	err := t.eachCopier(ctx, func(ctx context.Context, how copier, dir string) error {
		return how.restore(ctx, dir, c)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := pause(ctx, time.Until(notBefore)); err != nil {
		return err
	}
	return t.Mend(ctx, scenarios.Restore)
}

func (t *Target) eachCopier(ctx context.Context, do func(ctx context.Context, how copier, dir string) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, CopyLimit, fmt.Errorf("it had not ended after %s", CopyLimit))
	defer cancel()
	for i, how := range t.copiers {
		if err := do(ctx, how, filepath.Join(t.dir, "backup"+strconv.Itoa(i))); err != nil {
			return t.redact(cmp.Or(context.Cause(ctx), err))
		}
	}
	return nil
}

// hubCopier is for the hub with that data folder, which copies its own store whenever somebody connects to that address.
type hubCopier struct{ data, address string }

const withFolder = "a copy of the hub's folder"

func (h hubCopier) backUp(ctx context.Context, dir string, c *results.Copying) error {
	c.With = withFolder
	conn, err := net.Dial("tcp", h.address)
	for err != nil && pause(ctx, 100*time.Millisecond) == nil { // another fault holds the hub down
		conn, err = net.Dial("tcp", h.address)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if said, _ := io.ReadAll(conn); string(said) != store.Copied {
		return fmt.Errorf("the hub did not copy its store, and said %q", said)
	}
	return errors.Join(os.Rename(filepath.Join(h.data, store.BackupName), filepath.Join(dir, store.FileName)),
		mirror(ctx, filepath.Join(h.data, "files"), filepath.Join(dir, "files"), copyFile))
}

func (h hubCopier) restore(ctx context.Context, dir string, c *results.Copying) error {
	c.With = withFolder
	return mirror(ctx, dir, h.data, copyFile)
}

// walkFiles visits each file under a folder, by its path from there. What is deleted meanwhile is passed over.
func walkFiles(dir string, visit func(path string, size int64) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				err = visit(path, info.Size())
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func emptyFolder(dir string) error { return errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)) }

// mirror makes one folder hold the files of another, which may be in use, and nothing else. put copies or links one of them.
func mirror(ctx context.Context, from, to string, put func(from, to string) error) error {
	if err := emptyFolder(to); err != nil {
		return err
	}
	return walkFiles(from, func(path string, _ int64) error {
		if err := cmp.Or(ctx.Err(), os.MkdirAll(filepath.Dir(filepath.Join(to, path)), 0o700)); err != nil {
			return err
		}
		return put(filepath.Join(from, path), filepath.Join(to, path))
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}
