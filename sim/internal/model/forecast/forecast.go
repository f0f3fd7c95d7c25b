// Package forecast works out from a scenario alone how much work its population makes: for a relay, and for the generator.
package forecast

import (
	"math"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/protocol/wire"
)

// Load is the work of some workspaces. Probes are left out.
type Load struct {
	// Steady is a second of the working day. Unattended is the part of it that goes on while nobody is at the devices.
	Steady, Unattended demand.Stretch
	// Storm is the total work, not a rate, of every device connecting and reconciling each of its groups once. Rereading is the rows
	// that the relay reads for further rounds of RECON, which a device needs where it has missed something.
	Storm     demand.Stretch
	Rereading float64
	// Events has an entry for each of the scenario's events, and Seconds is the scenario's duration.
	Events  []Event
	Seconds float64
	// Rows are the envelopes and commits that the relay holds, and Bytes their size. LongestLog is the most rows that one RECON reads.
	Rows, Bytes, LongestLog float64
	// Pairs counts every pair of a sender and a reader in a group.
	Pairs float64
}

// Event is the work that one event of the scenario adds.
type Event struct {
	scenarios.Event
	// Most is the work that it adds in its busiest second, and Mean in an average second while it lasts.
	Most, Mean demand.Stretch
	// Backlog is the work that it makes once, such as reconnecting, and Hits how many devices make
	// it. That work falls due evenly, starting at From and lasting Over.
	Backlog    demand.Stretch
	Hits       float64
	From, Over time.Duration
}

// Of forecasts the work of a scenario's whole population.
func Of(s scenarios.Scenario) Load { return In(s, demand.Population(s)...) }

// In forecasts the work of some of a scenario's workspaces.
func In(s scenarios.Scenario, workspaces ...demand.Workspaces) Load {
	l := Load{Seconds: s.Duration.D().Seconds(), Events: make([]Event, len(s.Events))}
	for n, size := range workspaces {
		w := demand.NewShape(&s, size)
		for _, m := range kinds.Models {
			own := m.Steady(w)
			if l.Steady.Add(own, 1); m.Unattended {
				l.Unattended.Add(own, 1)
			}
		}
		storm := connecting(w)
		l.Storm.Add(storm, 1)
		l.Rereading += rereading(w, storm)
		l.Steady.Connections, l.Pairs = l.Steady.Connections+w.Devices, l.Pairs+w.Pairs
		for _, c := range w.Classes {
			l.Rows, l.Bytes, l.LongestLog = l.Rows+c.Groups*c.Rows(), l.Bytes+c.Groups*c.Bytes(s), max(l.LongestLog, c.Window())
		}
		for i, e := range s.Events {
			// People join and leave one workspace only, and only that one is compacted.
			if l.Events[i].Event = e; n == 0 || (e.Do.Family() != scenarios.Membership && e.Do != scenarios.Compact) {
				l.Events[i].add(w, storm)
			}
		}
	}
	return l
}

// connecting is all the work of connecting every device.
func connecting(w demand.Shape) demand.Stretch {
	// A device opens its socket, sends CONNECT and AUTH, and then a SUB and a RECON for all of its groups at once.
	const turns = 3 + 2 + 2
	s := demand.Stretch{Work: results.Work{Handshakes: w.Devices, Subscriptions: w.Subscriptions}, Turns: turns * w.Devices}
	for _, c := range w.Classes {
		s.ReconRows += c.Seats() * c.Window()
	}
	for _, m := range kinds.Models {
		if m.Connecting != nil {
			s.Add(m.Connecting(w), 1)
		}
	}
	return s
}

// rereading is the rows of the RECONs that follow each device's first in a group, when all return from a restart.
func rereading(w demand.Shape, storm demand.Stretch) (rows float64) {
	// In a group that was written to many times a second, from 30% to 90% of the devices were seen to need a second round.
	const needASecond = 0.6
	for _, c := range w.Classes {
		rows += c.Seats() * c.Window() * needASecond * (1 - math.Exp(-c.Rate))
	}
	// On average a device has also missed half of what connecting writes to the root, and each round brings one page of that.
	missed := storm.Envelopes / w.Copies / 2
	return rows + w.Devices*w.Classes[0].Window()*max(missed/(wire.QueueFrames-1)-1, 0)
}

