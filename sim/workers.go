package sim

import (
	"errors"
	"fmt"
	"os"

	"wealdsim/sim/internal/engine/cluster"
	"wealdsim/sim/internal/load/plan"
)

// NATS says how a run and its workers reach each other.
type NATS = cluster.NATS

// Worker takes parts of runs from a NATS server.
type Worker = cluster.Worker

// TokenVariable is the environment variable that holds the NATS server's token.
const TokenVariable = cluster.TokenVariable

const mostWorkers, mostLoops = 1000, 256

// spread reports whether the run is more or less than this one process.
func (o Options) spread() bool { return o.Workers != 0 || o.RemoteWorkers != 0 || o.Shard != nil }

func (o Options) checkSpread(p *plan.Plan) error {
	workers := o.Workers + o.RemoteWorkers
	// A worker needs a pair of devices, or else a whole workspace, such as a probe's.
	most := max(int(p.Scenario.Population.Devices)/2, len(p.Workspaces))
	switch {
	case o.Workers < 0 || o.RemoteWorkers < 0 || max(o.Workers, o.RemoteWorkers, workers) > mostWorkers:
		return fmt.Errorf("--workers and --remote-workers take from 0 to %d together", mostWorkers)
	case workers > most:
		return fmt.Errorf("a worker takes at least a pair of devices, so this run can have from 1 to %d", most)
	case workers == 0 && o.NATS != NATS{}:
		return errors.New("the --nats options need --workers or --remote-workers")
	case o.NATS.URL != "" && (o.NATS.Listen != "" || o.NATS.CertFile != ""):
		return errors.New("--nats-listen and --nats-cert are for the embedded server, and --nats-url names another")
	case (o.NATS.CertFile == "") != (o.NATS.KeyFile == ""):
		return errors.New("--nats-cert and --nats-key go together")
	case o.RemoteWorkers > 0 && o.Target.Started():
		return errors.New("remote workers cannot reach a relay that is started on loopback; " +
			"start it yourself, and name it with --target")
	case o.RemoteWorkers > 0 && o.NATS.URL == "" && (o.NATS.Listen == "" || os.Getenv(TokenVariable) == ""):
		return errors.New("remote workers need --nats-listen, and a token of your choosing in " +
			TokenVariable + ", here and on each worker")
	case workers > 0 && (o.Shard != nil || o.ExportAcks != ""):
		return errors.New("--shard and --export-acks are for a run in one process")
	case o.Shard != nil && (o.Shard.Part < 1 || o.Shard.Part > o.Shard.Of):
		return errors.New("--shard I/N counts I from 1 to N")
	case o.Shard != nil && o.Shard.Of > len(p.Workspaces):
		has := "one workspace"
		if n := len(p.Workspaces); n > 1 {
			has = fmt.Sprintf("%d workspaces for %d shards", n, o.Shard.Of)
		}
		return fmt.Errorf("a shard takes whole workspaces, and this run has only %s; to split a workspace, use --workers or --remote-workers", has)
	}
	return nil
}
