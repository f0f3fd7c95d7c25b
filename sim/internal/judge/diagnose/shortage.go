package diagnose

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/machine"
)

const poolSetting = "WEALD_RELAY_DB_POOL_SIZE"

// fullIn finds a resource that was full in that stretch, or returns nil.
func (q inquiry) fullIn(in Stretch) *finding {
	q.in = in
	_, d := q.firstFit(q.shortages)
	return d
}

// unfaulted is the load, without the seconds around which the run itself had stopped the relay or its database.
func (q inquiry) unfaulted() Stretch {
	return q.all.where(func(p results.Sample) bool {
		return !q.inEvent(p.Second, func(e results.Event) bool { return scenarios.Kind(e.Kind).Family() == scenarios.RelayFault })
	})
}

// tightest chooses where to look for a shortage: in the whole load, in the seconds before devices waited longest, or in the slow seconds.
func (q inquiry) tightest() Stretch {
	all := q.unfaulted()
	in, slow := all, all.slow()
	if !q.strained() {
		return all
	}
	if worst := all.worst(); worst >= 0 && q.fullIn(all) == nil {
		in = all.window(worst - window + 1)
	}
	// A full CPU fills the pool and the lock too, and a mean over the load does not show that CPU was spare while devices waited.
	d := q.fullIn(in)
	if len(slow.Points) >= window && (d == nil || (!ofCPU(d) && q.cores(slow).relayFull)) {
		return slow
	}
	return in
}

func ofCPU(d *finding) bool {
	return d != nil && (d.Cause == results.ByRelayCPU || d.Cause == results.ByGenerator)
}

// onset is the first second from which that resource stayed full, or nil.
func (q inquiry) onset(c results.Bottleneck) *float64 {
	all := q.unfaulted()
	fills := func(in Stretch) bool { d := q.fullIn(in); return d != nil && d.Cause == c }
	for i := range all.Points {
		if here := (Stretch{all.Points[i : i+1], all.step}); fills(here) && fills(all.window(i)) {
			return here.start()
		}
	}
	return nil
}

func (q inquiry) generatorCPU() *finding {
	c := q.cores(q.in)
	return when(c.generatorFull, finding{Evidence: q.describeGenerator(c), Command: q.halved()})
}

func (q inquiry) relayCPU() *finding {
	c := q.cores(q.in)
	if !c.relayFull {
		return nil
	}
	d := &finding{What: "The " + cmp.Or(c.atLimit, "relay") + " ran out of CPU.", Command: q.size()}
	switch {
	case c.atLimit != "":
		return d
	case q.pinned():
		d.Command = q.again("--relay-cpus 0-" + strconv.Itoa(q.Pinned))
	case q.Summary.Modelled():
		d.Command = q.again(fmt.Sprintf("--cores %.0f", 2*c.forRelay))
	}
	// Each can cause the other: a relay that is short of CPU holds its lock for longer, and a lock keeps the last of the CPU idle.
	if row := q.workspaceRow(); row != nil && q.slowDatabase() == nil && !q.delayIsShared() && c.relay+c.database+c.proxy < exhausted*c.forRelay {
		d.Candidates, d.Evidence = []results.Bottleneck{results.ByWorkspaceRow}, row.Evidence
	}
	return d
}

// fanOutLock infers the lock's load from its known share of the relay's CPU, which holds where nearly all of that goes on deliveries.
func (q inquiry) fanOutLock() *finding {
	deliveries, sends := q.in.rate(results.BeatsDelivered, results.EnvelopesDelivered), q.in.rate(results.BeatsSent, results.EnvelopesSent)
	return when(q.in.Mean(results.RelayCPU)*machine.LockedShare >= full && deliveries >= wide*sends && q.strained() && q.Summary.Database != nil, finding{
		Evidence: fmt.Sprintf("the relay made %s deliveries a second, and %s of the work of each is done under that lock",
			words.Count(int64(deliveries)), percent(machine.LockedShare)),
		Command: q.again("--set relay.presence=off", "--set require=no-silent-loss"),
	})
}

// pool is the state of the relay's connections to its database, on average.
type pool struct {
	size, busy, locked float64
	// queued says that most of the busy ones waited for a lock.
	queued, full bool
}

