package cluster

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/socket"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/fleet"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/stack"
)

const (
	reportEvery = 500 * time.Millisecond
	// lostAfter is the silence after which a worker, or a coordinator, counts as lost.
	lostAfter = 10 * time.Second
	// joinLimit is how long a coordinator waits for its workers.
	joinLimit  = 2 * time.Minute
	controlKey = "control"
)

// Job is all that a worker is told. It has no way to the relay's database.
// It holds secrets, so it travels only on the work queue, which is in memory and is purged when the run ends.
type Job struct {
	Version     string
	Run         string
	Part, Parts int

	Scenario    []byte
	Secret      presence.Secret
	Door        stack.Door
	Placement   plan.Placement
	PresenceOff bool
	// Loops is as in socket.Config, for each worker.
	Loops int
}

// Dialer returns what connects to the job's relays from those addresses. connections is how many this machine may make.
func (j Job) Dialer(sources []string, connections int) (d *socket.Dialer, err error) {
	d, err = j.Door.Dialer()
	if err != nil {
		return nil, err
	}
	d.Sources, err = socket.ParseSources(sources)
	if err != nil {
		return nil, err
	}
	d.SpreadOnLoopback(connections)
	return d, nil
}

// The names of a run's own stream, key-value bucket and object store.
func (j Job) name() string    { return "wealdsim-" + j.Run }
func (j Job) subject() string { return "wealdsim.reports." + j.Run }

func (j Job) feedSubject() string { return "wealdsim.feed." + j.Run }

func objectName(part int) string { return "part-" + strconv.Itoa(part) }

// control is the coordinator's orders to its workers. It is sent again every second, to show that the coordinator lives.
type control struct {
	// StartIn is how long after this message the load starts. It is relative, since the machines' clocks need not agree.
	StartIn *time.Duration
	// Copying lists every step of a backup or a restore so far.
	Copying []fleet.RestoreStep
	Halt    bool
	Over    bool
}

// report is what a worker tells the coordinator, twice a second.
type report struct {
	Part       int
	Online, Of int
	// Attempts is how connecting has gone. It is sent until the load starts.
	Attempts cause.History
	// Failure, if set, says why the worker cannot go on.
	Failure *cause.Failure
	// Age is how long the worker's engine has run. Samples have their seconds counted from its start.
	Age     time.Duration
	Samples []results.Sample
	Waiting results.Histogram
	Usage   results.Usage
	// Copying counts the steps of that order which its devices have been told.
	Copying int
	// Stored says that newer measurements are in the object store, and Done that those are the last.
	Stored, Done bool
}

func encode[T any](v T) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err) // these are our own types, and hold only finite numbers
	}
	return b
}

func brief() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), callTimeout)
}

// runStores are the buckets on the NATS server that belong to one run: one for orders and one for measurements.
type runStores struct {
	control jetstream.KeyValue
	objects jetstream.ObjectStore
}
