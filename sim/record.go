package sim

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"wealdsim/internal/version"
	"wealdsim/results"
	"wealdsim/sim/internal/plan"
)

// record gathers a run's result, and keeps its folder readable while the run goes on.
type record struct {
	plan   *plan.Plan
	folder *results.Folder // nil if nothing is written
	result results.Result
	// own is what the run itself measured, beside the engine.
	own     results.Measurements
	started bool
	offset  int // the second of the engine's clock at which the load starts
	failure error
	acks    *ackExport // nil unless asked for
	live    *live      // the same
	// annotations add to the summary each time that it is judged.
	annotations []func(*results.Summary)

	mu     sync.Mutex
	queued []results.Sample
}

var machine = sync.OnceValue(func() results.Machine {
	m := results.Machine{OS: runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU()}
	if info, _ := cpu.Info(); len(info) > 0 {
		m.CPU = info[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.Memory = int64(memory.Total)
	}
	return m
})

func newRecord(p *plan.Plan, opts Options) (r *record, err error) {
	s := p.Scenario
	r = &record{plan: p, result: results.Result{
		Series: results.NewSeries(s.Duration.D().Seconds()),
		Summary: results.Summary{
			Format: results.Format, Scenario: s.Name, Description: s.Description, Seed: s.Seed, Engine: results.SocketEngine,
			Started: time.Now().UTC().Truncate(time.Second), Duration: s.Duration.D().Seconds(), Devices: int(s.Population.Devices),
			Machine: machine(), Version: version.String(),
		},
	}}
	if opts.Out != "" {
		r.result.Scenario = s.YAML()
		if r.folder, err = results.Create(opts.Out); err != nil {
			return nil, err
		}
	}
	if r.acks, err = newAckExport(opts.ExportAcks); err == nil {
		r.live, err = serveLive(opts.MetricsListen)
	}
	if err != nil {
		_, err = r.close(err)
	}
	return r, err
}

// emit takes a sample whose second is that of the engine's clock. Any goroutine may call it.
func (r *record) emit(s results.Sample) {
	r.live.add(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queued = append(r.queued, s)
}

func (r *record) begin(start time.Duration) { r.started, r.offset = true, int(start/time.Second) }

// flush files the samples so far. Until the load has a start, their seconds have no meaning.
func (r *record) flush() {
	if !r.started {
		return
	}
	r.mu.Lock()
	samples := r.queued
	r.queued = nil
	r.mu.Unlock()
	for _, s := range samples {
		s.Second -= r.offset
		if r.folder != nil {
			if r.failure == nil {
				r.failure = r.folder.Append(s)
			}
			// Only gauges go into a summary. The rest waits on disk, so that a long run's memory stays flat.
			s = results.Sample{Second: s.Second, Gauges: s.Gauges}
		}
		r.result.Series.Add(s)
	}
}

func (r *record) doubt(reason string) { r.own.Add(results.Measurements{Doubts: []string{reason}}) }

func (r *record) note(text string) {
	if notes := &r.result.Summary.Notes; !slices.Contains(*notes, text) {
		*notes = append(*notes, text)
	}
}

// save judges what has been measured and writes it. cutShort says why the run is not whole, if it is not.
func (r *record) save(m results.Measurements, cutShort string) {
	r.flush()
	m.Add(r.own)
	if cutShort != "" {
		m.Doubts = append([]string{cutShort}, m.Doubts...)
	}
	// A series that could not be written whole must not pass for a whole one.
	r.result.Measurements, r.result.Summary.Partial = m, cutShort != "" || r.failure != nil
	judge(&r.result, r.plan)
	for _, annotate := range r.annotations {
		annotate(&r.result.Summary)
	}
	if r.folder != nil {
		if err := r.folder.Save(&r.result); r.failure == nil {
			r.failure = err
		}
	}
}

const killed = "The run did not reach its end: this is what had been measured when the generator last saved."

func (r *record) close(err error) (*results.Result, error) {
	r.live.close()
	err = errors.Join(err, r.acks.close(r.started))
	if r.folder != nil {
		if r.result.Summary.Verdict != "" {
			err = errors.Join(err, r.folder.Complete(&r.result))
		}
		err = errors.Join(err, r.failure, r.folder.Close())
	}
	if r.result.Summary.Verdict == "" {
		return nil, err
	}
	if r.result.Scenario == nil {
		r.result.Scenario = r.plan.Scenario.YAML()
	}
	return &r.result, err
}
