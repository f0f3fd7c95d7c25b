// Package demand is the terms in which a kind of traffic forecasts its work: the shape of the workspaces, and what they ask of a relay.
package demand

import "wealdsim/results"

// Overhead is the bytes that go with any frame, from its fields to its TCP/IP headers.
const Overhead = 110

// Stretch is a part of the load in which the same events are on.
type Stretch struct {
	Seconds float64
	results.Work
	// BytesIn and BytesOut are what the relay receives and sends each second, with their Overhead.
	// BytesStored is what it keeps, without its database's own.
	BytesIn, BytesOut, BytesStored float64
}

// Carried is that work, with so many frames of that size sent and delivered.
func Carried(work results.Work, sends, deliveries, size float64) Stretch {
	return Stretch{Work: work, BytesIn: sends * (size + Overhead), BytesOut: deliveries * (size + Overhead)}
}

// Add counts in o that many times.
func (s *Stretch) Add(o Stretch, times float64) {
	s.Work = s.Plus(o.Work, times)
	s.BytesIn, s.BytesOut, s.BytesStored = s.BytesIn+times*o.BytesIn, s.BytesOut+times*o.BytesOut, s.BytesStored+times*o.BytesStored
}

// Writes is how many things are stored each second.
func (s Stretch) Writes() float64 {
	return s.Weigh(func(p *results.Part) float64 {
		if p.Write {
			return 1
		}
		return 0
	})
}
