package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/socket"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/watch"
)

// storeEvery is how often measurements are stored under load, and so the most that a lost worker takes with it.
const storeEvery = 2 * time.Second

// share is one job being done.
type share struct {
	runStores
	js     jetstream.JetStream
	job    Job
	engine *socket.Engine
	bridge *bridge
	meter  stack.Meter

	// sharing says that other workers hold parts of its workspaces.
	sharing               bool
	started, halted, done bool
	duration              time.Duration
	load                  watch.Load
	sampledAt, storedAt   time.Duration
	usage                 results.Usage
	last                  stack.Reading
	copying               int // steps obeyed
	sent                  int // reports so far

	mu      sync.Mutex
	samples []results.Sample
}

func (s *share) publish(r report) error {
	ctx, cancel := brief()
	defer cancel()
	r.Part = s.job.Part
	s.sent++
	_, err := s.js.Publish(ctx, s.job.subject(), encode(r), jetstream.WithMsgID(objectName(r.Part)+"-"+strconv.Itoa(s.sent)))
	return err
}

// fail tells the coordinator why the job cannot be done, with all that has been measured, and returns that.
func (s *share) fail(err error) error {
	r := report{Failure: cause.Pack(err)}
	var unstored error
	if s.engine != nil {
		r.Online, r.Of, _ = s.engine.Joined()
		unstored = s.store(&r)
		s.describe(&r)
	}
	return errors.Join(err, unstored, s.publish(r))
}

func (s *share) open(ctx context.Context, sources []string) (err error) {
	s.control, err = s.js.KeyValue(ctx, s.job.name())
	if err != nil {
		return fmt.Errorf("the job's run is over: %w", err)
	}
	s.objects, err = s.js.ObjectStore(ctx, s.job.name())
	if err != nil {
		return err
	}
	scenario, err := scenarios.Parse("the job's scenario", s.job.Scenario)
	if err != nil {
		return err
	}
	p, err := plan.New(scenario)
	if err != nil {
		return err
	}
	cfg := socket.Config{
		Plan: p, Workspaces: plan.Deal(p.Workspaces, s.job.Part, s.job.Parts),
		Secret: s.job.Secret, Placement: s.job.Placement, PresenceOff: s.job.PresenceOff, Emit: s.emit, Loops: s.job.Loops,
		ChangeAccess: s.changeAccess,
	}
	if err := socket.CheckDescriptors(p, cfg.Workspaces); err != nil {
		return fmt.Errorf("%w: %w", device.ErrOwnLimit, err)
	}
	cfg.Dialer, err = s.job.Dialer(sources, plan.Connections(p.Workspaces))
	if err != nil {
		return err
	}
	s.meter = watch.OwnMeter()
	s.last, _ = s.meter()
	s.usage.IdleRSS, s.duration = s.last.Memory, scenario.Duration.D()
	s.bridge = newBridge(s.job.Part, s.job.Parts)
	if s.sharing = slices.ContainsFunc(cfg.Workspaces, func(w plan.Workspace) bool { return !w.Whole() }); s.sharing {
		cfg.Tell = s.bridge.tell
	}
	s.engine, err = socket.Start(ctx, cfg)
	return err
}

func (s *share) emit(sample results.Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.samples = append(s.samples, sample)
}

// run keeps the devices connected until the coordinator says that the run is over, so that they all leave together.
func (s *share) run(ctx context.Context, sources []string) error {
	if err := s.open(ctx, sources); err != nil {
		return s.fail(err)
	}
	defer s.engine.Close()
	if s.sharing {
		closeBridge, err := s.bridge.open(s.js.Conn(), s.job.feedSubject(), s.engine.Now, s.engine.Take)
		if err != nil {
			return s.fail(err)
		}
		defer closeBridge()
	}
	words, err := s.control.Watch(context.Background(), controlKey)
	if err != nil {
		return s.fail(err)
	}
	defer func() { _ = words.Stop() }()
	ticker, silence := time.NewTicker(reportEvery), time.NewTimer(lostAfter)
	defer ticker.Stop()
	for updates := words.Updates(); ; {
		select {
		case <-ctx.Done():
			if s.done {
				return nil
			}
			return s.fail(errors.New("it was stopped, and its share is not run again"))
		case <-silence.C:
			return errors.New("the coordinator was lost, so the load is stopped")
		case entry, open := <-updates:
			var word control
			if !open {
				updates = nil
			} else if entry != nil && json.Unmarshal(entry.Value(), &word) == nil {
				silence.Reset(lostAfter)
				if word.Over {
					return nil
				}
				told := s.copying
				if s.obey(word); s.copying > told {
					if err := s.report(); err != nil { // The coordinator waits to hear of that.
						return s.fail(err)
					}
				}
			}
		case <-ticker.C:
			if err := errors.Join(s.report(), s.bridge.failure()); err != nil {
				return s.fail(err)
			}
		}
	}
}

func (s *share) obey(word control) {
	if word.StartIn != nil && !s.started {
		start := s.engine.Now() + *word.StartIn
		s.started, s.load = true, watch.Load{From: start, Until: start + s.duration}
		s.engine.Begin(start)
	}
	for ; s.copying < len(word.Copying); s.copying++ {
		s.engine.Copying(word.Copying[s.copying])
	}
	if word.Halt && !s.halted {
		s.halted = true
		s.engine.Halt()
	}
}

// sample reads the worker's own cost once in each second of its clock, and for the last time once its devices are done.
func (s *share) sample() {
	now := s.engine.Now()
	newSecond := now/time.Second > s.sampledAt/time.Second
	if (!newSecond && !s.done) || now == s.sampledAt {
		return
	}
	r, _ := s.meter() // our own process is there
	cores := (r.CPU - s.last.CPU).Seconds() / (now - s.sampledAt).Seconds()
	s.load.Charge(&s.usage, cores, s.sampledAt, now)
	if newSecond {
		s.emit(results.Sample{Second: int(now/time.Second) - 1, Gauges: map[results.Gauge]float64{
			results.GeneratorCPU: cores, results.GeneratorMemory: float64(r.Memory),
		}})
	}
	s.sampledAt, s.last, s.usage.PeakRSS = now, r, max(s.usage.PeakRSS, r.Memory)
}

func (s *share) report() (err error) {
	if s.done {
		return nil
	}
	s.done = s.started && s.engine.Done()
	s.sample()
	r := report{Done: s.done}
	r.Online, r.Of, err = s.engine.Joined()
	if err != nil && !s.started {
		return err
	}
	// While devices connect, another worker may give up at any moment, and the diagnosis then needs the counts of all.
	if !s.started || r.Done || s.engine.Now()-s.storedAt >= storeEvery {
		if err := s.store(&r); err != nil {
			return err
		}
	}
	s.describe(&r)
	return s.publish(r)
}

// store puts the measurements so far into the object store, and says so in the report.
func (s *share) store(r *report) error {
	ctx, cancel := brief()
	defer cancel()
	if _, err := s.objects.PutBytes(ctx, objectName(s.job.Part), encode(s.engine.Measurements())); err != nil {
		return err
	}
	r.Stored, s.storedAt = true, s.engine.Now()
	return nil
}

// describe fills in how the devices are doing, and hands over the samples since the last report.
func (s *share) describe(r *report) {
	if s.started {
		r.Waiting = s.engine.Waiting()
	} else {
		r.Attempts = s.engine.Attempts()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Samples, s.samples = s.samples, nil
	r.Usage, r.Age, r.Copying = s.usage, s.engine.Now(), s.copying
}