func (q inquiry) pool() (p pool) {
	p.size, _ = strconv.ParseFloat(q.Summary.Setup[poolSetting], 64)
	p.size = max(p.size, q.in.Mean(results.PoolSize))
	p.busy, p.locked = max(q.in.Mean(results.PoolInUse), q.in.Mean(results.DatabaseBusy)), q.in.Mean(results.DatabaseLocked)
	if q.Summary.Modelled() && q.Clues.Scenario.Machine.Waits() { // The model shows no locks, and lets one write of each workspace go on at a time.
		p.locked = max(p.locked, p.busy-float64(q.Workspaces))
	}
	p.queued = p.locked >= 2 && p.locked >= p.busy/2
	// The request that reads the pool holds a connection itself, so a pool of one reads as full even when it is idle.
	p.full = p.size > 0 && p.busy >= full*p.size && (p.size > 1 || q.in.latency(results.Ack).Percentile(99) >= slowRequest)
	return p
}

// delayIsShared reports whether /healthz, which asks nothing of the database, shared the delay of acks.
func (q inquiry) delayIsShared() bool {
	health := q.in.usual(results.Health)
	return health >= slowRequest && 4*health >= q.in.usual(results.Ack)
}

func (q inquiry) slowDatabase() *finding {
	in, p, requests := q.in, q.pool(), q.in.rate(results.CountersOf(results.Queries)...)
	// By Little's law, the connections at work divided by the rate of requests is how long each request holds one.
	working := max(in.Mean(results.PoolInUse)-1, in.Mean(results.DatabaseBusy)) - p.locked
	held := time.Duration(min(working/max(requests, 1), 3600) * float64(time.Second))
	if p.queued { // Only the holder of each lock makes progress, and the other connections say nothing of the database's speed.
		held = min(held, time.Duration(float64(time.Second)/max(in.rate(results.EnvelopesAcked), 1)))
	}
	if in.latency(results.Ack).Count() > 0 { // Not every request is counted, but none holds a connection for longer than a write takes.
		held = min(held, in.usual(results.Ack))
	}
	// With no queue for a connection, time in the database must be a real part of the wait. In a full pool, unseen locks could explain it.
	explains := p.full || p.queued || (q.strained() && 4*held >= in.usual(results.Ack))
	explains = explains && (!p.full || in.has(results.DatabaseLocked) || held >= 10*slowRequest)
	d := finding{Evidence: "each request held a database connection for about " + words.Duration(held) + ", where a millisecond or two is usual"}
	if !q.Running && !q.Summary.Modelled() {
		d.Command = q.without("--database-url").after("TMPDIR=FOLDER_ON_A_FASTER_DISK")
	}
	return when(held >= slowRequest && requests > 0 && p.busy >= 0.5 && explains, q.onItsMachine(d))
}

func (q inquiry) workspaceRow() *finding {
	p := q.pool()
	d := finding{Command: q.halved(), Evidence: fmt.Sprintf("%.1f of the %.1f busy database connections were waiting for a lock on average, at %.0f writes a second",
		p.locked, p.busy, q.in.rate(results.EnvelopesAcked))}
	if rate := q.Clues.Scenario.Writers.Rate; rate > 0 {
		d.Command = q.again("--set writers.rate=" + (rate / 2).String())
	}
	return when(p.queued, q.onItsMachine(d))
}

// onItsMachine adds to a finding about the database the waits that the scenario's machine imposed, and advises shorter ones.
func (q inquiry) onItsMachine(d finding) finding {
	m := q.Clues.Scenario.Machine
	if !m.Waits() || q.Running {
		return d
	}
	var waits, flags []string
	for _, w := range []struct {
		key  string
		wait scenarios.Duration
	}{{"machine.flush", m.Flush}, {"machine.database_rtt", m.DatabaseRTT}} {
		if w.wait > 0 {
			waits, flags = append(waits, w.key+" of "+w.wait.String()), append(flags, "--set "+w.key+"=0")
		}
	}
	d.Evidence += "; a workspace's writes take turns, and each waits for the " + strings.Join(waits, " and the ")
	d.Try = "Write less, or rent a disk that flushes sooner and a nearer database: wealdsim size says which would do. The command shows the same load with no such wait."
	d.Command = q.again(flags...)
	return d
}

func (q inquiry) databasePool() *finding {
	p := q.pool()
	evidence := fmt.Sprintf("%.1f of the pool's %.0f connections were in use on average (%s)", p.busy, p.size, poolSetting)
	if !q.in.has(results.DatabaseLocked) && !q.Summary.Modelled() {
		evidence += ", and without --database-url a run cannot see whether they only waited for one row"
	}
	return when(p.full, q.raise(poolSetting, max(int(2*p.size), 16), finding{Evidence: evidence}))
}
