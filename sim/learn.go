package sim

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"wealdsim/results"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/learn"
)

// Learning says where to learn of a relay that is in use.
type Learning struct {
	DatabaseURL string
	// Prometheus and Queries are as for a run, and may be empty.
	Prometheus string
	Queries    map[string]string
	// Zone is that in which times are told, and Out a folder for the plots, or empty.
	Zone *time.Location
	Out  string
}

// Learn returns a scenario file that describes a relay and its last week. It only reads, and of the database only counts, sizes and times.
// If a query or the drawing fails, it returns the file with the error.
func Learn(ctx context.Context, l Learning) ([]byte, error) {
	watch := stack.Watch{Prometheus: l.Prometheus, Queries: l.Queries}
	_, err := stack.ParseDatabaseURL(l.DatabaseURL)
	if err = errors.Join(err, watch.Check()); err == nil && l.Out != "" {
		err = results.Claim(l.Out)
	}
	if err != nil {
		return nil, usageError{err}
	}
	var facts learn.Facts
	err = stack.WithDatabase(ctx, l.DatabaseURL, func(conn *pgx.Conn) (err error) {
		facts, err = learn.Read(ctx, conn, stack.OurWorkspaces)
		return err
	})
	if err != nil {
		return nil, err
	}
	start, end := facts.Week()
	recorded, unread := watch.Recorded(ctx, start, end, learn.Step)
	study, err := facts.Study(l.Zone, recorded)
	if err != nil {
		return nil, err
	}
	if l.Out != "" {
		err = study.Draw(l.Out)
	}
	return study.File(), errors.Join(unread, err)
}
