// Package conduct takes a run from its first connection to its last save, on sockets or in virtual time.
package conduct

import (
	"context"

	"wealdsim/sim/internal/run/record"
)

// Runner is a way to make a run: Sockets or Virtual.
type Runner interface {
	// Run carries out the record's plan and saves what it measures there. When ctx is done it stops the load.
	Run(ctx context.Context, rec *record.Record) error
}
