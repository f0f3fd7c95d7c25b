// Package sim runs a scenario against a relay and judges it.
package sim

import (
	"context"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/run/conduct"
	"wealdsim/sim/internal/run/live"
	"wealdsim/sim/internal/stack"
)

// Target says which relay to test. The zero value is the embedded hub, which
// is started by running this very program as `hub`: any program but wealdsim must set Executable.
type Target = stack.Spec

// Allowance limits what some runs may write, together, to a relay or database that wealdsim did not start.
type Allowance = stack.Allowance

// DefaultMayWrite is the limit for a Target that has no Allowance.
const DefaultMayWrite = stack.DefaultMayWrite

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
	// Loops is how many event loops each process shares its devices among. With 0, it is as many as the load needs and the machine allows.
	Loops int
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
	// Warn, if set, is told at once of what is worth knowing before the run ends, such as a load that this machine cannot make.
	Warn func(string)
	// Dashboard, if set, shows the run as it happens.
	Dashboard *Dashboard
	// Part is the name of the run in the Dashboard's list, for a command that makes several.
	Part string
	// Command, if set, is the command line that makes this run, to which a diagnosis adds its advice. It is stored, so it must hold no secret.
	Command string

	// shown is the run's entry in the list of parts, if anything shows it.
	shown *live.Part
	// reserved says that Repeat has already counted what the run writes.
	reserved bool
	// totalsOnly spares a virtual run its per-second series.
	totalsOnly bool
	// partner keeps the run in step with the other of a Duet.
	partner *conduct.Partner
	// portable lets a test read sockets as every system but Linux does.
	portable bool
	// tamper lets a test put a broken hub into a virtual run.
	tamper func(*virtual.Config)
}

// Stage is a part of a run.
type Stage = conduct.Stage

// The stages, in order.
const (
	Starting   = conduct.Starting
	Admitting  = conduct.Admitting
	Seeding    = conduct.Seeding
	Connecting = conduct.Connecting
	Loading    = conduct.Loading
	Draining   = conduct.Draining
	// Exploring is the one stage of an exploration, counted in seeds.
	Exploring = conduct.Exploring
)

// Progress is how far a stage has come: in devices while connecting, and in seconds while running.
type Progress = conduct.Progress

// ConnectError says that a run could not be made, because its devices could not all connect.
type ConnectError = conduct.ConnectError

// ErrUsage marks an error in what was asked for, as against a run that could not be made.
var ErrUsage = stack.ErrUsage

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func (e usageError) Unwrap() error { return e.error }

// Check says why a scenario cannot be run so, without starting anything. Its errors are ErrUsage.
func Check(s scenarios.Scenario, opts Options) error {
	_, _, err := prepare(s, opts)
	return err
}

// Run runs a scenario. When ctx is done it stops the load and returns a partial result.
// It can return both a result and an error, when something failed after the measuring had begun.
// If the load never began and no violation was proven, there is no result, and the folder holds a summary that says why.
func Run(ctx context.Context, s scenarios.Scenario, opts Options) (*results.Result, error) {
	if opts.Dashboard != nil || opts.Progress != nil {
		opts = opts.following(opts.listed())
	}
	p, engine, err := prepare(s, opts)
	if err == nil {
		err = opts.reserve(false, p)
	}
	if err != nil {
		return nil, err
	}
	rec, err := openRecord(p, opts.outputs())
	if err != nil {
		return nil, err
	}
	rec.Clues.Command = opts.Command
	if assumption := p.Assumption(); assumption != "" {
		rec.Note(assumption)
	}
	if assumption := p.AgeAssumption(); assumption != "" {
		rec.Note(assumption)
	}
	if opts.Target.KeyFile != "" {
		noteOneWorkspace(rec)
	}
	if s.Name == "upgrade" && opts.Target.UpgradeTo == "" && opts.Target.Started() {
		rec.Note("No upgrade was rehearsed: the relay was restarted as the same release. To rehearse one, give --relay-bin OLD --upgrade-to NEW.")
	}
	if err = engine.Run(ctx, rec); err == nil {
		rec.AwaitScrape(ctx)
	}
	return rec.Close(err)
}

// Cleanup removes the workspaces that killed runs left in a relay's database, and counts them.
// It leaves alone those of runs that are still going, and counts those runs.
func Cleanup(ctx context.Context, databaseURL string) (workspaces, liveRuns int, err error) {
	return stack.Cleanup(ctx, databaseURL)
}
