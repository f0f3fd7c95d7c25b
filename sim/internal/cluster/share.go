package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/socket"
	"wealdsim/sim/internal/target"
)

// storeEvery is how often measurements are stored, and so the most that a lost worker takes with it.
const storeEvery = 2 * time.Second

// share is one job being done.
type share struct {
	runStores
	js     jetstream.JetStream
	job    Job
	engine *socket.Engine
	meter  target.Meter

	started, halted, done bool
	start, end            time.Duration
	storedAt              time.Duration
	usage                 results.Usage
	last                  target.Reading
	second, sent          int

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

// fail tells the coordinator why the job cannot be done, and returns that.
func (s *share) fail(err error) error {
	r := report{Failure: err.Error()}
	for _, known := range []error{device.ErrFull, device.ErrNotAdmitted, device.ErrOwnLimit} {
		if errors.Is(err, known) {
			r.Cause = known.Error()
		}
	}
	if s.engine != nil {
		r.Online, r.Of, _ = s.engine.Joined()
	}
	return errors.Join(err, s.publish(r))
}

func (s *share) open(ctx context.Context, sources []string) (err error) {
	if s.control, err = s.js.KeyValue(ctx, s.job.name()); err != nil {
		return fmt.Errorf("the job's run is over: %w", err)
	}
	if s.objects, err = s.js.ObjectStore(ctx, s.job.name()); err != nil {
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
	cfg := socket.Config{Plan: p, Workspaces: plan.Part(p.Workspaces, s.job.Part, s.job.Parts), Secret: s.job.Secret, PresenceOff: s.job.PresenceOff, Emit: s.emit}
	if err := socket.CheckDescriptors(p, cfg.Workspaces); err != nil {
		return fmt.Errorf("%w: %w", device.ErrOwnLimit, err)
	}
	if cfg.Dialer, err = s.job.Dialer(sources, plan.Connections(p.Workspaces)); err != nil {
		return err
	}
	s.meter = target.ProcessMeter(func() []int32 { return []int32{int32(os.Getpid())} }, false)
	s.last, _ = s.meter()
	s.usage.IdleRSS, s.end = s.last.Memory, scenario.Duration.D()
	s.engine, err = socket.Start(cfg)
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
				if silence.Reset(lostAfter); word.Over {
					return nil
				}
				s.obey(word)
			}
		case <-ticker.C:
			if err := s.report(); err != nil {
				return s.fail(err)
			}
		}
	}
}

func (s *share) obey(word control) {
	if word.StartIn != nil && !s.started {
		s.started, s.start = true, s.engine.Now()+*word.StartIn
		s.engine.Begin(s.start)
	}
	if word.Halt && !s.halted {
		s.halted = true
		s.engine.Halt()
	}
}

// sample reads the worker's own cost once in each second of its clock.
func (s *share) sample() {
	now := s.engine.Now()
	second := int(now / time.Second)
	if second == s.second {
		return
	}
	r, _ := s.meter() // our own process is there
	cpu := (r.CPU - s.last.CPU).Seconds()
	if !s.started || now < s.start+time.Second/2 {
		s.usage.ConnectCPUSeconds += cpu
	} else if now < s.start+s.end+time.Second/2 {
		s.usage.CPUSeconds += cpu
	}
	s.emit(results.Sample{Second: second - 1, Gauges: map[results.Gauge]float64{
		results.GeneratorCPU: cpu / float64(second-s.second), results.GeneratorMemory: float64(r.Memory),
	}})
	s.second, s.last, s.usage.PeakRSS = second, r, max(s.usage.PeakRSS, r.Memory)
}

func (s *share) report() (err error) {
	if s.done {
		return nil
	}
	s.sample()
	r := report{Usage: s.usage}
	if r.Online, r.Of, err = s.engine.Joined(); err != nil && !s.started {
		return err
	}
	if !s.started {
		return s.publish(r)
	}
	s.done = s.engine.Done()
	if r.Done = s.done; r.Done || s.engine.Now()-s.storedAt >= storeEvery {
		ctx, cancel := brief()
		defer cancel()
		if _, err := s.objects.PutBytes(ctx, objectName(s.job.Part), encode(s.engine.Measurements())); err != nil {
			return err
		}
		r.Stored, s.storedAt = true, s.engine.Now()
	}
	r.Waiting = s.engine.Waiting()
	s.mu.Lock()
	r.Samples, s.samples = s.samples, nil
	s.mu.Unlock()
	for i := range r.Samples {
		r.Samples[i].Second -= int(s.start.Round(time.Second) / time.Second)
	}
	return s.publish(r)
}
