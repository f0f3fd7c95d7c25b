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
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/stack/child"
)

// CopyLimit is how long a backup or a restore may take.
const CopyLimit = time.Hour

// ErrKilled marks a program that something else has killed.
var ErrKilled = errors.New("was killed, as happens when memory runs out")

// copier copies all that one started relay or hub has stored into a folder, and back. Its steps note their peak memory in the Copying.
type copier struct {
	// tools name what does the work, in a backup and in a restore.
	tools           [2]string
	backUp, restore func(ctx context.Context, dir string, c *results.Copying) error
}

// BackUp takes a backup of a relay that goes on serving. It replaces the last one.
func (t *Target) BackUp(ctx context.Context, c *results.Copying) error {
	if !t.spec.Started() {
		c.With = "--backup-command"
		return runCommand(ctx, c.With, t.spec.BackupCommand, scenarios.BackUp, CopyLimit)
	}
	return t.eachCopier(ctx, func(ctx context.Context, how copier, dir string) error {
		c.With = how.tools[0]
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
		c.With = how.tools[1]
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
func hubCopier(data, address string) copier {
	return copier{
		tools: [2]string{"a copy of the hub's folder", "a copy of the hub's folder"},
		backUp: func(ctx context.Context, dir string, _ *results.Copying) error {
			conn, err := net.Dial("tcp", address)
			for err != nil && pause(ctx, 100*time.Millisecond) == nil { // another fault holds the hub down
				conn, err = net.Dial("tcp", address)
			}
			if err != nil {
				return err
			}
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			if said, _ := io.ReadAll(conn); string(said) != store.Copied {
				return fmt.Errorf("the hub did not copy its store, and said %q", said)
			}
			return errors.Join(os.Rename(filepath.Join(data, store.BackupName), filepath.Join(dir, store.FileName)),
				copyFiles(ctx, filepath.Join(data, "files"), filepath.Join(dir, "files")))
		},
		restore: func(ctx context.Context, dir string, _ *results.Copying) error { return copyFiles(ctx, dir, data) },
	}
}

// relayCopier is for a real relay, whose files are in that folder. It uses the relay's own two commands. For a release that
// lacks either, it does what the vendor tells operators to do: pg_dump, and a copy of the files.
// A restore begins with no files, as after the loss of a disk, since the relay's command would leave the newer ones there.
func (t *Target) relayCopier(ctx context.Context, relay *service, files string) copier {
	if strings.Contains(output(ctx, t.dir, t.program, "--help"), "restore --from") {
		run := func(ctx context.Context, c *results.Copying, verb, flag, dir string) error {
			cmd := relay.command()
			cmd.Args = append(cmd.Args, verb, flag, filepath.Join(dir, "backup.tar"))
			return t.runTool(ctx, cmd, c)
		}
		return copier{
			tools: [2]string{"wealdrelay backup", "wealdrelay restore"},
			backUp: func(ctx context.Context, dir string, c *results.Copying) error {
				return run(ctx, c, "backup", "--out", dir)
			},
			restore: func(ctx context.Context, dir string, c *results.Copying) error {
				if err := emptyFolder(files); err != nil {
					return err
				}
				return run(ctx, c, "restore", "--from", dir)
			},
		}
	}
	run := func(ctx context.Context, c *results.Copying, args ...string) error {
		bin, err := PostgresDir()
		if err != nil {
			return err
		}
		if initdb, err := filepath.EvalSymlinks(filepath.Join(bin, "initdb")); err == nil {
			bin = filepath.Dir(initdb) // Only the server's programs may have been linked onto the PATH.
		}
		db, cmd := t.activity.config, exec.Command(filepath.Join(bin, c.With), args...)
		cmd.Env = []string{"LC_ALL=C", "PGHOST=" + db.Host, fmt.Sprint("PGPORT=", db.Port), "PGUSER=" + db.User, "PGPASSWORD=" + db.Password}
		cmd.Args = append(cmd.Args, "--dbname", db.Database)
		return t.runTool(ctx, cmd, c)
	}
	return copier{
		tools: [2]string{"pg_dump", "pg_restore"},
		backUp: func(ctx context.Context, dir string, c *results.Copying) error {
			if err := run(ctx, c, "--format=custom", "--file", filepath.Join(dir, "database")); err != nil {
				return err
			}
			return copyFiles(ctx, files, filepath.Join(dir, "files"))
		},
		restore: func(ctx context.Context, dir string, c *results.Copying) error {
			if err := copyFiles(ctx, filepath.Join(dir, "files"), files); err != nil {
				return err
			}
			return run(ctx, c, "--clean", "--single-transaction", filepath.Join(dir, "database"))
		},
	}
}

// runTool runs a program on the relay's processors, and follows its memory. If that runs out, it is the one that the kernel kills.
func (t *Target) runTool(ctx context.Context, cmd *exec.Cmd, c *results.Copying) error {
	p, err := child.Start(c.With, cmd, child.Scheduling{CPUs: t.cpus}, os.Kill)
	if err != nil {
		return err
	}
	t.tool.Store(p)
	defer context.AfterFunc(ctx, p.Stop)()
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", p.PID()), []byte("1000"), 0) // only Linux has this
	for ; !p.Exited(); time.Sleep(10 * time.Millisecond) {
		c.PeakRSS = max(c.PeakRSS, p.Resident())
	}
	switch {
	case p.ExitCode() == 0:
		return nil
	case child.Killed(cmd.ProcessState):
		return fmt.Errorf("%s held %s, and %w", c.With, words.Bytes(c.PeakRSS), ErrKilled)
	}
	return p.Obituary()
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

// copyFiles makes one folder hold the files of another, which may be in use, and nothing else.
func copyFiles(ctx context.Context, from, to string) error {
	if err := emptyFolder(to); err != nil {
		return err
	}
	return walkFiles(from, func(path string, _ int64) error {
		file, err := os.Open(filepath.Join(from, path))
		if err != nil {
			return err
		}
		defer file.Close()
		return cmp.Or(writeFile(filepath.Join(to, path), file), ctx.Err())
	})
}

func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
