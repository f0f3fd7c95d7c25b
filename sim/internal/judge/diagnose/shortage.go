package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

const (
	// Full is the share of a resource at which queues begin to grow.
	Full = 0.8
	// exhausted is the share of its cores at which a relay is short of CPU whatever else it waits for.
	exhausted = 0.95
	// lateAt is the generator's own lag, at p99, that makes it a suspect.
	lateAt = 80 * time.Millisecond
	// pausedAt is the lag that makes it a suspect even if it happened only once.
	pausedAt = 2 * time.Second
	// slowRequest is several times what a request holds a connection for on a database that is beside the relay.
	slowRequest = 10 * time.Millisecond
	poolSetting = "WEALD_RELAY_DB_POOL_SIZE"
)

// shortage looks for a resource that was full: over the whole load, in the seconds before devices waited longest, or in the slow seconds.
func (q inquiry) shortage() *results.Diagnosis {
	all := q.whole().where(func(p results.Sample) bool { return !q.relayFaulted(p.Second) })
	d := q.fullIn(all)
	if worst := all.worst(); d == nil && worst >= 0 && q.strained() {
		d = q.fullIn(all.window(worst - window + 1))
	}
	// The lock and the database are blamed only with CPU to spare, and a mean over the load does not show that there was any while devices waited.
	slow := all.slow()
	doubted := d != nil && d.Cause != results.ByGenerator && d.Cause != results.ByRelayCPU && !q.cores(all).relayFull && q.cores(slow).relayFull
	if (d == nil || doubted) && len(slow.Points) >= window && q.strained() {
		d = q.fullIn(slow)
	}
	if d == nil || d.At != nil {
		return d
	}
	for i := range all.Points {
		here, ahead := q.fullIn(Stretch{all.Points[i : i+1], all.step}), q.fullIn(all.window(i))
		if here != nil && ahead != nil && here.Cause == d.Cause && ahead.Cause == d.Cause {
			d.At = new(float64(all.Points[i].Second))
			break
		}
	}
	return d
}

func (q inquiry) paused() bool {
	return q.Measurements.Histograms[results.Lag].Percentile(100) > pausedAt && !q.cores(q.whole()).relayFull && !q.provenSlow()
}

// generatorBehind finds a generator that was late although the relay left it room.
func (q inquiry) generatorBehind(all Stretch) *results.Diagnosis {
	c := q.cores(all)
	late := q.Measurements.Histograms[results.Lag].Percentile(99) > lateAt && !c.relayFull && !q.provenSlow()
	if (!late && !q.paused()) || q.violated() != nil {
		return nil
	}
	d := q.generator(c)
	d.At = q.first(func(p results.Sample) bool { return p.Second >= 0 && p.Latency[results.Lag].Percentile(99) > lateAt })
	return d
}

func (q inquiry) generator(c cores) *results.Diagnosis {
	lag := q.Measurements.Histograms[results.Lag]
	d := &results.Diagnosis{
		Cause: results.ByGenerator, What: "The generator could not keep up, so this run says little about the relay.",
		Evidence: fmt.Sprintf("the generator used %.2f cores of its %.2f and ran %s late at p99 and %s at worst, while %s",
			c.generator, c.forGenerator, words.Duration(lag.Percentile(99)), words.Duration(lag.Percentile(100)), c.describeRelay(q.Summary)),
		Try: "Give the generator a machine of its own, or more with --remote-workers. On this one, halve the load.", Command: q.halved(),
	}
	if c.generatorIdle() {
		d.Try, d.Command = "The generator had CPU to spare, so something else held it up. Run it again on a quiet machine.", q.again()
	}
	return d
}

func (q inquiry) fullIn(in Stretch) *results.Diagnosis {
	c := q.cores(in)
	switch {
	case c.generatorFull && q.violated() == nil:
		return q.generator(c)
	case !c.relayFull:
		return cmp.Or(q.fanOutLock(in, c), q.database(in, c))
	}
	d := &results.Diagnosis{
		Cause: results.ByRelayCPU, What: "The relay ran out of CPU.", Evidence: c.describeRelay(q.Summary) + "; " + q.reason(),
		Try: "Give the relay and its database more cores. This says how many the load needs.", Command: q.size(),
	}
	if c.atLimit != "" {
		d.What = "The " + c.atLimit + " ran out of CPU."
		d.Try, d.Command = "Raise the "+c.atLimit+"'s own limit on CPU. This says how many cores the load needs.", q.size()
	} else if q.Pinned > 0 && q.Pinned < q.Summary.Machine.Cores {
		d.Try, d.Command = "Give the relay one more core.", q.again("--relay-cpus 0-"+strconv.Itoa(q.Pinned))
	} else if q.Summary.Modelled() {
		d.Try, d.Command = "Give the relay twice the cores.", q.again(fmt.Sprintf("--cores %.0f", 2*c.forRelay))
	}
	// Each can cause the other: a relay that is short of CPU holds its lock for longer, and a lock keeps the last of the CPU idle.
	if row := q.database(in, c); row != nil && row.Cause == results.ByWorkspaceRow && c.atLimit == "" && c.relay+c.database+c.proxy < exhausted*c.forRelay {
		d.Cause, d.Candidates, d.Evidence = results.ByUnknown, []results.Bottleneck{results.ByRelayCPU, results.ByWorkspaceRow}, row.Evidence
		d.What = "The relay's cores were nearly full and writes queued on one row, so the evidence fits " + either(d.Candidates) + "."
		d.Try = "Run it again with more cores. If it then acknowledges no more envelopes a second, the row is the limit."
	}
	return d
}

