package stack

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// migrationLimit is how long a new release may take to serve for the first time.
const migrationLimit = 30 * time.Minute

// upgrade is the swap of one release for another, at the scenario's first restart-relay event.
type upgrade struct {
	from, to    string // the executables
	databaseURL string
	// swapped says that the old release has been stopped for it, and started that the new one has been tried.
	swapped, started bool
	ledger           []string // the database's migrations before the swap

	mu    sync.Mutex // guards found, which is read while a migration goes on
	found results.Upgrade
	shown bool // found has something to report
}

// prepareUpgrade must be called after t.program and t.Name have been set to the old release's.
func (t *Target) prepareUpgrade(ctx context.Context, databaseURL string) error {
	if t.spec.UpgradeTo == "" {
		return nil
	}
	to, err := findProgram(t.spec.UpgradeTo)
	if err != nil {
		return err
	}
	found := results.Upgrade{From: t.Name, To: t.reportedVersion(ctx, to)}
	t.upgrade = &upgrade{from: t.program, to: to, databaseURL: databaseURL, found: found}
	t.Name += " upgraded to " + found.To
	return nil
}

func (u *upgrade) note(change func(*results.Upgrade)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.shown = true
	change(&u.found)
}

// swap makes the new release the one to start, and records how long the old one took to stop.
func (t *Target) swap(stopping time.Duration) {
	u := t.upgrade
	t.program, u.swapped = u.to, true
	u.note(func(found *results.Upgrade) { found.Stop = stopping.Round(time.Millisecond).Seconds() })
}

// migrate starts the new release for the first time. A relay migrates its database before it listens.
func (u *upgrade) migrate(ctx context.Context, relay *service) error {
	u.started = true
	began := time.Now()
	err := relay.startWithin(ctx, migrationLimit)
	took, ledger := time.Since(began).Round(time.Millisecond), u.readLedger(ctx)
	u.note(func(found *results.Upgrade) {
		if err == nil {
			found.Migration = new(took.Seconds())
		}
		if u.ledger != nil && ledger != nil {
			found.Migrations = slices.DeleteFunc(ledger, func(name string) bool { return slices.Contains(u.ledger, name) })
		}
	})
	if err != nil {
		return fmt.Errorf("the release of --upgrade-to does not serve: %w", err)
	}
	return nil
}

// readLedger lists the migrations that the relay has recorded in its database, or returns nil if they cannot be read.
func (u *upgrade) readLedger(ctx context.Context) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = WithDatabase(ctx, u.databaseURL, func(conn *pgx.Conn) (err error) {
		rows, _ := conn.Query(ctx, `select name from relay_migration order by name`) // CollectRows returns the query's error.
		names, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return names
}

// Upgrade is what the target itself knows of the upgrade so far. It is nil until the releases have been swapped.
func (t *Target) Upgrade() *results.Upgrade {
	u := t.upgrade
	if u == nil {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.shown {
		return nil
	}
	return new(u.found)
}

// TryWayBack stops the new release, starts the old one on the database as it is now, and adds the outcome to Upgrade.
// It does nothing if there was no upgrade, or if the database is not up. The devices must have gone.
func (t *Target) TryWayBack(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	u, db := t.upgrade, t.postgres
	if u == nil || !u.started || (db != nil && (db.stops+db.pauses > 0 || db.process == nil || db.process.Exited())) {
		return nil
	}
	relay := t.relays[0]
	if relay.process != nil {
		relay.process.Terminate()
	}
	t.program = u.from
	failure := t.redact(relay.start(ctx))
	wayBack := results.WayBack{Starts: true, Evidence: "the old release starts on the new schema; it was given no load there"}
	if u.found.Migration == nil {
		wayBack.Evidence = "the old release starts on the database that the failed upgrade left; it was given no load there"
	}
	if failure != nil {
		wayBack = results.WayBack{Evidence: words.Plain(fmt.Sprintf("the old release does NOT start on the new schema: %v", failure))}
	}
	if ctx.Err() == nil {
		u.note(func(found *results.Upgrade) { found.WayBack = &wayBack })
	}
	return nil
}
