package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
)

const (
	// aftermath is for how many seconds a queue may outlast what caused it.
	aftermath = 3
	// heldAt is a lag that waiting for a busy processor seldom causes, so it suggests that the generator was stopped.
	heldAt = 750 * time.Millisecond
)

// slowness explains waits. A stopped generator, a frozen process and a busy host each fill the queues behind them,
// so they are weighed before a full queue is believed.
func (q inquiry) slowness() *results.Diagnosis {
	all := q.whole()
	if d := q.generatorBehind(all); d != nil {
		late := all.where(func(p results.Sample) bool { return p.Latency[results.Lag].Percentile(99) > lateAt })
		switch {
		case !q.cores(all).generatorIdle() || !late.mostly(q.crowded):
			return d
		case q.Measurements.Histograms[results.Lag].Percentile(100) >= heldAt:
			return q.busyHost(late, d)
		}
		return q.busyHost(late, q.shortage())
	}
	// A pool that long reads have filled answers nobody for a moment, which is no freeze.
	if d := q.longHistory(); d != nil && len(q.silence(all).Points) < aftermath {
		return d
	}
	if d := q.frozen(all); d != nil {
		return d
	}
	d, slow := q.shortage(), all.slow()
	// CPU that the run used itself is no effect of other work.
	measured := d != nil && (d.Cause == results.ByRelayCPU || d.Cause == results.ByGenerator)
	if !measured && q.waited() && slow.mostly(q.crowded) {
		return q.busyHost(slow, d)
	}
	if e := q.slowEvent(); d != nil && e != nil {
		d.Event, d.What = e.Label, d.What+" "+onlyDuring(e)
	}
	return d
}

// waited reports whether long waits are why the run did not pass.
func (q inquiry) waited() bool {
	timed := func(c results.Check) bool {
		return q.Measurements.Evidence[c.Name].Slow > 0 && c.Verdict != results.Pass
	}
	return q.provenSlow() || slices.ContainsFunc(q.Summary.Checks, timed) || (q.strained() && !q.keptOut() && q.violated() == nil)
}

// crowded reports whether other work crowded the machine while what arrived at that point was on its way.
func (q inquiry) crowded(p results.Sample) bool {
	return q.Measurements.BusyHost[p.Second] > 0 || q.Measurements.BusyHost[p.Second-1] > 0
}

// busyHost explains points that were slow while the machine was crowded. rival is what else has evidence, or nil.
func (q inquiry) busyHost(slow Stretch, rival *results.Diagnosis) *results.Diagnosis {
	all := q.whole()
	busy := all.where(q.crowded)
	quiet := all.where(func(p results.Sample) bool { return !q.crowded(p) })
	d := &results.Diagnosis{
		Cause: results.ByBusyHost, What: "Other work on this machine took the CPU, so this run says little about the relay.",
		At: new(float64(slow.Points[0].Second)),
		Evidence: fmt.Sprintf("other work took %.2f cores in %d of the load's %d seconds, and devices waited longest then, while %s; %s",
			busy.Mean(results.HostOtherCPU), len(busy.Points)*all.step, len(all.Points)*all.step, q.cores(busy).describeRelay(q.Summary), q.reason()),
		Try: "Stop the other work, or use a quiet machine, and run again. Buy nothing on this run's account.", Command: q.again(),
	}
	// The load was the same in the quiet seconds. If devices were quick in them, the rival cause is ruled out.
	cleared := rival != nil && rival.Cause != results.ByGenerator && len(quiet.Points) >= aftermath &&
		4*quiet.usual(results.Ack) < slow.usual(results.Ack) && q.fullIn(quiet) == nil
	var others []results.Bottleneck
	e := q.slowEvent()
	switch {
	case q.Running && (q.Summary.Relay == nil || q.Summary.Database == nil):
		others, d.Evidence = []results.Bottleneck{results.ByRelayCPU}, d.Evidence+"; a relay or database that is not watched passes for other work"
		if rival != nil {
			others = append(others, rival.Cause)
		}
		d.Try = "Watch the relay and its database, which tells their work from the rest."
		d.Command = q.again("--watch-relay RELAY_PID", "--watch-database POSTGRES_PID")
	case rival != nil && (!cleared || e != nil):
		others, d.Evidence = []results.Bottleneck{rival.Cause}, d.Evidence+"; but also, "+strings.Split(rival.Evidence, ", while ")[0]
	case e != nil:
		others = []results.Bottleneck{results.ByEvent}
	case 3*len(slow.Points) < len(busy.Points) && len(slow.Points) < aftermath:
		others = []results.Bottleneck{results.ByFrozenRelay, results.ByFrozenDatabase}
		if q.mayHaveProxy() {
			others = append(others, results.ByFrozenProxy)
		}
		d.Evidence += "; but the wait was one brief stall, and most of those seconds were quick"
	default:
		return d
	}
	d.Cause, d.Candidates = results.ByUnknown, append([]results.Bottleneck{results.ByBusyHost}, others...)
	d.What = "Devices waited on a busy machine, and the evidence fits " + either(d.Candidates) + "."
	if d.Command == q.again() {
		d.Try = "Run it again on a quiet machine. If it passes there, the other work was the cause."
	}
	if e != nil {
		d.Event, d.What = e.Label, d.What+" "+onlyDuring(e)
	}
	return d
}

