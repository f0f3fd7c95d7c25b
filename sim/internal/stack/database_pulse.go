package stack

import (
	"context"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
)

// A run shows a cleanup that it is alive in two ways, and either is enough.
//
// It holds an advisory lock on its name. That lasts while the process is frozen, but ends with its connection.
// It also has a pulse: every second it rewrites one of its own rows with the same values, on a new connection if need be.
// That outlasts a restart of the database and passes through a pooler, and it needs nothing added to the relay's schema.
const (
	// pulseTable is one that the relay only reads while it serves devices, so a pulse never makes it wait.
	pulseTable = "relay_access_principal"
	pulseEvery = time.Second
	// pulseTimeout is how long a pulse may take before its connection counts as dead.
	pulseTimeout = 3 * time.Second
	// missedPulses is how many in a row a run must miss, while a cleanup watches, to count as dead.
	missedPulses = 10
)

// pulse keeps up a run's signs of life.
type pulse struct {
	link
	run, workspace string

	cancel context.CancelFunc
	done   chan struct{}
	// vanished says that somebody else deleted the run's rows. It may be read after stop.
	vanished bool
}

// start begins to pulse. The workspace must have been admitted, over the link's connection, which holds the lock.
func (p *pulse) start(every time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel, p.done = cancel, make(chan struct{})
	go func() {
		defer close(p.done)
		defer p.hangUp()
		for pause(ctx, every) == nil {
			_ = p.use(ctx, func(conn *pgx.Conn) error { return p.send(ctx, conn) }) // After a failure, the next pulse connects again.
		}
	}()
}

func (p *pulse) send(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, pulseTimeout)
	defer cancel()
	if err := lockRun(ctx, conn, p.run); err != nil {
		return err
	}
	// A pulse need not survive a crash, so it does not wait for the disk that the relay is being measured on.
	done, err := conn.Exec(ctx, `update `+pulseTable+` set role = role where workspace_id = $1 and role = 'recovery'
		and set_config('synchronous_commit', 'off', true) = 'off'`, p.workspace)
	if err == nil {
		p.vanished = done.RowsAffected() == 0 // a restore takes them away only for a while
	}
	return err
}

// stop ends the pulse and releases the lock. It does nothing to a pulse that was never started.
func (p *pulse) stop() {
	if p.cancel != nil {
		p.cancel()
		<-p.done
	}
}

// lockRun takes a run's lock, unless the connection goes through a pooler, where the lock would outlive the run.
// A pooler gives itself away by announcing another process id than that of the server process which answers.
func lockRun(ctx context.Context, conn *pgx.Conn, run string) error {
	_, err := conn.Exec(ctx, `select pg_try_advisory_lock_shared(hashtext($1)) where pg_backend_pid() = $2::bigint`,
		run, int64(conn.PgConn().PID()))
	return err
}

// deadRuns watches runs, given with their workspaces, and returns those that show no sign of life.
//
// It looks for change and not for age, since a run that could not reach the database a moment ago may be about to reconnect.
func deadRuns(ctx context.Context, conn *pgx.Conn, runs map[string][]string, every time.Duration) (map[string][]string, error) {
	silent, last := maps.Clone(runs), map[string]int64{}
	for look := 0; look <= missedPulses && len(silent) > 0; look++ {
		if look > 0 {
			if err := pause(ctx, every); err != nil {
				return nil, err
			}
		}
		for run, workspaces := range silent {
			var unlocked bool
			var state int64
			err := conn.QueryRow(ctx, `select pg_try_advisory_xact_lock(hashtext($1)), coalesce(sum(xmin::text::bigint), 0)::bigint
				from `+pulseTable+` where workspace_id = any ($2)`, run, workspaces).Scan(&unlocked, &state)
			if err != nil {
				return nil, err
			}
			// What changes just after the first look may be the last writes of a run that was killed a moment ago.
			if !unlocked || (look > 1 && state != last[run]) {
				delete(silent, run)
			}
			last[run] = state
		}
	}
	return silent, nil
}

// pause waits for that long, or returns the context's error.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
