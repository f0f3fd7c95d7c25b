package sim

import (
	"context"

	"github.com/jackc/pgx/v5"

	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/learn"
)

// Learn returns a scenario file that describes the relay whose database that is. It only reads, and only counts, sizes and times.
func Learn(ctx context.Context, databaseURL string) ([]byte, error) {
	if _, err := stack.ParseDatabaseURL(databaseURL); err != nil {
		return nil, usageError{err}
	}
	var facts learn.Facts
	err := stack.WithDatabase(ctx, databaseURL, func(conn *pgx.Conn) (err error) {
		facts, err = learn.Read(ctx, conn, stack.OurWorkspaces)
		return err
	})
	if err != nil {
		return nil, err
	}
	return facts.Scenario()
}
