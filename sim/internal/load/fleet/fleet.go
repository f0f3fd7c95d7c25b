// Package fleet puts a plan's devices, events and checks together on one clock.
// It is everything that the two engines share, and does no I/O.
package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
)

// Config is what an engine gives a fleet.
type Config struct {
	Plan *plan.Plan
	// Workspaces are the ones that this fleet runs.
	Workspaces []plan.Workspace
	Clock      *clock.Clock
	Signer     presence.Signer
	Secret     presence.Secret
	Placement  plan.Placement
	// Transport makes the connection of one device. stalls marks a probe's subject, whose receive buffer should stay small.
	Transport func(peer device.Peer, workspace int, stalls bool) chaos.Transport
	// Rows, if there is a database, fetches a digest of a workspace's rows.
	Rows func(workspace int, done func(digest string))
	// ChangeAccess has a new access set published, and later calls done with the outcome.
	ChangeAccess func(c presence.AccessChange, done func(presence.AccessOutcome))
	// Sources is how many local addresses the connections come from, or 0 for the system's own choice.
	Sources int
	// PresenceOff says that the run started the relay with presence off.
	PresenceOff bool
	// Relays is how many relays the workspaces are dealt out among, by their index. Zero means one.
	Relays int
	// Handshakes is how many devices may be connecting at once before the load.
	Handshakes int
	// Emit, if set, takes the samples. Their seconds are those of the clock.
	Emit func(results.Sample)
	// Acked, if set, is told the outcome of every envelope.
	Acked tally.AckHook
	// Publish carries a shard's fact to every other shard's Take. Pull, if set, has the engine hand over the facts that wait for this fleet.
	Publish func(feed.Fact)
	Pull    func()
}

// Fleet is some workspaces of a run. It is not safe for concurrent use.
type Fleet struct {
	Config
	tally      *tally.Tally
	excuses    excuse.Run
	workspaces []*workspace
	shards     map[int][]*workspace // those that are not whole, by index
	joining    joining
	restores   map[int]*restore // by event
	room       traffic.Room
	open       int // workspaces whose record is not closed
	second     int
}

// New builds the devices and starts connecting them. It fails only if ctx ends first.
func New(ctx context.Context, cfg Config) (*Fleet, error) {
	f := &Fleet{Config: cfg, tally: tally.New(cfg.Clock, cfg.Plan.Phase), open: len(cfg.Workspaces), shards: map[int][]*workspace{}}
	f.restores = map[int]*restore{}
	f.tally.Acked, f.tally.Windows = cfg.Acked, cfg.Plan.Windows()
	f.tally.Band = (int(cfg.Plan.Scenario.Population.Devices) + tally.Bands - 1) / tally.Bands
	f.excuses = excuse.Run{
		Tally: f.tally, PresenceOff: cfg.PresenceOff || !bool(cfg.Plan.Scenario.Relay.Presence),
		WayBack: cfg.Plan.Scenario.Levels().Return.D(),
	}
	for _, w := range cfg.Workspaces {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		f.workspaces = append(f.workspaces, f.build(w))
	}
	// Every fleet is given the remarks. Only the one that holds the first device records them, so that they are counted once.
	if placed := cfg.Placement; len(placed.Remarks) > 0 && cfg.Workspaces[0].Index == slices.Min(slices.Collect(maps.Keys(placed.Slots))) && cfg.Workspaces[0].Holds(0) {
		for _, remark := range placed.Remarks {
			f.tally.Odd(remark)
		}
	}
	f.join()
	f.Clock.At(time.Second, f.tick)
	return f, nil
}

// Begin starts the load at a whole second of the clock.
func (f *Fleet) Begin(start time.Duration) {
	end := start + f.Plan.Scenario.Duration.D()
	f.tally.Start, f.tally.End = start, end
	for _, w := range f.workspaces {
		w.begin(start, end)
		w.closeAt(end)
	}
}

// Delayed records that the engine was itself paused, or behind, for that stretch of the clock, so that the relay is not blamed.
// The engine must say so before it hands over anything that happened meanwhile.
func (f *Fleet) Delayed(from, to time.Duration) {
	f.excuses.Delayed(from, to)
	for _, shards := range f.shards {
		shards[0].tellDelay(delay{from - f.Clock.Now, to - f.Clock.Now})
	}
	// The relay may have given up on the handshakes that were under way, and have asked those devices to wait.
	f.joining.progressAt = max(f.joining.progressAt, to+min(to-from, stuckIfFailing))
}

// Halt stops the load for good. What is in flight has a moment to land, and then the records close.
func (f *Fleet) Halt() {
	f.tally.Halt()
	for _, w := range f.workspaces {
		w.Halted = true
	}
	f.Clock.After(haltGrace, func() {
		for _, w := range f.workspaces {
			w.close(false)
		}
	})
}

// Done reports whether every record is closed and the last sample is out.
func (f *Fleet) Done() bool { return f.open == 0 }

// Measurements returns what has been measured so far.
func (f *Fleet) Measurements() results.Measurements {
	for _, w := range f.workspaces {
		observe.Emit(w.Stream, observe.Report{})
	}
	return f.tally.Measurements()
}

func (f *Fleet) tick() {
	if f.Done() {
		return
	}
	for _, w := range f.workspaces {
		observe.Emit(w.Stream, observe.Tick{})
	}
	f.emit(f.survey())
	f.second++
	f.Clock.At(time.Duration(f.second+1)*time.Second, f.tick)
}

func (f *Fleet) emit(levels results.Sample) {
	if f.Emit == nil && !f.Done() {
		return // the last sample takes in all that came before
	}
	samples := f.tally.Samples(f.second)
	samples[0].Gauges, samples[0].Seen = levels.Gauges, levels.Seen
	for i := 0; f.Emit != nil && i < len(samples); i++ {
		f.Emit(samples[i])
	}
}

func (f *Fleet) closed() {
	f.open--
	if f.open == 0 {
		f.emit(results.Sample{})
	}
}

// Waiting is how long the envelopes of healthy authors that have no ack yet have waited for it.
func (f *Fleet) Waiting() results.Histogram {
	r := tally.Recorder{Coarse: true}
	for _, w := range f.workspaces {
		envelopes.Of(w.Workspace).Waiting(r.Record)
	}
	return r.Histogram()
}