func either(causes []results.Bottleneck) string {
	var names []string
	for _, c := range causes {
		names = append(names, string(c))
	}
	return strings.Join(names, " or ")
}

// covers reports whether an event, or its aftermath, touches that second.
func covers(e results.Event, second int) bool {
	back := 0.0
	if e.Reconnected != nil {
		back = *e.Reconnected
	}
	return float64(second+1) > e.Start && float64(second) < e.End+max(back, aftermath)
}

// relayFaulted reports whether the run itself had stopped the relay or its database around that second.
func (q inquiry) relayFaulted(second int) bool {
	return slices.ContainsFunc(q.Summary.Events, func(e results.Event) bool {
		return scenarios.Kind(e.Kind).Family() == scenarios.RelayFault && covers(e, second)
	})
}

// slowEvent is the only event that covers all the slow points and leaves some quick ones, or nil.
func (q inquiry) slowEvent() *results.Event {
	all := q.whole()
	slow := all.slow()
	found := slices.DeleteFunc(slices.Clone(q.Summary.Events), func(e results.Event) bool {
		outside := func(p results.Sample) bool { return !covers(e, p.Second) }
		return slices.ContainsFunc(slow.Points, outside) || len(all.where(outside).Points) < aftermath
	})
	if len(found) != 1 || len(slow.Points) == 0 || !q.provenSlow() {
		return nil
	}
	return &found[0]
}

func onlyDuring(e *results.Event) string {
	return fmt.Sprintf("Devices were slow only around the event %q, at %.4g s.", cmp.Or(e.Label, e.Kind), e.Start)
}

// duringEvent names the event to which slowness was confined, when nothing was seen to run out in it.
func (q inquiry) duringEvent() *results.Diagnosis {
	e := q.slowEvent()
	if e == nil {
		return nil
	}
	all := q.whole()
	longest := func(s Stretch) string { return words.Duration(wait(s.Points[max(s.worst(), 0)])) }
	d := &results.Diagnosis{
		Cause: results.ByEvent, Event: e.Label, What: onlyDuring(e), At: new(e.Start),
		Evidence: fmt.Sprintf("the worst second's p99 was %s around it and %s in the rest of the load; %s",
			longest(all), longest(all.where(func(p results.Sample) bool { return !covers(*e, p.Second) })), q.reason()),
		Try: "Make that event milder, or allow for it in the limit. This shows the same load without events.", Command: q.again("--set 'events=[]'"),
	}
	if unseen, flags, _ := q.blindSpots(all); len(flags) > 0 {
		d.Try, d.Command = "To see what it exhausts, watch "+strings.Join(unseen, " and ")+"."+readyzNeeds, q.again(flags...)
	}
	return d
}
