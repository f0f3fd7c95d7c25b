package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/model/calibration"
)

func (q inquiry) lag(percentile float64) time.Duration {
	return q.Measurements.Histograms[results.Lag].Percentile(percentile)
}

func (q inquiry) paused() bool {
	return q.lag(100) > pausedAt && !q.cores(q.all).relayFull && !q.provenSlow()
}

func (q inquiry) lagIsNoExcuse() bool { return q.relayAtFault() || q.cores(q.all).relayFull }

func late(p results.Sample) bool { return p.Latency[results.Lag].Percentile(99) > lateAt }

func (q inquiry) describeGenerator(c cores) string {
	return fmt.Sprintf("the generator used %.2f cores of its %.2f and ran %s late at p99 and %s at worst",
		c.generator, c.forGenerator, words.Duration(q.lag(99)), words.Duration(q.lag(100)))
}

func (q inquiry) lateGenerator() *finding {
	c := q.cores(q.all)
	d := finding{At: q.all.where(late).start(), Evidence: q.describeGenerator(c) + "; " + c.String(), Command: q.halved()}
	if c.generatorIdle() {
		d.Try, d.Command = "The generator had CPU to spare, so something else held it up. Run it again on a quiet machine.", ""
	}
	return when(q.lag(99) > lateAt || q.lag(100) > pausedAt, d)
}

// crowded reports whether other work crowded the machine while what arrived at that point was on its way.
func (q inquiry) crowded(p results.Sample) bool {
	return q.Measurements.BusyHost[p.Second] > 0 || q.Measurements.BusyHost[p.Second-1] > 0
}

func (q inquiry) crowdedGenerator() *finding {
	c, behind := q.cores(q.all), q.all.where(late)
	switch {
	case q.lateGenerator() == nil || !c.generatorIdle() || !behind.mostly(q.crowded):
		return nil
	case q.lag(100) >= heldAt:
		return q.busyHost(behind, &finding{Cause: results.ByGenerator, Evidence: q.describeGenerator(c)})
	}
	return q.busyHost(behind, q.fullIn(q.in))
}

func (q inquiry) crowdedWaits() *finding {
	if slow, rival := q.all.slow(), q.fullIn(q.in); !ofCPU(rival) && q.waited() && slow.mostly(q.crowded) {
		return q.busyHost(slow, rival)
	}
	return nil
}

// busyHost explains points that were slow while the machine was crowded. rival is another cause that has evidence, or nil.
func (q inquiry) busyHost(slow Stretch, rival *finding) *finding {
	busy, quiet := q.all.where(q.crowded), q.all.where(func(p results.Sample) bool { return !q.crowded(p) })
	d := &finding{At: slow.start(), Evidence: fmt.Sprintf("other work took %.2f cores in %d of the load's %d seconds, and devices waited longest then; %s",
		busy.Mean(results.HostOtherCPU), busy.seconds(), q.all.seconds(), q.cores(busy))}
	// The load was the same in the quiet seconds. If devices were quick in them, other work made the rival's evidence too.
	cleared := rival != nil && rival.Cause != results.ByGenerator && len(quiet.Points) >= aftermath &&
		4*quiet.usual(results.Ack) < slow.usual(results.Ack) && q.fullIn(quiet) == nil
	switch event := q.slowEvent() != nil; {
	case q.Running && (q.Summary.Relay == nil || q.Summary.Database == nil):
		d.Candidates, d.Evidence = []results.Bottleneck{results.ByRelayCPU}, d.Evidence+"; a relay or database that is not watched passes for other work"
		if rival != nil && rival.Cause != results.ByRelayCPU {
			d.Candidates = append(d.Candidates, rival.Cause)
		}
		d.Try, d.Command = "Or watch the relay and its database, to tell their work from the rest.", q.again("--watch-relay RELAY_PID", "--watch-database POSTGRES_PID")
	case rival != nil && (!cleared || event):
		d.Candidates, d.Evidence = []results.Bottleneck{rival.Cause}, d.Evidence+"; but also, "+cmp.Or(rival.Evidence, "the relay's cores were full")
	case event:
		d.Candidates = []results.Bottleneck{results.ByEvent}
	case 3*len(slow.Points) < len(busy.Points) && len(slow.Points) < aftermath:
		d.Candidates = []results.Bottleneck{results.ByFrozenRelay, results.ByFrozenDatabase}
		if q.mayHaveProxy() {
			d.Candidates = append(d.Candidates, results.ByFrozenProxy)
		}
		d.Evidence += "; but the wait was one brief stall, and most of those seconds were quick"
	}
	return d
}

