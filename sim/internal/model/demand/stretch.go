// Package demand holds the types in which a kind of traffic forecasts its work: the shape of the workspaces, and what they ask of a relay.
package demand

import "wealdsim/results"

// Overhead is the bytes that go with any frame, from its fields to its TCP/IP headers.
const Overhead = 110

// Stretch is an amount of work, with the bytes that it moves and stores. It is either one second of a load, or all of a backlog.
type Stretch struct {
	results.Work
	// WireIn and WireOut are all the bytes that the stack receives and sends: frames with their Overhead, and files. BytesStored is the
	// payload that the database keeps, without the overhead of its rows, and FilesStored what the storage keeps.
	WireIn, WireOut, BytesStored, FilesStored float64
	// OneGroup is how many of its writes go to the group that gets most. Turns is the round trips that its devices wait for, one after another.
	OneGroup, Turns float64
	// FrameBytes is the size of the largest frame. Add keeps the greater of two.
	FrameBytes float64
}

// Carried returns that work with the bytes of so many frames of that size sent and delivered.
func Carried(work results.Work, sends, deliveries, size float64) Stretch {
	work.BytesIn, work.BytesOut = sends*size, deliveries*size
	s := Stretch{Work: work, WireIn: sends * (size + Overhead), WireOut: deliveries * (size + Overhead)}
	if sends > 0 {
		s.FrameBytes = size
	}
	return s
}

// Add adds o, multiplied by times.
func (s *Stretch) Add(o Stretch, times float64) {
	s.Work = s.Plus(o.Work, times)
	s.WireIn, s.WireOut = s.WireIn+times*o.WireIn, s.WireOut+times*o.WireOut
	s.BytesStored, s.FilesStored = s.BytesStored+times*o.BytesStored, s.FilesStored+times*o.FilesStored
	s.OneGroup, s.Turns = s.OneGroup+times*o.OneGroup, s.Turns+times*o.Turns
	s.FrameBytes = max(s.FrameBytes, o.FrameBytes)
}

// HeardBy scales down what is delivered, for a time at which only that share of the readers is connected.
func (s *Stretch) HeardBy(share float64) {
	s.Deliveries, s.BytesOut, s.WireOut = s.Deliveries*share, s.BytesOut*share, s.WireOut*share
}
