// Package forecast works out from a plan alone how much work its population makes: for a relay, and for the generator.
package forecast

import (
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/kinds"
)

// Load is the work of some workspaces. Probes are left out.
type Load struct {
	// Steady is the work with no event on, and Stretches is the timeline. Neither has any connecting in it but churn.
	Steady    demand.Stretch
	Stretches []demand.Stretch
	// Storm is all the work, and not that of a second, when every device connects.
	Storm demand.Stretch
	// Bursts has the same for each event that makes work in one go.
	Bursts []Burst
	// LongestLog is the most rows that one RECON reads, and Stored the bytes of all the history.
	LongestLog, Stored float64
	// Pairs counts every pair of a sender and a reader in a group.
	Pairs float64
}

// Burst is the work that an event makes in one go. It begins At a time, and is spread Over a stretch from there.
type Burst struct {
	demand.Stretch
	At, Over time.Duration
	// Again says that the devices which connect for it have been connected before.
	Again bool
}

// Of forecasts the work of those workspaces.
func Of(p *plan.Plan, workspaces []plan.Workspace) (l Load) {
	s := p.Scenario
	edges := []time.Duration{0, s.Duration.D()}
	for _, e := range s.Events {
		edges = append(edges, e.At.D(), e.End())
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	l.Stretches = make([]demand.Stretch, len(edges)-1)
	l.Bursts = make([]Burst, len(s.Events))
	for n, w := range demand.Shapes(p, workspaces) {
		l.Steady.Add(steady(w, 1), 1)
		l.Storm.Add(connecting(w), 1)
		l.Pairs += w.Pairs
		for g, past := range w.Pasts {
			l.LongestLog, l.Stored = max(l.LongestLog, w.Window(g)), l.Stored+w.Copies()*(float64(past.Bytes())+rowBytes*float64(past.Rows()))
		}
		for i := range l.Stretches {
			l.Stretches[i].Add(at(w, (edges[i]+edges[i+1])/2), 1)
			l.Stretches[i].Seconds = (edges[i+1] - edges[i]).Seconds()
		}
		for i, e := range s.Events {
			// People join and leave one workspace only.
			if n == 0 || e.Do.Family() != scenarios.Membership {
				l.Bursts[i].add(w, e)
			}
		}
	}
	l.Bursts = slices.DeleteFunc(l.Bursts, func(b Burst) bool { return b.Work == results.Work{} })
	return l
}

// Times is the work of that many such fleets.
func (l Load) Times(n float64) Load {
	times := func(s demand.Stretch) demand.Stretch {
		scaled := demand.Stretch{Seconds: s.Seconds}
		scaled.Add(s, n)
		return scaled
	}
	l.Steady, l.Storm, l.Stored, l.Pairs = times(l.Steady), times(l.Storm), n*l.Stored, n*l.Pairs
	l.Stretches, l.Bursts = slices.Clone(l.Stretches), slices.Clone(l.Bursts)
	for i, s := range l.Stretches {
		l.Stretches[i] = times(s)
	}
	for i, b := range l.Bursts {
		l.Bursts[i].Stretch = times(b.Stretch)
	}
	return l
}

// shortestBurst is the least time over which a burst is spread when it is taken as a rate. It is the default of service.worst.
const shortestBurst = 5 * time.Second

// Peak is the second for which cost is the greatest. A burst counts on top of the steady work.
func (l Load) Peak(cost func(demand.Stretch) float64) demand.Stretch {
	peak, all := l.Steady, slices.Clone(l.Stretches)
	for _, b := range l.Bursts {
		s := l.Steady
		s.Add(b.Stretch, 1/max(max(b.Over, shortestBurst).Seconds(), b.Within))
		all = append(all, s)
	}
	for _, s := range all {
		if cost(s) > cost(peak) {
			peak = s
		}
	}
	return peak
}

// Mean is an average second of the run, as its summary would give it.
func (l Load) Mean() (mean demand.Stretch) {
	var sum demand.Stretch
	for _, b := range l.Bursts {
		sum.Add(b.Stretch, 1)
	}
	for _, s := range l.Stretches {
		sum.Add(s, s.Seconds)
		mean.Seconds += s.Seconds
	}
	mean.Add(sum, 1/mean.Seconds)
	mean.Connections = l.Steady.Connections
	return mean
}

const (
	// sharedBuffers is PostgreSQL's default, and rowBytes what a row and its index entries add to an envelope there.
	sharedBuffers, rowBytes = 128 << 20, 600
	// Past mostBacklog, wealdrelay was seen to take no more memory.
	mostBacklog = 24 << 20
	// MinIO's memory was seen to grow by as much with each doubling of its transfers, from about the first of these to about the second.
	fewTransfers, mostTransfers = 60, 10_000
)

// doublings is a Footprint's figure for that many transfers.
func doublings(transfers float64) float64 {
	return math.Log2(1 + min(transfers, mostTransfers)/fewTransfers)
}

// Footprint is what the load keeps in memory at its worst moment, on a relay that has carried it for that many seconds.
func (l Load) Footprint(seconds float64) results.Footprint {
	mean := l.Mean()
	written := seconds * (mean.BytesStored + rowBytes*mean.Writes())
	f := results.Footprint{
		Connections: mean.Connections, FrameBytes: mean.FrameBytes * mean.Connections, CachedBytes: min(l.Stored+written, sharedBuffers),
		BacklogBytes: min(written, mostBacklog), Transfers: doublings(seconds * (mean.Transfers + mean.FileBytes/(4<<20))),
	}
	for _, b := range l.Bursts {
		if f.Rows = max(f.Rows, b.Handshakes*l.LongestLog/max(b.Over.Seconds(), 1)); b.Again {
			f.Returning = min(f.Returning+b.Handshakes, f.Connections)
		}
	}
	return f
}

// steady is the ordinary traffic while that share of the devices is connected.
func steady(w demand.Shape, online float64) (s demand.Stretch) {
	for _, m := range kinds.Models {
		// What is stored reaches everyone in the end. Of the rest, fewer senders each have fewer readers.
		own, sending := m.Steady(w), 1.0
		if !m.Stored {
			own.HeardBy(online)
			sending = online
		}
		s.Add(own, sending)
	}
	s.Connections = w.Devices * online
	return s
}

// connecting is all the work of connecting every device.
func connecting(w demand.Shape) demand.Stretch {
	s := demand.Stretch{Work: results.Work{Handshakes: w.Devices, Subscriptions: w.Subscriptions, ReconRows: w.ReconRows}}
	for _, m := range kinds.Models {
		if m.Connecting != nil {
			s.Add(m.Connecting(w), 1)
		}
	}
	return s
}

// at is a shape's work at a moment of the load.
func at(w demand.Shape, moment time.Duration) (s demand.Stretch) {
	online := 1.0
	for _, e := range w.Scenario.Events {
		if moment < e.At.D() || moment >= e.End() {
			continue
		}
		for _, m := range kinds.Models {
			if m.During != nil {
				s.Add(m.During(w, e), 1)
			}
		}
		switch hit, _ := w.Aim(e); e.Do {
		case scenarios.Churn:
			s.Add(connecting(w), hit/w.Devices*demand.Rate(e))
		case scenarios.Drop, scenarios.Sleep, scenarios.Partition, scenarios.Blackhole:
			online *= 1 - hit/w.Devices
		case scenarios.RampUp:
			online *= 1 - hit/w.Devices/2
		}
	}
	s.Add(steady(w, online), 1)
	return s
}

// add counts in what an event makes a shape do in one go.
func (b *Burst) add(w demand.Shape, e scenarios.Event) {
	for _, m := range kinds.Models {
		if m.Once != nil {
			b.Add(m.Once(w, e), 1)
		}
	}
	b.At = e.At.D()
	switch hit, _ := w.Aim(e); e.Do {
	case scenarios.Drop, scenarios.Sleep, scenarios.Blackhole:
		b.At, b.Again = e.End(), true
		b.Add(connecting(w), hit/w.Devices)
	case scenarios.Reset, scenarios.RampUp:
		b.Over, b.Again = e.For.D(), e.Do == scenarios.Reset
		b.Add(connecting(w), hit/w.Devices)
	case scenarios.RestartRelay, scenarios.KillRelay, scenarios.Outage:
		b.At, b.Again = e.End(), true
		b.Add(connecting(w), 1)
	case scenarios.Join:
		b.Add(connecting(w), float64(e.Count*max(w.Scenario.Population.DevicesPerPerson, 1))/w.Devices)
	}
}