// reconciling is the points at which devices' RECON requests read long logs, and near reports whether a point can have felt one of them.
func (q inquiry) reconciling() (reading Stretch, near func(results.Sample) bool) {
	reading = q.all.where(func(p results.Sample) bool {
		return p.Counts[results.ReconRounds] > 0 && p.Counts[results.ReconRows] >= longLog*p.Counts[results.ReconRounds]
	})
	return reading, func(p results.Sample) bool {
		return slices.ContainsFunc(reading.Points, func(r results.Sample) bool { return r.Second-q.all.step <= p.Second && p.Second <= r.Second+aftermath })
	}
}

// notOnlyHistory reports whether a run has trouble that long reads do not explain. A pool that they have filled answers nobody for only a moment.
func (q inquiry) notOnlyHistory() bool {
	_, near := q.reconciling()
	slow, rest := q.all.slow(), q.all.where(func(p results.Sample) bool { return !near(p) })
	return (len(slow.Points) > 0 && !slow.mostly(near)) || (len(rest.Points) >= aftermath && q.fullIn(rest) != nil) || len(q.silence().Points) >= aftermath
}

func (q inquiry) longHistory() *finding {
	reading, _ := q.reconciling()
	if len(reading.Points) == 0 || (!q.strained() && !q.waited()) || (q.Summary.Modelled() && q.Summary.Database == nil) {
		return nil
	}
	c, rows, rounds := q.cores(reading), reading.rate(results.ReconRows), reading.rate(results.ReconRounds)
	cpu := new(calibration.BuiltIn()).Busy(results.Work{ReconRows: rows})
	poolFull := reading.has(results.PoolSize) && reading.Mean(results.PoolInUse) >= full*reading.Mean(results.PoolSize)
	if cpu < reconShare*(c.relay+c.database) || (cpu < reconShare && (!poolFull || q.Summary.Relay == nil)) {
		return nil
	}
	d := &finding{At: reading.start(), Evidence: fmt.Sprintf("for %d s the relay answered %.0f RECON requests a second, each of which read about %s stored envelopes; %s",
		reading.seconds(), rounds, words.Count(int64(rows/rounds)), c)}
	switch s := q.Clues.Scenario; {
	case cpu < reconShare && reading.mostly(q.crowded):
		d.Candidates = []results.Bottleneck{results.ByBusyHost}
	case s.Aged() > 0:
		kept := min(s.Aged(), cmp.Or(s.Retention, s.Aged()))
		d.Command = q.again(fmt.Sprintf("--set retention=%dd", max(kept.D()/(10*24*time.Hour), 1)))
	default:
		d.Command = q.again(fmt.Sprintf("--set population.history=%d", s.Population.History/10))
	}
	return d
}

// covers reports whether an event, or its aftermath, touches that second.
func covers(e results.Event, second int) bool {
	back := 0.0
	if e.Reconnected != nil {
		back = *e.Reconnected
	}
	return float64(second+1) > e.Start && float64(second) < e.End+max(back, aftermath)
}

func (q inquiry) inEvent(second int, ofKind func(results.Event) bool) bool {
	return slices.ContainsFunc(q.Summary.Events, func(e results.Event) bool { return ofKind(e) && covers(e, second) })
}

// slowEvent is the only event that covers all the slow points and leaves some quick ones, or nil.
func (q inquiry) slowEvent() *results.Event {
	slow := q.all.slow()
	found := slices.DeleteFunc(slices.Clone(q.Summary.Events), func(e results.Event) bool {
		outside := func(p results.Sample) bool { return !covers(e, p.Second) }
		return slices.ContainsFunc(slow.Points, outside) || len(q.all.where(outside).Points) < aftermath
	})
	if len(found) != 1 || len(slow.Points) == 0 || !q.provenSlow() {
		return nil
	}
	return &found[0]
}

func (q inquiry) duringEvent() *finding {
	e := q.slowEvent()
	if e == nil {
		return nil
	}
	rest := q.all.where(func(p results.Sample) bool { return !covers(*e, p.Second) })
	d := &finding{At: new(e.Start), Command: q.again("--set 'events=[]'"), Evidence: fmt.Sprintf("the worst second's p99 was %s around it and %s in the rest of the load",
		words.Duration(q.all.longestWait()), words.Duration(rest.longestWait()))}
	q.watchMore(d)
	return d
}