// database tells apart three reasons why requests wait for the database while there is CPU to spare.
func (q inquiry) database(in Stretch, c cores) *results.Diagnosis {
	size, _ := strconv.ParseFloat(q.Summary.Setup[poolSetting], 64)
	size = max(size, in.Mean(results.PoolSize))
	busy, locked := max(in.Mean(results.PoolInUse), in.Mean(results.DatabaseBusy)), in.Mean(results.DatabaseLocked)
	requests := in.rate(results.CountersOf(results.Queries)...)
	// By Little's law, the connections at work divided by the rate of requests is how long each request holds one.
	// The request that reads the pool holds one of its connections itself.
	working := max(in.Mean(results.PoolInUse)-1, in.Mean(results.DatabaseBusy)) - locked
	held := time.Duration(min(working/max(requests, 1), 3600) * float64(time.Second))
	queued := locked >= 2 && locked >= busy/2
	// For the same reason a pool of one reads as full even when it is idle, so its writes must also have waited.
	full := size > 0 && busy >= Full*size && (size > 1 || in.latency(results.Ack).Percentile(99) >= slowRequest)
	if queued {
		// Only the holder of each lock makes progress, and the rest of the connections say nothing of the database's speed.
		held = min(held, time.Duration(float64(time.Second)/max(in.rate(results.EnvelopesAcked), 1)))
	}
	// Not every request is counted, but none holds a connection for longer than a write takes.
	if acks := in.latency(results.Ack); acks.Count() > 0 {
		held = min(held, in.usual(results.Ack))
	}
	// /healthz asks nothing of the database, so a delay that it shares lies elsewhere.
	if health := in.usual(results.Health); health >= slowRequest && 4*health >= in.usual(results.Ack) {
		return nil
	}
	// With no queue for a connection, time in the database must be a real part of the wait.
	explains := full || queued || (q.strained() && 4*held >= in.usual(results.Ack))
	spare := c.describeRelay(q.Summary) + "; " + q.reason()
	switch {
	case held >= slowRequest && requests > 0 && busy >= 0.5 && explains && (in.has(results.DatabaseLocked) || !full || held >= 10*slowRequest):
		d := &results.Diagnosis{
			Cause: results.BySlowDatabase, What: "The database was slow.",
			Evidence: fmt.Sprintf("each request held a database connection for about %s, where a millisecond or two is usual, while %s",
				words.Duration(held), spare),
			Try: "Move the database next to the relay, onto a faster disk, and run again.", Command: q.again(),
		}
		if !q.Running && q.given("--database-url") {
			d.Try = "Move the database next to the relay, onto a faster disk. To see what that would give, run against a local one."
			d.Command = q.without("--database-url").again()
		} else if !q.Running {
			d.Try, d.Command = "Put the database on a faster disk. This one is under TMPDIR.", q.after("TMPDIR=FOLDER_ON_A_FASTER_DISK")
		}
		return d
	case queued:
		d := &results.Diagnosis{
			Cause: results.ByWorkspaceRow, What: "Writes queued on the one database row that every write of a workspace locks.",
			Evidence: fmt.Sprintf("%.1f of the %.1f busy database connections were waiting for a lock on average, at %.0f writes a second, while %s",
				locked, busy, in.rate(results.EnvelopesAcked), spare),
			Try:     "More cores or a larger pool will not help. Write less, or give the database a disk that flushes sooner.",
			Command: q.halved(),
		}
		if rate := q.Clues.Scenario.Writers.Rate; rate > 0 {
			d.Command = q.again("--set writers.rate=" + (rate / 2).String())
		}
		return d
	case full:
		d := &results.Diagnosis{
			Cause: results.ByDatabasePool, What: "The relay's pool of database connections was used up.",
			Evidence: fmt.Sprintf("%.1f of the pool's %.0f connections were in use on average (%s), while %s", busy, size, poolSetting, spare),
		}
		d.Try, d.Command = q.withSetting(poolSetting, strconv.Itoa(int(math.Max(2*size, 16))))
		if !in.has(results.DatabaseLocked) {
			d.Try += " With --database-url, a run also sees whether those connections only wait for one row."
		}
		return d
	}
	return nil
}

func (q inquiry) memory() *results.Diagnosis {
	s := q.Summary
	limit := relayMemory(s)
	if limit == 0 || float64(s.Relay.PeakRSS) < Full*float64(limit) {
		return nil
	}
	return &results.Diagnosis{
		Cause: results.ByMemory, What: "The relay ran out of memory.",
		At:       q.first(func(p results.Sample) bool { return p.Gauges[results.RelayMemory] >= Full*float64(limit) }),
		Evidence: fmt.Sprintf("the relay held %s of the %s that it had; %s", words.Bytes(s.Relay.PeakRSS), words.Bytes(limit), q.reason()),
		Try:      "Give the relay more memory. This says how much the load needs.", Command: q.size(),
	}
}