// add adds the work that the event makes in the workspaces of one shape. storm is the work of connecting all of their devices.
func (e *Event) add(w demand.Shape, storm demand.Stretch) {
	hit, _ := w.Aim(e.Event)
	during := func(to *demand.Stretch, rate scenarios.Rate) {
		at := e.Event
		at.Rate = rate
		for _, m := range kinds.Models {
			if m.During != nil {
				to.Add(m.During(w, at), 1)
			}
		}
		if e.Do == scenarios.Churn {
			to.Add(storm, hit/w.Devices*float64(rate))
		}
	}
	if during(&e.Most, max(e.Rate, e.RampTo)); e.RampTo == 0 {
		e.Mean = e.Most
	} else {
		during(&e.Mean, (e.Rate+e.RampTo)/2)
	}
	for _, m := range kinds.Models {
		if m.Once != nil {
			e.Backlog.Add(m.Once(w, e.Event), 1)
		}
	}
	connects := true
	switch e.From, e.Over = e.At.D(), e.For.D(); {
	case e.Do.EndsConnections():
		e.From, e.Over, hit = e.End(), 0, w.Devices
	case e.Do == scenarios.Drop, e.Do == scenarios.Sleep, e.Do == scenarios.Blackhole:
		e.From, e.Over = e.End(), 0
	case e.Do == scenarios.Join:
		hit = float64(e.Count * max(w.Scenario.Population.DevicesPerPerson, 1))
	default:
		connects = e.Do == scenarios.Reset || e.Do == scenarios.RampUp
	}
	if e.Hits += hit; connects {
		e.Backlog.Add(storm, hit/w.Devices)
	}
}

// At is the work of a second at that moment of the scenario, with every device connected and without any backlog.
func (l Load) At(moment time.Duration) demand.Stretch {
	s := l.Steady
	for _, e := range l.Events {
		if e.At.D() <= moment && moment < e.End() {
			s.Add(e.Most, 1)
		}
	}
	return s
}

// shortestBurst is the least time over which a backlog is spread when it is taken as a rate. It is the default of service.worst.
const shortestBurst = 5 * time.Second

// Peak is the second of the scenario for which cost is the greatest. A newcomer is left out, since it takes its history at the pace that it gets.
func (l Load) Peak(cost func(demand.Stretch) float64) demand.Stretch {
	peak := l.Steady
	for _, e := range l.Events {
		s := l.At(e.From)
		if e.Do != scenarios.Join {
			s.Add(e.Backlog, 1/max(e.Over, shortestBurst).Seconds())
		}
		if cost(s) > cost(peak) {
			peak = s
		}
	}
	return peak
}

// total is the work of that many seconds of the working day, plus that of every event.
func (l Load) total(seconds float64) (sum demand.Stretch) {
	sum.Add(l.Steady, seconds)
	for _, e := range l.Events {
		sum.Add(e.Backlog, 1)
		sum.Add(e.Mean, e.For.D().Seconds())
	}
	return sum
}

// Mean is an average second of a run, if no device were ever away.
func (l Load) Mean() (mean demand.Stretch) {
	mean.Add(l.total(l.Seconds), 1/l.Seconds)
	return mean
}

const (
	// sharedBuffers is PostgreSQL's default, and rowBytes what a row and its index entries add to an envelope there.
	sharedBuffers, rowBytes = 128 << 20, 600
	// Past mostBacklog, wealdrelay was seen to take no more memory.
	mostBacklog = 24 << 20
	// MinIO's memory was seen to grow by the same amount with each doubling of its transfers, between about these two numbers of them.
	fewTransfers, mostTransfers = 60, 10_000
)

// Footprint is what the load keeps in memory at its worst moment, on a relay that has carried it for that many seconds.
func (l Load) Footprint(seconds float64) results.Footprint {
	all, connections := l.total(seconds), l.Steady.Connections
	written := all.BytesStored + rowBytes*all.Writes()
	f := results.Footprint{
		Connections: connections, FrameBytes: all.FrameBytes * connections, CachedBytes: min(l.Bytes+rowBytes*l.Rows+written, sharedBuffers),
		BacklogBytes: min(written, mostBacklog), Transfers: math.Log2(1 + min(all.Transfers+all.FileBytes/(4<<20), mostTransfers)/fewTransfers),
	}
	for _, e := range l.Events {
		f.Rows = max(f.Rows, e.Backlog.Handshakes*l.LongestLog/max(e.Over.Seconds(), 1))
		if e.Do != scenarios.RampUp && e.Do != scenarios.Join {
			f.Returning = min(f.Returning+e.Backlog.Handshakes, connections)
		}
	}
	return f
}
