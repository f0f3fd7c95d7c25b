package sim

import (
	"errors"
	"fmt"
	"os"

	"wealdsim/sim/internal/cluster"
	"wealdsim/sim/internal/plan"
)

// NATS says how a run and its workers reach each other.
type NATS = cluster.NATS

// Worker takes parts of runs from a NATS server.
type Worker = cluster.Worker

// TokenVariable is the environment variable that holds the NATS server's token.
const TokenVariable = cluster.TokenVariable

// spread reports whether the run is more or less than this one process.
func (o Options) spread() bool { return o.Workers != 0 || o.RemoteWorkers != 0 || o.Shard != nil }

func (o Options) checkSpread(p *plan.Plan) error {
	workers := o.Workers + o.RemoteWorkers
	switch {
	case o.Workers < 0 || o.RemoteWorkers < 0 || workers > min(len(p.Workspaces), 1000):
		return fmt.Errorf("a worker takes whole workspaces, so this run can have from 1 to %d", min(len(p.Workspaces), 1000))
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
	case o.Shard != nil && (o.Shard.Part < 1 || o.Shard.Part > o.Shard.Of || o.Shard.Of > len(p.Workspaces)):
		return fmt.Errorf("--shard I/N counts I from 1 to N, and this run has workspaces for %d shards at most", len(p.Workspaces))
	}
	return nil
}
