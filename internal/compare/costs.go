package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"wealdsim/results"
)

// This file works out what each kind of work cost in a run whose scenario takes the kinds in turn. The CPU of each second is the sum, over the
// kinds, of the work done in it times that kind's cost. Solving those equations charges the SUB within a reconnection at the price
// that it had in the second of SUBs, so that a dearer SUB is not taken for a dearer handshake.

var tasks = results.Tasks()

// costs are one run's figures by kind of work. Each list has an entry for each of the tasks.
type costs struct {
	// cpu is in µs for one unit, and is 0 for a task that the run did not do.
	cpu []float64
	// beside has, for each task, how much of every other was done for each unit of it, in the second of which it took the largest share.
	beside [][]float64
}

// second is the CPU of the relay and its database in one second of the load, in µs, and the work of each task.
type second struct {
	cpu  float64
	work []float64
}

func secondsOf(r *results.Result) (all []second) {
	for _, p := range r.Series.Points {
		relay, watched := p.Gauges[results.RelayCPU]
		if !watched || r.Series.Step != 1 || p.Second < 0 || float64(p.Second) >= r.Summary.Duration {
			continue
		}
		s := second{cpu: 1e6 * (relay + p.Gauges[results.DatabaseCPU])}
		for _, t := range tasks {
			s.work = append(s.work, t.Done(p))
		}
		all = append(all, s)
	}
	return all
}

// costsOf finds no cost at all if the run's seconds cannot tell its tasks apart.
func costsOf(r *results.Result) costs {
	c, seconds := costs{make([]float64, len(tasks)), make([][]float64, len(tasks))}, secondsOf(r)
	var done []int
	for i := range tasks {
		if slices.ContainsFunc(seconds, func(s second) bool { return s.work[i] > 0 }) {
			done = append(done, i)
		}
	}
	if len(done) == 0 || len(seconds) < len(done) {
		return c
	}
	work, cpu := mat.NewDense(len(seconds), len(done), nil), mat.NewVecDense(len(seconds), nil)
	for row, s := range seconds {
		cpu.SetVec(row, s.cpu)
		for column, i := range done {
			work.Set(row, column, s.work[i])
		}
	}
	var each mat.VecDense
	if each.SolveVec(work, cpu) != nil {
		return c
	}
	for column, i := range done {
		own := seconds[0]
		for _, s := range seconds {
			if s.work[i]/max(s.cpu, 1) > own.work[i]/max(own.cpu, 1) {
				own = s
			}
		}
		c.cpu[i], c.beside[i] = max(each.AtVec(column), 0), make([]float64, len(tasks))
		for other := range tasks {
			if other != i {
				c.beside[i][other] = own.work[other] / own.work[i]
			}
		}
	}
	return c
}

// priceDoubt is the share by which work may cost more or less amid other work than it does in a second of its own.
const priceDoubt = 0.3

// spill is how far, in µs, a task's cost may seem to move only because the cost of other work in its second has changed.
func spill(task int, base, changed Side) (most float64) {
	var change, beside = make([]float64, len(tasks)), make([]float64, len(tasks))
	for i, side := range []Side{base, changed} {
		solved := slices.DeleteFunc(slices.Clone(side), func(r *results.Result) bool { return costsOf(r).beside[task] == nil })
		for _, r := range solved {
			c := costsOf(r)
			for other := range tasks {
				change[other] += float64(2*i-1) * c.cpu[other] / float64(len(solved))
				beside[other] += c.beside[task][other] / float64(2*len(solved))
			}
		}
	}
	for other := range tasks {
		most += priceDoubt * beside[other] * math.Abs(change[other])
	}
	return most
}

func cpuByKind() (all []figure) {
	for i, t := range tasks {
		all = append(all, figure{
			name: "cpu_per_" + t.Unit, unit: "µs", subject: t.Subject, byKind: gated,
			read: func(r *results.Result) float64 { return costsOf(r).cpu[i] },
			due: func(r *results.Result) bool {
				return slices.ContainsFunc(secondsOf(r), func(s second) bool { return s.work[i] > 0 })
			},
			spill: func(base, changed Side) float64 { return spill(i, base, changed) },
		})
	}
	return all
}
