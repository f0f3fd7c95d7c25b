package founder

import (
	"context"
	"errors"
	"fmt"

	"wealdsim/sim/internal/protocol/wire"
)

// mostPages is how many pages are looked through for the present one. Only publications that failed leave pages after it.
const mostPages = 128

var errForeignSet = errors.New("the relay's present access set was not published by wealdsim, " +
	"or wealdsim's record of it is gone from the relay. " +
	"A relay does not say who is in a set, so a new one could lock out real devices, and none is published. " +
	"Use a relay that is for testing alone")

// page says what is in one access set.
//
// A relay tells only the digest of its set, and a new set replaces the old one whole. So before each publication a page is stored on
// the relay, as an envelope in a group of the founder's own: the ledger. Any machine that has the key can then build on the present
// set, and a set with no page is somebody else's.
type page struct {
	_       struct{} `cbor:",toarray"`
	Digest  wire.ID
	Tenants []tenant
	// Heads are those of the pool's groups, by index, when each was last read.
	Heads     []uint64
	Histories []history
}

// readPage also takes a page of the first format, which ends before Histories.
func readPage(stored []byte) (p page, ok bool) {
	if wire.Unmarshal(stored, &p) == nil {
		return p, true
	}
	var first struct {
		_       struct{} `cbor:",toarray"`
		Digest  wire.ID
		Tenants []tenant
		Heads   []uint64
	}
	err := wire.Unmarshal(stored, &first)
	return page{Digest: first.Digest, Tenants: first.Tenants, Heads: first.Heads}, err == nil
}

// ledger is a connection as the founder, with the access state and the page that it read. It has nothing to do with package ledger.
type ledger struct {
	*session
	key   Key
	state wire.AccessState
	page  page
}

// openLedger signs in and reads the present page. The caller must close it.
func openLedger(ctx context.Context, dial Dial, key Key) (*ledger, error) {
	s, err := signIn(ctx, dial, key)
	if denied(err) {
		return nil, final{fmt.Errorf("the relay does not know this key (%w): %s", err, whyUnknown(key))}
	} else if err != nil {
		return nil, err
	}
	l := &ledger{session: s, key: key}
	if err := l.read(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return l, nil
}

const unfinished = "its founding was not finished; run the same `wealdsim found` again"

func whyUnknown(key Key) string {
	if !key.founded {
		return unfinished
	}
	return "it founded another relay, or this one has been given a new database since"
}

func (l *ledger) read(ctx context.Context) (err error) {
	l.state, err = l.accessState(ctx)
	switch {
	case !l.guarded:
		return final{ErrUnguarded}
	case refusedAs(err, wire.Malformed), denied(err):
		return final{errors.New(ErrUnguarded.Error())}
	case err != nil:
		return err
	case l.state.Head == nil:
		return final{errors.New("the key cannot be used yet: " + unfinished)}
	case l.state.Head.Digest == l.key.firstSet(l.state.Salt).Digest():
		return nil
	}
	group := l.key.ledgerGroup()
	heads, err := l.heads(ctx, []wire.ID{group})
	if err != nil {
		return err
	}
	// It reads backwards in growing steps, which also crosses gaps in the numbering.
	for upper, step, seen := heads[0]+1, uint64(1), 0; upper > 1 && seen < mostPages; step = min(2*step, 1<<62) {
		lower := upper - min(step, upper-1)
		l.pushed = nil
		if err := l.send(ctx, wire.Recon{Group: group, Payload: wire.EncodeRanges(wire.Requesting(lower, upper, nil))}); err != nil {
			return err
		}
		if _, err := l.ranges(ctx, group); err != nil {
			return err
		}
		for _, e := range l.pushed {
			if p, ok := readPage(e.CT); ok && p.Digest == l.state.Head.Digest {
				l.page = p
				return nil
			}
		}
		upper, seen = lower, seen+len(l.pushed)
	}
	return final{errForeignSet}
}

// write stores the page and publishes its set. The relay refuses that if another has been published since the page was read.
func (l *ledger) write(ctx context.Context) error {
	var entries []wire.ID
	for _, t := range l.page.Tenants {
		entries = append(entries, t.Entries...)
	}
	set := l.key.accessSet(l.state, entries, l.now)
	l.page.Digest = set.Digest()
	e := wire.NewEnvelope(l.key.ledgerGroup(), wire.Marshal(l.page))
	if _, err := ask[wire.SendAck](ctx, l.session, wire.Send{Envelope: wire.Marshal(e)}); err != nil {
		return err
	}
	return l.publish(ctx, set)
}

// ErrUnguarded is the error of a key for a relay which says that it enforces no access set.
var ErrUnguarded = errors.New("this relay keeps no access set for the key; one that lets in any device needs no --key")
