package envelopes

import (
	"slices"
	"time"

	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// pageSize is as many envelopes as a relay sends for one request beside some live traffic.
	pageSize = 200
	// retryPause follows an answer that brought nothing.
	retryPause = time.Second
)

// page is the seqs of one group from lower up to upper, exclusive, on their way to a newcomer.
type page struct {
	group        int
	lower, upper uint64
	got          wire.Items
	// remote says that it is older than what a relay reconciles, so that only a SUB reaches it.
	remote bool
	// asking says that a request is out, and had is how many envelopes had come by then.
	asking bool
	had    int
	// A log may have gaps. checking says that the relay claims to have sent all, and is to confirm that by fingerprint.
	// confirmed says that it has done so, or that its backfill has gone past the page's end.
	checking, confirmed bool
	fruitless           int // answers in a row
	retryAt             time.Duration
}

func (p *page) has(seq uint64) bool { return len(p.got.Between(seq, seq+1)) > 0 }

func (p *page) whole() bool { return p.confirmed || uint64(len(p.got)) == p.upper-p.lower }

// abandoned reports whether the relay has had all the time that it may take, and has sent nothing more.
func (p *page) abandoned() bool { return time.Duration(p.fruitless)*retryPause > policy.Patience }

// takes reports whether an envelope belongs to the page and is new, and keeps it if so.
func (p *page) takes(item wire.Item) bool {
	if item.Seq < p.lower || item.Seq >= p.upper || p.has(item.Seq) {
		p.confirmed = p.confirmed || (p.remote && item.Seq >= p.upper)
		return false
	}
	p.got, p.fruitless = slices.Insert(p.got, p.got.Index(item.Seq), item), 0
	return true
}

// resumeAt is where a SUB goes on, since backfill comes in the order of seq.
func (p *page) resumeAt() uint64 {
	if n := len(p.got); n > 0 {
		return p.got[n-1].Seq + 1
	}
	return p.lower
}

func (p *page) question() []wire.Range {
	if !p.checking {
		return wire.Requesting(p.lower, p.upper, p.got)
	}
	var q question
	q.add(p.lower, wire.Range{Upper: p.upper, Mode: wire.Fingerprinted, Fingerprint: p.got.Fingerprint()})
	return q.ranges()
}

func (p *page) answered(settled bool, now time.Duration) {
	p.asking, p.confirmed, p.checking = false, p.confirmed || (settled && p.checking), settled && !p.checking
	if len(p.got) == p.had && !p.checking {
		p.fruitless, p.retryAt = p.fruitless+1, now+retryPause
	}
}
