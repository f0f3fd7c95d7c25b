// Package sim runs a scenario against a relay and judges it.
package sim

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/socket"
	"wealdsim/sim/internal/target"
	"wealdsim/sim/internal/virtual"
)

// Target says which relay to test. The zero value is the embedded hub, which
// is started by running this very program as `hub`: any program but wealdsim must set Executable.
type Target = target.Spec

// Options are how a scenario is run.
type Options struct {
	Target Target
	// Virtual runs in virtual time, against the hub's rules, with no sockets.
	Virtual bool
	// Calibration makes a virtual relay take time. It is the folder of a capacity search, or the
	// name of one that is built in. Cores, if set, gives that relay more or fewer than were measured.
	Calibration string
	Cores       int
	// Workers is how many worker processes to start on this machine, and RemoteWorkers how many
	// more to wait for. They share the devices. With none, this process has them all.
	Workers, RemoteWorkers int
	// NATS is how the workers are reached.
	NATS NATS
	// Shard, if set, runs only that part of the workspaces, for Merge.
	Shard *results.Shard
	// MetricsListen, if set, is the address on which the generator serves its live metrics.
	MetricsListen string
	// ExportAcks, if set, is a file for every envelope's ack, in vegeta's format.
	ExportAcks string
	// SourceAddresses are the local addresses to connect from, in turn.
	SourceAddresses []string
	// Out is the result folder, which must be empty or absent. With none, nothing is written.
	Out string
	// Progress, if set, is told how the run goes, several times a second.
	Progress func(Progress)

	// totalsOnly spares a virtual run its per-second series.
	totalsOnly bool
	// tamper lets a test put a broken hub into a virtual run.
	tamper func(*virtual.Config)
	// afterwards gets the target of a run on sockets once the devices have gone.
	afterwards func(*target.Target)
}

// Stage is a part of a run.
type Stage string

// The stages, in order.
const (
	Starting   Stage = "starting the relay"
	Connecting Stage = "connecting"
	Loading    Stage = "running"
	Draining   Stage = "draining"
	// Exploring is the one stage of an exploration, counted in seeds.
	Exploring Stage = "exploring"
)

// Progress is how far a stage has come: in devices while connecting, and in seconds while running.
type Progress struct {
	Stage    Stage
	Done, Of int
}

// ErrUsage marks an error in what was asked for, as against a run that could not be made.
var ErrUsage = errors.New("bad usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func (e usageError) Unwrap() error { return e.error }

// Check says why a scenario cannot be run so, without starting anything. Its errors are ErrUsage.
func Check(s scenarios.Scenario, opts Options) error {
	_, err := prepare(s, opts)
	return err
}

func prepare(s scenarios.Scenario, opts Options) (*plan.Plan, error) {
	p, err := plan.New(s)
	switch {
	case err != nil:
	case opts.Cores != 0 && opts.Calibration == "", opts.Calibration != "" && !opts.Virtual:
		err = errors.New("--cores needs --calibration, and that needs --virtual")
	case opts.Virtual:
		_, _, err = virtualConfig(s, opts)
	default:
		_, err = socket.ParseSources(opts.SourceAddresses)
		err = cmp.Or(opts.Target.Check(s), err, opts.checkSpread(p))
	}
	if err != nil {
		return nil, usageError{err}
	}
	return p, nil
}

// Run runs a scenario. When ctx is done it stops the load and returns a partial result.
// It can return both a result and an error, when something failed after the measuring had begun.
func Run(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Result, error) {
	rec, err := open(s, opts)
	if err != nil {
		return nil, err
	}
	return rec.close(run(ctx, rec, opts))
}

func open(s scenarios.Scenario, opts Options) (*record, error) {
	p, err := prepare(s, opts)
	if err != nil {
		return nil, err
	}
	rec, err := newRecord(p, opts)
	if errors.Is(err, results.ErrOccupied) {
		return nil, usageError{err}
	}
	return rec, err
}

func run(ctx context.Context, rec *record, opts Options) error {
	if opts.Virtual {
		return runVirtual(ctx, rec, opts)
	}
	return runSockets(ctx, rec, opts)
}

// Cleanup removes the workspaces that killed runs left in a relay's database, and counts them.
// It leaves alone those of runs that are still going, and counts those runs.
func Cleanup(ctx context.Context, databaseURL string) (workspaces, liveRuns int, err error) {
	return target.Cleanup(ctx, databaseURL)
}

func (o Options) report(stage Stage, done, of int) {
	if o.Progress != nil {
		o.Progress(Progress{stage, done, of})
	}
}

// reportLoad takes the time since the load began.
func (o Options) reportLoad(elapsed, duration time.Duration) {
	if elapsed > duration {
		o.report(Draining, 0, 0)
	} else {
		o.report(Loading, int(max(elapsed, 0).Seconds()), int(duration.Seconds()))
	}
}
