// Package record gathers a run's result, and writes it wherever it was asked for.
package record

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"wealdsim/internal/display"
	"wealdsim/internal/junit"
	"wealdsim/internal/version"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/diagnose"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/judge/verdict"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/run/live"
	"wealdsim/sim/internal/run/metrics"
	"wealdsim/sim/internal/stack/host"
)

// Outputs are where a run is written. Each may be empty.
type Outputs struct {
	// Folder is the result folder, and AckFile a file for every envelope's ack.
	Folder, AckFile string
	// MetricsAddress is where live metrics are served.
	MetricsAddress string
	// Part is where the run is shown as it happens.
	Part *live.Part
}

// Record is a result in the making. It keeps the result's folder readable while the run goes on.
// Any goroutine may call Emit, Add, Doubt and the AckHook. The other methods are for one goroutine.
type Record struct {
	Plan *plan.Plan
	// Clues are for the diagnosis, and the caller fills them in as it learns them.
	Clues diagnose.Clues

	folder *results.Folder // nil if nothing is written
	acks   *ackExport      // nil unless asked for
	live   *metrics.Live   // nil unless asked for
	part   *live.Part      // nil unless asked for, as is shown
	shown  *live.Run

	result      results.Result
	added       results.Measurements // what was found outside the engine, up to the last Save
	annotations []func(*results.Result)
	started     bool
	offset      int              // the second of the engine's clock at which the load starts
	early       []results.Sample // those from before Begin
	failure     error            // the first error in writing the folder

	mu     sync.Mutex
	queued []results.Sample
	fresh  results.Measurements // what has been added since the last Save
}

// Open starts the record of a run. It must be closed.
func Open(p *plan.Plan, to Outputs) (*Record, error) {
	s := p.Scenario
	r := &Record{Plan: p, result: results.Result{
		Series: results.NewSeries(s.Duration.D().Seconds()),
		Summary: results.Summary{
			Format: results.Format, Scenario: s.Name, Description: s.Description, Seed: s.Seed, Engine: results.SocketEngine,
			Started: time.Now().UTC().Truncate(time.Second), Duration: s.Duration.D().Seconds(), Devices: int(s.Population.Devices),
			Machine: host.Machine(), Version: version.String(),
		},
	}}
	var err error
	if to.Folder != "" {
		r.result.Scenario = s.YAML()
		r.folder, err = results.Create(to.Folder)
		if err != nil {
			return nil, err
		}
	}
	r.acks, err = newAckExport(to.AckFile)
	if err == nil {
		r.live, err = metrics.ServeLive(to.MetricsAddress)
	}
	if err != nil {
		err = errors.Join(err, r.acks.close(false))
		if r.folder != nil {
			err = errors.Join(err, r.folder.Close())
		}
		return nil, err
	}
	if to.Part != nil {
		r.follow(to.Part)
	}
	r.Clues.Folder = to.Folder
	return r, nil
}

// Summary is there for the caller to fill in what only it knows, such as the target. Save writes the figures and verdicts.
func (r *Record) Summary() *results.Summary { return &r.result.Summary }

// OnDisk reports whether Save writes a folder.
func (r *Record) OnDisk() bool { return r.folder != nil }

// AckHook returns what takes the outcome of every envelope, or nil if nobody asked for them.
func (r *Record) AckHook() tally.AckHook { return r.acks.hook() }

// Emit takes a sample whose second is that of the engine's clock.
func (r *Record) Emit(s results.Sample) {
	r.live.Add(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queued = append(r.queued, s)
}

// Begin says when the load starts on the engine's clock.
func (r *Record) Begin(start time.Duration) {
	r.started, r.offset = true, int(start/time.Second)
	if r.part != nil {
		r.shown.Begin(r.offset, r.result.Summary.Target)
	}
}

// GiveUp says when the devices were given up, on the engine's clock, and takes what had been measured of their attempts.
func (r *Record) GiveUp(at time.Duration, m results.Measurements) {
	r.offset = int(at/time.Second) + 1
	r.Add(m)
}

// Flush files the samples so far. Before Begin it only shows them, since a series counts its seconds from the start of the load.
func (r *Record) Flush() {
	r.mu.Lock()
	samples := r.queued
	r.queued = nil
	r.mu.Unlock()
	r.show(samples...)
	r.early = append(r.early, samples...)
	if !r.started {
		return
	}
	samples, r.early = r.early, nil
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

// Add keeps something that was found outside the engine, and counts it into every later Save.
func (r *Record) Add(m results.Measurements) {
	r.showViolations(m)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fresh.Add(m)
}

// takeAdded moves what has been added since the last call into r.added, and returns it.
func (r *Record) takeAdded() (fresh results.Measurements) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh, r.fresh = r.fresh, fresh
	r.added.Add(fresh)
	return fresh
}

// Doubt gives a reason why the run cannot pass.
func (r *Record) Doubt(kind results.ReasonKind, text string) {
	r.Add(results.Measurements{Doubts: []results.Reason{{Kind: kind, Text: text}}})
}

// Note adds something to say beside the verdict, unless it is there already.
func (r *Record) Note(text string) {
	if notes := &r.result.Summary.Notes; !slices.Contains(*notes, text) {
		*notes = append(*notes, text)
	}
}

// Annotate has f add to the result each time that it has been judged.
func (r *Record) Annotate(f func(*results.Result)) { r.annotations = append(r.annotations, f) }

// Save judges what has been measured and writes it. cutShort says why the run is not whole, and is nil if it is.
func (r *Record) Save(m results.Measurements, cutShort *results.Reason) {
	r.Flush()
	r.takeAdded()
	m.Add(r.added)
	if cutShort != nil {
		m.Doubts, m.Aborted = append([]results.Reason{*cutShort}, m.Doubts...), cmp.Or(m.Aborted, cutShort.Figure)
	}
	// A series that could not be written whole must not pass for a whole one.
	r.result.Measurements, r.result.Summary.Partial = m, cutShort != nil || r.failure != nil
	verdict.Judge(&r.result, r.Plan)
	r.describeRestarts(cutShort == nil)
	r.result.Summary.Compaction = r.result.Measurements.Compaction()
	r.result.MarkUnreached()
	r.Amend()
}

// Revise judges the result of the last Save again, if there was one, with what has been added since.
func (r *Record) Revise() {
	if r.result.Summary.Verdict != "" {
		r.result.Measurements.Add(r.takeAdded())
		verdict.Judge(&r.result, r.Plan)
		r.result.MarkUnreached()
		r.Amend()
	}
}

// Amend annotates the result of the last Save once more, and writes it.
func (r *Record) Amend() {
	for _, annotate := range r.annotations {
		annotate(&r.result)
	}
	if r.folder != nil {
		r.write()
	}
}

func (r *Record) write() {
	err := errors.Join(r.folder.Save(&r.result),
		r.folder.Export("junit.xml", func(w io.Writer) error { return junit.Write(w, display.OfRun(r.result.Summary)) }))
	if r.failure == nil {
		r.failure = err
	}
}

// Failure is the first error in writing the folder. After one, the run cannot pass.
func (r *Record) Failure() error { return r.failure }
