package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/host"
	"wealdsim/sim/internal/machine"
	"wealdsim/sim/internal/plan"
)

// This file runs a sized fleet on a real stack, slowed down until this machine holds it, and corrects the answer by what that measures.

const (
	// stackShare of this machine's cores is for the stack. The rest is for the generator, and for the model's being wrong.
	stackShare = 0.45
	// The run's history is cut until it has mostProvedRows, which take about a minute to write, and until connecting takes longestConnecting.
	mostProvedRows    = 1_200_000
	longestConnecting = 150 * time.Second
	longestProof      = 2 * time.Minute
	// leastCPU is the seconds of CPU below which a measurement corrects nothing.
	leastCPU = 0.5
)

// proof is a run of the fleet, beside what the model had said of that very run.
type proof struct {
	run     scenarios.Scenario
	summary results.Summary
	// cut says that the run had less history than the fleet.
	cut     bool
	figures []proved
}

// proved is one figure of the run.
type proved struct {
	name      string
	Predicted float64 `json:"predicted"`
	Measured  float64 `json:"measured"`
}

// errCannotProve marks a fleet that no run on this machine could stand for.
var errCannotProve = errors.New("this fleet cannot be run here")

// Prove runs the fleet against the real relay that the options name, and returns the answer as corrected by that run.
// A run that does not pass corrects nothing, and the verdict says so.
func (a *Answer) Prove(ctx context.Context, opts sim.Options) (*Answer, results.Verdict, error) {
	here := host.Machine()
	run, cut, err := a.fitInto(here.Usable())
	if err = cmp.Or(err, sim.Check(run, opts)); err != nil {
		return nil, "", fmt.Errorf("%w: --prove: %w", sim.ErrUsage, err)
	}
	r, err := sim.Run(ctx, run, opts)
	if r == nil {
		return nil, "", err
	}
	return a.corrected(run, cut, r.Summary), r.Summary.Verdict, err
}

// fitInto shortens the fleet's history and slows it down, each no more than a machine with so many cores needs.
func (a *Answer) fitInto(cores float64) (run scenarios.Scenario, cut bool, err error) {
	run = *a.now.scenario
	run.Events = slices.DeleteFunc(slices.Clone(run.Events), func(e scenarios.Event) bool { return e.Do.Family() == scenarios.Probe })
	// The run is for its costs. Its waits are those of a small machine, and say nothing of the fleet's.
	patient := scenarios.Duration(10 * time.Second)
	run.Service, run.Thresholds = scenarios.Service{Ack: patient, Delivery: patient, Beat: 6 * patient, Return: 12 * patient}, nil
	run.Require, run.Drain = []results.CheckName{results.ConnectionsStayUp}, max(run.Drain, 6*patient)
	if run.Duration.D() > longestProof {
		run = run.WithDuration(longestProof)
	}
	spec := machine.Spec{Costs: a.now.costs, Cores: stackShare * cores / a.now.costs.Usable}
	for {
		at := a.now.outline(run)
		connecting := a.now.costs.Busy(at.fleet.all.Storm.Connecting()) / (1.5 * spec.Usable())
		if at.fleet.growth(run.Aged().D()).Rows() <= mostProvedRows && connecting <= longestConnecting.Seconds() || run.Aged() < scenarios.Duration(time.Hour) {
			run.Population.ConnectRate = min(run.Population.ConnectRate, scenarios.Rate(max(math.Floor(float64(at.devices)/connecting), 1)))
			break
		}
		run, cut = aged(run, scenarios.Duration((run.Aged()*4/5).D().Truncate(time.Hour))), true
	}
	for run.Slow = 1; run.Slow <= scenarios.MostSlow; run.Slow += (run.Slow + 3) / 4 {
		at := a.now.outline(run.Slowed())
		if at.meanCores() <= spec.Usable() && (rehearsal{described: at.fleet, level: levelOf(run), anyJoin: true}).holds(spec) {
			_, err = plan.New(run)
			return run, cut, err
		}
	}
	return run, cut, fmt.Errorf("%w, even at a %dth of its speed", errCannotProve, scenarios.MostSlow)
}

