package size

import (
	"fmt"
	"math"
	"sort"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/model/cost"
)

// This file compares a trial's measurements with the model's predictions, and corrects the answer by the difference.

// Below so many cores in use, or seconds to be back, a measurement says too little of the processor.
const leastCores, leastRestart = 0.1, 4

// proof is what came of a trial.
type proof struct {
	Trial
	summary results.Summary
	// verdict is the run's, unless a busy host spoiled it. Only a pass corrects anything, and reasons say why it is not one.
	verdict results.Verdict
	reasons []string
	// day is the cores in use, restart the seconds until all were back, and memory the stack's peak.
	day, restart, memory proved
	// each is the peak memory of each process, or nil if the trial had none.
	each [results.Processes]*proved
	// timed says that the trial was heavy enough to correct the costs.
	timed bool
}

// proved is one figure of a trial, beside what the model had said of that very run.
type proved struct {
	Predicted float64 `json:"predicted"`
	Measured  float64 `json:"measured"`
}

// miss is by what share the prediction was too high.
func (p proved) miss() float64 { return p.Predicted/p.Measured - 1 }

// ran returns the form of a trial's scenario, with no costs for the processes that the trial did not have.
func (m model) ran(t Trial, s results.Summary) *form {
	m.costs = new(*m.costs)
	for i, u := range s.Usages() {
		if u == nil {
			*m.costs.Processes()[i] = results.ProcessCosts{}
		}
	}
	return m.of(t.Scenario)
}

// measure takes the figures of a trial.
func (m model) measure(t Trial, r *results.Result) *proof {
	s, f := r.Summary, m.ran(t, r.Summary)
	if t.CPUs == "" {
		t.cores -= s.Generator.CPUSeconds / s.Duration
	}
	p := &proof{Trial: t, summary: s, verdict: s.Verdict, reasons: s.Reasons}
	p.day.Predicted, p.restart.Predicted = f.inUse(f.load.At(0).Work, t.cores), f.restart.seconds(t.cores)
	resident, _ := f.resident(f.load.Footprint(s.Duration))
	for i, u := range s.Usages() {
		if u == nil {
			continue
		}
		p.each[i] = &proved{resident[i], float64(u.PeakRSS)}
		p.memory = proved{p.memory.Predicted + resident[i], p.memory.Measured + float64(u.PeakRSS)}
		for _, point := range r.Series.Points {
			if at := float64(point.Second); at >= dayFrom.Seconds() && at < dayUntil.Seconds() {
				p.day.Measured += point.Gauges[results.Stack()[i].CPU] / (dayUntil - dayFrom).Seconds()
			}
		}
	}
	if len(s.Restarts) == 1 && s.Restarts[0].AllBack != nil {
		p.restart.Measured = *s.Restarts[0].AllBack - *s.Restarts[0].Outage
	}
	crowded := 0
	for second := range r.Measurements.BusyHost {
		if second >= 0 && float64(second) < s.Duration {
			crowded++
		}
	}
	if float64(crowded) > s.Duration/10 && s.Verdict != results.Fail {
		p.verdict, p.reasons = results.Inconclusive, []string{fmt.Sprintf(
			"Other work crowded this machine in %d of the run's %g seconds, which spoiled its figures. Prove it again on a quiet machine.", crowded, s.Duration)}
	}
	return p
}

// Corrected sizes the fleet again by what a trial measured. The verdict is the trial's.
func (a *Answer) Corrected(t Trial, r *results.Result) (*Answer, results.Verdict) {
	m := a.fleet.model
	p := m.measure(t, r)
	if p.verdict == results.Pass {
		m.costs = p.correct(m)
	}
	again := &Answer{written: a.written, from: a.from, lacks: a.lacks, proof: p}
	again.work(m)
	again.Proof = map[string]proved{}
	p.figures(func(key, _ string, f proved, _ func(float64) string) { again.Proof[key] = f })
	return again, p.verdict
}

// correct finds the costs with which the model would have said what was measured. The day gives those of steady work, and the restart
// those of connecting. If only one of them took long enough to tell, it stands for both. Memory is only ever raised, since it varies between like runs.
func (p *proof) correct(m model) *cost.Model {
	// solve finds the factor, from a tenth to ten, at which a prediction reaches its measurement.
	solve := func(measured float64, predicted func(times float64) float64) float64 {
		const steps = 2000
		at := func(i int) float64 { return math.Pow(10, 2*float64(i)/steps-1) }
		return at(sort.Search(steps, func(i int) bool { return predicted(at(i)) >= measured }))
	}
	with := func(steady, connecting float64) *form {
		changed := m
		changed.costs = m.costs.Times(steady, connecting)
		return changed.ran(p.Trial, p.summary)
	}
	steady, connecting, busy := 1.0, 1.0, p.day.Measured >= leastCores
	if busy {
		steady = solve(p.day.Measured, func(times float64) float64 { f := with(times, times); return f.inUse(f.load.At(0).Work, p.cores) })
		connecting = steady
	}
	if p.restart.Measured >= leastRestart {
		connecting = solve(p.restart.Measured, func(times float64) float64 {
			if !busy {
				steady = times
			}
			return with(steady, times).restart.seconds(p.cores)
		})
	}
	p.timed = busy || p.restart.Measured >= leastRestart
	costs := m.costs.Times(steady, connecting)
	for i, held := range p.each {
		if own := costs.Processes()[i]; held != nil && *own != (results.ProcessCosts{}) {
			own.BaseMemory += max(held.Measured-held.Predicted, 0)
		}
	}
	return costs
}

// figures calls take for each figure that was measured, with its key in size.json and its name in a table.
func (p *proof) figures(take func(key, name string, f proved, format func(float64) string)) {
	if p.summary.Partial {
		return
	}
	take("cores", "cores in use", p.day, words.Number)
	if p.restart.Measured > 0 {
		take("restart_seconds", "a restart takes", p.restart, timeText)
	}
	take("memory_bytes", "peak memory", p.memory, words.Bytes[float64])
	for i, process := range results.Stack() {
		if p.each[i] != nil {
			take(process.Name+"_memory_bytes", "of the "+process.Name, *p.each[i], words.Bytes[float64])
		}
	}
}

func (p *proof) table() display.Block {
	b := display.Block{Title: "The proof", Head: []string{"In the proof", "Predicted", "Measured", "Miss"}}
	p.figures(func(_, name string, f proved, format func(float64) string) {
		b.Add(name, format(f.Predicted), format(f.Measured), fmt.Sprintf("%+.0f%%", 100*f.miss()))
	})
	return b
}

// text says what the answer now rests on.
func (p *proof) text() []string {
	ran := fmt.Sprintf("The proof ran %s, against %s on %s of %s.", p.who(), p.summary.Target, vCPUs(math.Ceil(p.cores)), p.summary.Machine.CPU)
	if p.verdict != results.Pass {
		return []string{ran + " It corrects nothing, so this is still only modelled."}
	}
	modelled := []string{"the disk", "the transfer"}
	for i, process := range results.Stack() {
		if p.each[i] == nil {
			modelled = append(modelled, "the "+process.Name+", which did not run")
		}
	}
	basis := "The CPU, the restart and the memory are scaled from what it measured."
	if !p.timed {
		basis = "It was too light to time the processor, so it corrects only the memory."
	}
	return []string{ran, basis + " These are still modelled: " + strings.Join(modelled, "; ") + "."}
}
