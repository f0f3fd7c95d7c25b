package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// part is one stretch, and what the audit has found of it.
type part struct {
	stretch
	// agreed says that the relay has confirmed its fingerprint.
	agreed bool
	// remote says that it may be older than what a relay reconciles. Only a SUB is sure to reach it, and a dispute of it proves nothing.
	remote bool
	got    wire.Items
}

// disputed reports whether the relay has denied a fingerprint that it ought to know.
func (p *part) disputed() bool { return !p.agreed && !p.remote }

// fetch is some parts of one group, in ascending order, on their way back from the relay. Either all of them are remote, or none.
type fetch struct {
	parts          []*part
	auditor, group int
	// below is the audit's. What has a higher seq is live traffic.
	below uint64
	// needed says that it is made however long the audit has taken.
	needed bool
	// came counts the envelopes of its parts that have come, and pushed those of any seq that a SUB has brought.
	came, pushed int
	// askedWith is how many had come when the relay was last asked, or -1 before that, and answeredAt is when it answered.
	askedWith  int
	answeredAt time.Duration
}

func (f *fetch) remote() bool { return len(f.parts) > 0 && f.parts[0].remote }

// takes reports whether a pushed envelope answers the fetch, and keeps it if so. The fetch may be nil.
func (f *fetch) takes(reader, g int, item wire.Item) bool {
	if f == nil || reader != f.auditor || g != f.group || item.Seq >= f.below {
		return false
	}
	f.pushed++
	for _, p := range f.parts {
		if item.Seq < p.lower || item.Seq >= p.upper {
			continue
		}
		if i := p.got.Index(item.Seq); i == len(p.got) || p.got[i].Seq != item.Seq {
			p.got = slices.Insert(p.got, i, item)
			f.came++
		}
		return true
	}
	return f.remote() // a SUB brings whatever follows, too
}

// request has the relay push all that its parts lack.
func (f *fetch) request() []wire.Range {
	var q question
	for _, p := range f.parts {
		asked := wire.Requesting(0, p.upper, p.got)
		q.add(p.lower, asked[0])
	}
	return q.ranges()
}

// resumeAt is where a SUB goes on, since backfill comes in the order of seq.
func (f *fetch) resumeAt() uint64 {
	p := f.parts[0]
	if n := len(p.got); n > 0 {
		return p.got[n-1].Seq + 1
	}
	return p.lower
}