// corrected sizes the fleet again, with each process's costs scaled to what the run measured of it.
func (a *Answer) corrected(run scenarios.Scenario, cut bool, s results.Summary) *Answer {
	p := &proof{run: run, summary: s, cut: cut}
	z, costs := *a.now.sizer, *a.now.costs
	at := a.now.outline(run.Slowed())
	load, memory := at.fleet.all, at.typicalMemory()
	mean := load.Mean()
	// The curve is for the whole stack, and each process has its part of what it adds.
	curve := at.meanCores() / costs.Busy(mean.Work)
	var cores, bytes proved
	for i, u := range [...]*results.Usage{s.Relay, s.Database, s.Proxy, s.Storage} {
		own, name := costs.Processes()[i], results.Stack()[i].Name
		if u == nil || *own == (results.ProcessCosts{}) {
			continue
		}
		cpu := proved{name + "_cores", curve * own.Cores(mean.Work), u.CPUSeconds / s.Duration}
		held := proved{name + "_memory_bytes", memory[i], float64(u.PeakRSS)}
		p.figures = append(p.figures, cpu, held)
		cores.add(cpu)
		bytes.add(held)
		if s.Verdict == results.Pass {
			correct(own, cpu.ratio(leastCPU/s.Duration), held.Measured-held.Predicted)
		}
	}
	cores.name, bytes.name = "cores", "memory_bytes"
	w := s.Work()
	p.figures = append([]proved{cores, bytes, {"deliveries_per_second", mean.Deliveries, w.Deliveries},
		{"bytes_per_second", mean.BytesIn + mean.BytesOut + mean.FileBytes, w.BytesIn + w.BytesOut + w.FileBytes}}, p.figures...)
	z.costs = &costs
	again := z.answer(*a.now.scenario, a.question, a.lacks)
	again.proof = p
	return again
}

func (p *proved) add(o proved) {
	p.Predicted, p.Measured = p.Predicted+o.Predicted, p.Measured+o.Measured
}

// miss is by what share the prediction was too high.
func (p proved) miss() float64 { return p.Predicted/p.Measured - 1 }

// ratio is that of the measurement to the prediction, or 0 if either is too small to trust.
func (p proved) ratio(least float64) float64 {
	if min(p.Predicted, p.Measured) < least {
		return 0
	}
	return p.Measured / p.Predicted
}

// correct scales a process's CPU, and adds so many bytes to its memory. To scale the memory too would inflate the parts that the run left out.
func correct(costs *results.ProcessCosts, cpu, bytes float64) {
	for _, part := range results.Parts() {
		*part.Cost(costs) *= cmp.Or(cpu, 1)
	}
	costs.BaseMemory += bytes
}

// bases says what the answer's mean CPU and its memory rest on. The proof may be nil.
func (p *proof) bases() (cpu, memory string) {
	switch {
	case p == nil || p.summary.Verdict != results.Pass:
		return modelled, modelled
	case p.cut || p.run.Slow > 1:
		return scaled, scaled
	}
	return measured, measured
}

func (p *proof) text() []string {
	s := p.summary
	text := fmt.Sprintf("Proof: %s devices ran for %g s against %s on %s", words.Count(s.Devices), s.Duration, s.Target, s.Machine.CPU)
	if p.run.Slow > 1 {
		text += fmt.Sprintf(", at 1/%d of their speed", p.run.Slow)
	}
	if p.cut {
		text += fmt.Sprintf(", with the history of %.1f days, since more would take this machine too long", p.run.Aged().D().Hours()/24)
	}
	if s.Verdict != results.Pass {
		return append([]string{text + ". That run did not pass, so it corrects nothing above."}, s.Reasons...)
	}
	return []string{text + ".", "Every figure above is corrected by what this run measured. Its latencies, and contention among cores, do not scale."}
}

func (p *proof) rows() [][]string {
	rows := [][]string{{"In that run", "Predicted", "Measured", "Miss"}}
	for _, f := range p.figures {
		format := words.Number
		if strings.Contains(f.name, "bytes") {
			format = words.Bytes[float64]
		}
		miss := ""
		if format(f.Measured) != format(0) {
			miss = fmt.Sprintf("%+.0f%%", 100*f.miss())
		}
		rows = append(rows, []string{strings.ReplaceAll(strings.TrimSuffix(f.name, "_bytes"), "_", " "), format(f.Predicted), format(f.Measured), miss})
	}
	return rows
}

// stored is the proof as size.json has it. The proof may be nil.
func (p *proof) stored() map[string]proved {
	if p == nil {
		return nil
	}
	named := map[string]proved{}
	for _, f := range p.figures {
		named[f.name] = f
	}
	return named
}
