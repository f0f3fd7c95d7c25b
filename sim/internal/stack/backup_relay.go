package stack

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shirou/gopsutil/v4/mem"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/stack/child"
	"wealdsim/sim/internal/stack/host"
)

// relayCopier is for a real relay, whose files are in that folder. It uses the relay's own two commands. If a release lacks them,
// or the data is too large for them, it does what the vendor tells operators to do then.
type relayCopier struct {
	*Target
	files string
	// own says that the relay's commands are used, and made the last backup.
	own bool
}

// The names in a backup's folder. beside is added to the folder's own name, for what is no part of the backup.
const tarball, dump, bodies, beside = "backup.tar", "database", "files", "-files"

// errOutgrown marks a failure of the relay's own commands that comes of the size of the data.
var errOutgrown = errors.New("ran into the relay's limit of 15 s for a statement, within which it must copy each table")

func (r *relayCopier) backUp(ctx context.Context, dir string, c *results.Copying) error {
	if began := time.Now(); r.own {
		err := r.runOwn(ctx, c, "backup", "--out", dir)
		if err == nil {
			return mirror(ctx, r.files, dir+beside, os.Link) // for load; a stored file never changes
		} else if r.own = !giveUp(ctx, c, began, err); r.own {
			return err
		}
		if err := emptyFolder(dir); err != nil {
			return err
		}
	}
	if err := r.runPostgres(ctx, c, "pg_dump", "--format=custom", "--file", filepath.Join(dir, dump)); err != nil {
		return err
	}
	return mirror(ctx, r.files, filepath.Join(dir, bodies), copyFile)
}

// restore begins with no files, as after the loss of a disk, since the relay's command would leave the newer ones there.
func (r *relayCopier) restore(ctx context.Context, dir string, c *results.Copying) error {
	if err := mirror(ctx, filepath.Join(dir, bodies), r.files, copyFile); err != nil {
		return err
	}
	if !r.own {
		return r.runPostgres(ctx, c, "pg_restore", "--clean", "--single-transaction", filepath.Join(dir, dump))
	}
	began := time.Now()
	c.With = "wealdrelay restore"
	err := roomToRestore(filepath.Join(dir, tarball))
	if err == nil {
		err = r.runOwn(ctx, c, "restore", "--from", dir)
	}
	if !giveUp(ctx, c, began, err) {
		return err
	}
	c.With = "COPY from the tarball"
	return errors.Join(r.load(ctx, filepath.Join(dir, tarball)), mirror(ctx, dir+beside, r.files, copyFile))
}

// tooLarge says that a restore was not tried, since it would have used up this machine's memory.
type tooLarge struct{ error }

func roomToRestore(path string) error {
	backup, err := os.Stat(path)
	if err != nil {
		return err
	}
	needed, free := cost.RestoreMemory*float64(backup.Size()), float64(host.Machine().Memory)
	if m, err := mem.VirtualMemory(); err == nil {
		free = min(free, float64(m.Available))
	}
	if free > 0 && needed > free {
		return tooLarge{fmt.Errorf("was not run, since it needs about %s of memory and %s is free", words.Bytes(needed), words.Bytes(free))}
	}
	return nil
}

// giveUp reports whether the data was too large for the relay's own command. If so, it notes that as the first try.
func giveUp(ctx context.Context, c *results.Copying, began time.Time, err error) bool {
	big, untried := errors.AsType[tooLarge](err)
	try := results.FirstTry{With: c.With, Took: time.Since(began).Round(time.Millisecond).Seconds(), PeakRSS: c.PeakRSS, Limit: results.ByMemory}
	switch {
	case ctx.Err() != nil:
		return false
	case untried:
		try.Why = big.Error()
	case errors.Is(err, ErrKilled):
		try.Why = ErrKilled.Error()
	case errors.Is(err, errOutgrown):
		try.Why, try.Limit = errOutgrown.Error(), results.ByDatabaseLimit
	default:
		return false
	}
	c.FirstTry, c.PeakRSS = &try, 0
	return true
}

// load puts the tables of the relay's tarball back in one transaction, as an operator would with psql.
// Each member is a COPY statement and then its rows.
func (r *relayCopier) load(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	fill := func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `set local session_replication_role = replica; do $$ begin
			execute (select 'truncate ' || string_agg(quote_ident(tablename), ', ') from pg_tables where schemaname = 'public'); end $$`)
		for members := tar.NewReader(file); err == nil; {
			var member *tar.Header
			if member, err = members.Next(); err == nil && strings.HasPrefix(member.Name, "database/") {
				rows := bufio.NewReader(members)
				statement, _ := rows.ReadString('\n') // one that is cut short fails below
				_, err = tx.Conn().PgConn().CopyFrom(ctx, rows, statement)
			}
		}
		if err == io.EOF { //nolint:errorlint // a reader returns io.EOF itself
			return nil
		}
		return err
	}
	return WithDatabase(ctx, r.activity.config.ConnString(), func(conn *pgx.Conn) error { return pgx.BeginFunc(ctx, conn, fill) })
}

func (r *relayCopier) runOwn(ctx context.Context, c *results.Copying, verb, flag, dir string) error {
	cmd := r.relays[0].command()
	cmd.Args, c.With = append(cmd.Args, verb, flag, filepath.Join(dir, tarball)), "wealdrelay "+verb
	return r.runTool(ctx, cmd, c)
}

func (r *relayCopier) runPostgres(ctx context.Context, c *results.Copying, program string, args ...string) error {
	bin, err := PostgresDir()
	if err != nil {
		return err
	}
	if initdb, err := filepath.EvalSymlinks(filepath.Join(bin, "initdb")); err == nil {
		bin = filepath.Dir(initdb) // Only the server's programs may have been linked onto the PATH.
	}
	db := r.activity.config
	cmd := exec.Command(filepath.Join(bin, program), append([]string{"--dbname", db.Database}, args...)...)
	cmd.Env = []string{"LC_ALL=C", "PGHOST=" + db.Host, fmt.Sprint("PGPORT=", db.Port), "PGUSER=" + db.User, "PGPASSWORD=" + db.Password}
	c.With = program
	return r.runTool(ctx, cmd, c)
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
	case strings.Contains(p.Log(), "canceling statement due to statement timeout"):
		return errOutgrown
	}
	return p.Obituary()
}
