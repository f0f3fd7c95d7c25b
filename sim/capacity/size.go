package capacity

import (
	"cmp"
	"errors"
	"math"

	"wealdsim/results"
	"wealdsim/scenarios"
)

const (
	// These are the bytes that go with each beat, envelope and ack, apart from any ciphertext.
	beatOnWire      = 190 + 40 + 70 // a claim, its frame, and TCP/IP and WebSocket headers
	envelopeFraming = 95 + 70
	ackOnWire       = 40 + 70
	// An envelope's row and index entries, from a tightly packed table to one with room to spare.
	rowLeast, rowMost = 300, 500

	// The relay's queue for one reader, and the kernel's memory for a socket that has stalled and for one that is idle.
	queueFrames, queueBytes = 256, 8 << 20
	stalledSocket           = 4 << 20
	idleSocket              = 4 << 10
	// leastSpread is how wide a range is at least, however well the runs fitted.
	leastSpread = 0.1
)

// Fleet is what a relay is to be sized for.
type Fleet struct {
	Devices, GroupSize int
	BeatEvery          scenarios.Duration
	Writers            scenarios.Writers
	// Stalled is the share of devices that have stopped reading at once in a bad moment.
	Stalled scenarios.Share
	// Headroom is the share of the machine that is to stay free.
	Headroom scenarios.Share
}

// Range is an estimate.
type Range struct{ Low, High float64 }

// Sheet is a sizing.
type Sheet struct {
	Fleet Fleet
	Work  results.Work
	// CoresUsed and Memory are those of the relay and its database together. Cores leaves the headroom free.
	CoresUsed, CoresWithoutPresence Range
	Cores                           int
	Memory                          Range
	// StalledMemory is with the fleet's stalled share, and WorstMemory with every reader stalled.
	StalledMemory, WorstMemory float64
	BytesIn, BytesOut          float64 // each second
	DailyStorage               Range
	StormSeconds               Range
	// Extrapolated says that the work is more than any that was measured.
	Extrapolated bool

	from *results.Capacity
}

func (f Fleet) work(presence bool) results.Work {
	n := float64(f.Devices)
	w := results.Work{Connections: n, Envelopes: n * float64(f.Writers.Share) * float64(f.Writers.Rate)}
	if presence {
		w.Beats = n / f.BeatEvery.D().Seconds()
	}
	w.Deliveries = (w.Beats + w.Envelopes) * float64(min(f.GroupSize, f.Devices)-1)
	return w
}

// Size works out what a fleet needs, from the costs that a search fitted.
func Size(from *results.Capacity, f Fleet) (*Sheet, error) {
	c := from.Costs
	switch {
	case c == nil:
		return nil, errors.New("that search fitted no costs: it must have finished on real sockets, " +
			"without --skip-costs, with the relay started by wealdsim or watched")
	case f.Devices < 1 || f.Devices > 100_000_000 || f.GroupSize < 2 || f.GroupSize > 4094:
		return nil, errors.New("--devices must be from 1 to 100,000,000, and --group-size from 2 to 4,094")
	case f.BeatEvery <= 0 || f.Headroom >= 1:
		return nil, errors.New("--beat-every must be above zero, and --headroom below 100%")
	}
	w := f.work(true)
	s := &Sheet{Fleet: f, Work: w, from: from, Extrapolated: w.Beyond(c.Measured)}
	spread := max(c.Spread, leastSpread)
	if s.Extrapolated {
		spread *= 2
	}
	around := func(v float64) Range { return Range{v / (1 + spread), v * (1 + spread)} }
	cores := func(w results.Work) Range { return around(c.CoresUsed(w)) }
	s.CoresUsed, s.CoresWithoutPresence = cores(w), cores(f.work(false))
	usable := min(cmp.Or(c.Usable, full), 1)
	s.Cores = int(math.Ceil(around(c.Relay.Cores(w)+c.Database.Cores(w)).High / usable / (1 - float64(f.Headroom))))

	size := float64(f.Writers.Size)
	s.Memory = around(c.Relay.Memory(w) + c.Database.Memory(w) + idleSocket*w.Connections)
	stalled := stalledSocket + min(queueBytes, queueFrames*(max(size, 4096)+256))
	s.StalledMemory = s.Memory.High + stalled*math.Ceil(float64(f.Stalled)*w.Connections)
	s.WorstMemory = s.Memory.High + (stalledSocket+queueBytes)*w.Connections

	s.BytesIn = w.Beats*beatOnWire + w.Envelopes*(size+envelopeFraming)
	s.BytesOut = s.BytesIn*float64(min(f.GroupSize, f.Devices)-1) + w.Envelopes*ackOnWire
	s.DailyStorage = Range{w.Envelopes * 86400 * (size + rowLeast), w.Envelopes * 86400 * (size + rowMost)}

	// Disconnects take their turn at one lock. Handshakes then share whatever CPU the returning traffic leaves.
	walk := c.DisconnectWalk * w.Connections * w.Connections / 2
	handshakes := (c.Relay.Handshake + c.Database.Handshake) * w.Connections
	quickest, slowest := handshakes/float64(s.Cores), walk+handshakes/(float64(s.Cores)-s.CoresUsed.High/2)
	s.StormSeconds = Range{quickest / (1 + spread), slowest * (1 + spread)}
	return s, nil
}
