// Package demand is the terms in which a kind of traffic forecasts its work: the shape of the workspaces, and what they ask of a relay.
package demand

import "wealdsim/results"

// Overhead is the bytes that go with any frame, from its fields to its TCP/IP headers.
const Overhead = 110

// Stretch is some work with its bytes: that of one second, or all of a backlog.
type Stretch struct {
	results.Work
	// WireIn and WireOut are all the bytes that the stack receives and sends each second: frames with their Overhead, and files.
	// BytesStored is what its database keeps, without its own, and FilesStored what its storage does.
	WireIn, WireOut, BytesStored, FilesStored float64
	// FrameBytes is no sum, but the size of the largest frame.
	FrameBytes float64
}

// Carried is that work, with so many frames of that size sent and delivered.
func Carried(work results.Work, sends, deliveries, size float64) Stretch {
	work.BytesIn, work.BytesOut = sends*size, deliveries*size
	s := Stretch{Work: work, WireIn: sends * (size + Overhead), WireOut: deliveries * (size + Overhead)}
	if sends > 0 {
		s.FrameBytes = size
	}
	return s
}

// Add counts in o that many times.
func (s *Stretch) Add(o Stretch, times float64) {
	s.Work = s.Plus(o.Work, times)
	s.WireIn, s.WireOut = s.WireIn+times*o.WireIn, s.WireOut+times*o.WireOut
	s.BytesStored, s.FilesStored = s.BytesStored+times*o.BytesStored, s.FilesStored+times*o.FilesStored
	s.FrameBytes = max(s.FrameBytes, o.FrameBytes)
}

// HeardBy has only that share of the readers be there.
func (s *Stretch) HeardBy(share float64) {
	s.Deliveries, s.BytesOut, s.WireOut = s.Deliveries*share, s.BytesOut*share, s.WireOut*share
}
