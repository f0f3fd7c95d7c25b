package size

import (
	"cmp"
	"math"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
)

// rate is a load that lasts. Its price is that of one second.
type rate struct {
	name string
	price
	work demand.Stretch
	// lasts is for how many seconds the scenario has it.
	lasts float64
}

func (f *form) priceRates() {
	add := func(name string, lasts float64, second func(forecast.Load) demand.Stretch) {
		f.rates = append(f.rates, rate{name, f.price(f.spec().Takes, second), second(f.load), lasts})
	}
	add("the working day", f.load.Seconds, func(l forecast.Load) demand.Stretch { return l.Steady })
	add("the morning's arrival", 0, func(l forecast.Load) demand.Stretch {
		l.Steady.Add(l.Storm, f.arriving())
		return l.Steady
	})
	for _, e := range f.load.Events {
		if e.Most.Work != (results.Work{}) {
			add(label(e.Event), e.For.D().Seconds(), func(l forecast.Load) demand.Stretch { return l.At(e.At.D()) })
		}
	}
	if slices.ContainsFunc(f.rates, func(r rate) bool { return r.work.Writes() > 0 }) {
		size, readers := float64(f.scenario.Writers.Size), f.largest-1
		fanOut := results.Work{Deliveries: readers, BytesOut: readers * size}
		f.write.own, f.write.fanOut = f.costs.Busy(results.Work{Envelopes: 1, BytesIn: size})+f.spec().Locked(fanOut), f.costs.Busy(fanOut)
		if f.write.waits = f.scenario.Population.RTT.D().Seconds() + f.spec().Pooled(results.Work{Envelopes: 1}); f.scenario.Machine.Waits() {
			f.write.row = f.spec().AtRow(1, 1)
		}
	}
}

// share is how full one second's work makes the fullest of the cores, the lock, the row and the pool, on a machine with so many cores.
func (p price) share(cores float64) float64 { return max(p.cpu/cores, p.lock, p.row, p.pool) }

// busiest is the rate with the greatest share on a machine with so many cores. With next to no cores, that is the rate which takes the most CPU.
func (f *form) busiest(cores float64) rate {
	return slices.MaxFunc(f.rates, func(a, b rate) int { return cmp.Compare(a.share(cores), b.share(cores)) })
}

// carries reports whether so many cores serve a rate within the service level, with that share free.
// In a queue with random arrivals, 99% are served within ln(100) times their own work, divided by the share that is idle.
func (f *form) carries(r rate, cores, headroom float64) bool {
	work := f.write.own/min(cores, 1) + f.write.fanOut/cores
	return r.share(cores) <= 1-headroom && math.Log(100)*(work+r.row*f.write.row) <= (f.prompt-f.write.waits)*(1-r.share(cores))
}

// inUse is the CPU, in cores, that a machine with so many would be measured to use for some work. Each frame costs more on one with time to spare.
func (f *form) inUse(w results.Work, cores float64) float64 {
	costs := *f.costs
	costs.Cores = int(math.Ceil(cores))
	return costs.CoresUsed(w)
}
