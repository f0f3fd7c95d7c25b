package size

import (
	"math"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/model/machine"
)

const (
	// backoff is the seconds that the last device waits before it connects again.
	backoff = 0.7
	// A device whose request waits too long for the database is refused, and starts afresh. So once the queue is longer than
	// that, each further doubling of it adds this share to the work. It was measured with queues of 12 s and 23 s.
	wastedShare = 0.16
	// Devices get through their handshakes one after another, so only announcedAtOnce of what they send on connecting
	// waits at any moment. If all were away, no write is timed until the first are back, and by then the wait has fallen
	// to seenByTheFirstBack of its peak. Both shares were measured in virtual time.
	announcedAtOnce, seenByTheFirstBack = 1.0 / 3, 0.4
)

// backlog is work that comes once, and is worked off with what the machine has to spare.
type backlog struct {
	name string
	price
	// beside is the price of one second of the ordinary load that goes on meanwhile.
	beside price
	// alone is the seconds of CPU for one device, which the relay serves one request at a time. waits is its time on the networks meanwhile.
	alone, waits float64
	// reading is the CPU for one RECON from every device. queue is the CPU for the longest single step of every device, which a write waits behind.
	reading, queue float64
	// over is the seconds over which the work falls due. within, if it is not 0, is the deadline for it in seconds.
	over, within float64
	// returns says that the work is that of devices connecting, and everyone that all of the fleet's devices are.
	returns, everyone bool
}

func (f *form) priceBacklogs() {
	everyone := float64(f.devices())
	f.restart = f.backlog("a restart", everyone, true, func(l forecast.Load) (work, beside demand.Stretch) { return l.Storm, l.Steady })
	f.restart.within = f.recovery
	for i, e := range f.load.Events {
		if e.Backlog.Work == (results.Work{}) || e.Do == scenarios.Leave {
			continue
		}
		b := f.backlog(label(e.Event), e.Hits, e.Backlog.Handshakes > 0 && e.Do != scenarios.Join, func(l forecast.Load) (work, beside demand.Stretch) {
			if e.Hits >= everyone && e.Over == 0 && e.Recovers() {
				return l.Storm, l.At(e.From)
			}
			return l.Events[i].Backlog, l.At(e.From)
		})
		if b.over = e.Over.Seconds(); e.Do == scenarios.Join {
			b.within = f.scenario.Bound(results.JoinMonth).Seconds()
		}
		b.waits += f.deleting(e.Event)
		f.backlogs = append(f.backlogs, b)
	}
}

// backlog prices the work that so many devices make. It keeps the machine busy, so it has the costs of a busy stack.
func (f *form) backlog(name string, devices float64, returns bool, of func(forecast.Load) (work, beside demand.Stretch)) backlog {
	b := backlog{name: name, returns: returns, everyone: returns && devices >= float64(f.devices())}
	b.price = f.price(f.costs.Busy, func(l forecast.Load) demand.Stretch { work, _ := of(l); return work })
	b.beside = f.price(f.costs.Busy, func(l forecast.Load) (online demand.Stretch) {
		_, beside := of(l)
		if online.Add(beside, 1); returns {
			online.Add(beside, -devices/float64(f.devices())/2) // on average half of those that return are not back yet
		}
		return online
	})
	work, _ := of(f.load)
	connecting := f.costs.Busy(cost.Connecting(work.Work))
	b.alone, b.reading = connecting/max(devices, 1), f.costs.Busy(results.Work{ReconRows: work.Handshakes * f.load.LongestLog})
	if work.Handshakes > 0 {
		// Each of a device's requests has the relay ask the database about as often as a SUB or a RECON does.
		b.waits = work.Turns / work.Handshakes * (f.scenario.Population.RTT.D().Seconds() + f.spec().Away(results.Work{Subscriptions: 0.5}))
	}
	// A manifest is thousands of small queries, between which others are served. Only its sender waits for it.
	claiming := f.costs.Busy(results.Work{Listed: work.Listed, ClaimRows: work.ClaimRows})
	if b.queue = b.cpu - connecting - claiming; returns {
		b.queue = max(b.reading, f.costs.Busy(results.Work{Handshakes: work.Handshakes}), announcedAtOnce*b.queue)
	}
	return b
}

// spared is the seconds that some work takes of a resource with a capacity of all, of which inUse is taken. It is infinite if nothing is spare.
func spared(work, all, inUse float64) float64 {
	if inUse >= all {
		return math.Inf(1)
	}
	return work / (all - inUse)
}

func (b backlog) atLock() float64 { return spared(b.lock, 1, b.beside.lock) }

func (b backlog) atRow() float64 { return spared(b.row, 1, b.beside.row) }

func (b backlog) atPool() float64 { return spared(b.pool, 1, b.beside.pool) }

// worked is the seconds that so many cores need for the backlog, if all of it fell due at once.
func (b backlog) worked(cores float64) float64 {
	doublings := math.Log2(max(b.reading/cores/machine.PoolPatience.Seconds(), 1))
	shared, own := max(spared(b.cpu*(1+wastedShare*doublings), cores, b.beside.cpu), b.atLock(), b.atRow(), b.atPool()), b.alone/min(cores, 1)
	if b.returns {
		return max(shared, own) + b.waits // all go through their handshakes at once, and the relay has little to do meanwhile
	}
	return max(shared, own+b.waits)
}

// seconds is the time from its start until the last device is done.
func (b backlog) seconds(cores float64) float64 {
	if b.returns && b.over == 0 {
		return backoff + b.worked(cores)
	}
	return max(b.worked(cores), b.over)
}

// fails reports whether the backlog would fail a run. prompt is the seconds that a write
// may wait, and back those in which devices must have reconnected.
func (b backlog) fails(cores, prompt, back float64) bool {
	wait := b.wait(cores)
	if b.everyone {
		wait *= seenByTheFirstBack
	}
	return wait > prompt || (b.returns && b.seconds(cores)-b.over > back) || (b.within > 0 && b.seconds(cores) > b.within)
}

// wait is about the longest that a write waits meanwhile. The relay takes turns among connections, so a write waits for one step of each device.
func (b backlog) wait(cores float64) float64 {
	behind := max(1-b.over/b.worked(cores), 0)
	if behind == 0 {
		return 0
	}
	return behind * max(spared(b.queue, cores, b.beside.cpu), b.atLock(), b.atRow())
}
