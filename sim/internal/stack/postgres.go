package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/stack/child"
)

// PostgresDir finds the installed PostgreSQL's server programs, which distributions keep off the PATH.
func PostgresDir() (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	usual := []string{"/usr/lib/postgresql/*/bin/initdb", "/usr/pgsql-*/bin/initdb", "/opt/homebrew/opt/postgresql*/bin/initdb"}
	for _, pattern := range usual {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return filepath.Dir(slices.Max(found)), nil
		}
	}
	return "", errors.New("PostgreSQL's initdb is not installed; " +
		"install the server, put it on the PATH, or name a database with --database-url")
}

// startPostgres makes and starts a throwaway cluster, with PostgreSQL's default durability, and returns its URL.
func (t *Target) startPostgres(ctx context.Context, settings map[string]string, m scenarios.Machine) (string, error) {
	bin, err := PostgresDir()
	if err != nil {
		return "", err
	}
	dir, password := filepath.Join(t.dir, "postgres"), rand.Text()
	t.secrets = append(t.secrets, password)
	data, passwordFile := filepath.Join(dir, "data"), filepath.Join(dir, "password")
	// PostgreSQL will not run as root, and its user must be able to pass through our folder.
	err = errors.Join(os.Chmod(t.dir, 0o711), os.Mkdir(dir, 0o700), os.WriteFile(passwordFile, []byte(password), 0o644))
	if err != nil {
		return "", err
	}
	drop, err := child.Unprivileged(dir)
	if err != nil {
		return "", err
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Env = dir, []string{"LC_ALL=C"}
		drop(cmd)
		return cmd
	}
	create := command("initdb", "-D", data, "-U", "wealdsim", "-A", "scram-sha-256", "--pwfile", passwordFile, "-E", "UTF8", "--no-sync")
	initdb, err := child.Start("initdb", create, child.Scheduling{}, os.Kill)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, initdb.Stop)()
	<-initdb.Done()
	if initdb.ExitCode() != 0 {
		return "", initdb.Obituary()
	}
	address, err := freePort()
	if err != nil {
		return "", err
	}
	delay, err := addedFlush(m, dir)
	if err != nil {
		return "", err
	}
	_, port, _ := net.SplitHostPort(address)
	pool, _ := strconv.Atoi(settings[settingPrefix+"DB_POOL_SIZE"])
	url := fmt.Sprintf("postgres://wealdsim:%s@%s/postgres?sslmode=disable", password, address)
	t.postgres = &service{
		name: "PostgreSQL", how: child.Scheduling{CPUs: t.cpus}, quit: syscall.SIGQUIT,
		command: func() *exec.Cmd {
			// With no siblings asked for, PostgreSQL sleeps for commit_delay before every flush of its log, as if the disk took that long.
			return command("postgres", "-D", data, "-p", port, "-h", "127.0.0.1", "-k", "", "-N", strconv.Itoa(100+max(pool, 0)),
				"--commit_siblings=0", fmt.Sprint("--commit_delay=", delay.Microseconds()))
		},
		ready: func(ctx context.Context) error {
			return WithDatabase(ctx, url, func(conn *pgx.Conn) error { return conn.Ping(ctx) })
		},
	}
	return url, t.postgres.start(ctx)
}
