package founder

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// history is the ledger's record of a group that has been given a past. Only runs that ask for such a past use that group.
type history struct {
	_     struct{} `cbor:",toarray"`
	Group int      // its index in the pool
	Mix   [4]uint64
	// Envelopes and Commits are the longest history that any run has wanted in it.
	Envelopes uint64
	Commits   int
	// It is known to begin with so many seeded envelopes and commits, each at the seq that it was made for.
	// What runs have written since counts as history too, and so does what had to be written after that.
	KnownEnvelopes uint64
	KnownCommits   int
	// SentCommits is how many seeded commits it has been sent.
	SentCommits int
}

// mixOf has the format of the envelopes above their size. So every release can read the ledger, and passes over a history that it cannot derive.
func mixOf(p plan.Past) [4]uint64 {
	return [4]uint64{p.Attesting, envelopes.SeededFormat<<32 | uint64(p.Size), uint64(p.AttestationSize), uint64(p.CommitSize)}
}

// agedGroup is one of a run's groups that is to hold a past.
type agedGroup struct {
	history
	id wire.ID
	// place is its index among the run's groups.
	place int
	want  plan.Past
	// head is its newest seq, and held how many envelopes it is taken to have.
	head, held uint64
}

// missing is what has yet to be written to it.
func (g *agedGroup) missing() plan.Past {
	return plan.Past{Mix: g.want.Mix, Removed: min(g.held, g.Envelopes), Last: g.Envelopes, Commits: g.Commits - g.SentCommits}
}

// slot is the group as the run's devices are told of it. The relay numbers envelopes from 1, whatever retention would have removed.
func (g *agedGroup) slot() plan.Slot {
	return plan.Slot{Index: g.Group, Head: g.head, Past: plan.Past{
		Mix: g.want.Mix, Last: g.KnownEnvelopes, Unknown: g.Envelopes - g.KnownEnvelopes, Span: g.want.Span, Commits: g.KnownCommits,
	}}
}

// pickHistories finds a group for each past that is not empty. It takes the free group with the longest history
// that is no longer than the one wanted, or else a new group.
func (l *ledger) pickHistories(pasts []plan.Past) ([]*agedGroup, error) {
	var groups []*agedGroup
	for place, past := range pasts {
		if past.Rows() > 0 {
			groups = append(groups, &agedGroup{place: place, want: past})
		}
	}
	slices.SortStableFunc(groups, func(a, b *agedGroup) int { return cmp.Compare(b.want.Envelopes(), a.want.Envelopes()) })
	taken, pool := groupsOf(l.page.Tenants), plan.Placement{Pool: l.key.Pool()}
	free := slices.DeleteFunc(slices.Clone(l.page.Histories), func(h history) bool { return taken[h.Group] })
	slices.SortStableFunc(free, func(a, b history) int {
		return cmp.Or(cmp.Compare(b.Envelopes, a.Envelopes), cmp.Compare(b.Commits, a.Commits))
	})
	for _, g := range groups {
		mix, wanted := mixOf(g.want), uint64(g.want.Envelopes())
		i := slices.IndexFunc(free, func(h history) bool { return h.Mix == mix && h.Envelopes <= wanted && h.Commits <= g.want.Commits })
		if i >= 0 {
			g.history = free[i]
			free = slices.Delete(free, i, i+1)
		} else {
			g.history, l.page.Heads = history{Group: len(l.page.Heads), Mix: mix}, append(l.page.Heads, 0)
		}
		g.id, g.Envelopes, g.Commits = pool.ID(g.Group), wanted, g.want.Commits
	}
	if len(l.page.Heads) > MaxGroups {
		return nil, final{fmt.Errorf("this history needs new groups, and those of earlier runs leave no room under the relay's ceiling of %s; "+
			"start the relay on an empty database", words.Count(wire.MaxWorkspaceGroups))}
	}
	return groups, nil
}

// note enters on the page how far those groups have come.
func (l *ledger) note(groups []*agedGroup) {
	noted := map[int]bool{}
	for _, g := range groups {
		noted[g.Group] = true
	}
	l.page.Histories = slices.DeleteFunc(l.page.Histories, func(h history) bool { return noted[h.Group] })
	for _, g := range groups {
		l.page.Histories = append(l.page.Histories, g.history)
	}
}

// age takes groups for the party's pasts, and writes what they lack. Meanwhile the run's place in the access set is held by its scribes.
// It returns the runs that it found to be over, and dropped.
func (s *Stay) age(ctx context.Context, p Party) (dropped []tenant, err error) {
	if !slices.ContainsFunc(p.Pasts, func(past plan.Past) bool { return past.Rows() > 0 }) {
		return nil, nil
	}
	w := newWriting(s.Key, s.Dial)
	err = s.amend(ctx, func(l *ledger) error {
		_, dropped = s.makeRoom(l)
		if err := checkRoom(max(len(p.Devices), scribes), l.page.Tenants, l.now); err != nil {
			return final{err}
		}
		w.groups, err = l.pickHistories(p.Pasts)
		if err == nil {
			err = w.survey(ctx)
		}
		if err != nil {
			return err
		}
		if p.Allow != nil {
			if err := p.Allow(w.missing()); err != nil {
				return final{err}
			}
		}
		// A relay may be several times slower than the estimate.
		mine := s.tenant(l, w.publicKeys(), 10*w.missing().Takes()+p.Longest)
		for _, g := range w.groups {
			mine.Groups = append(mine.Groups, g.Group)
		}
		l.note(w.groups)
		l.page.Tenants, s.asked = append(l.page.Tenants, mine), true
		return l.write(ctx)
	})
	if err != nil {
		return nil, err
	}
	s.aged = w.groups
	return dropped, w.write(ctx, p.Writing)
}

// slots lays out a run's groups: each aged one in its place, and the plain ones in the others.
func (s *Stay) slots(plain []plan.Slot) []plan.Slot {
	byPlace := slices.SortedFunc(slices.Values(s.aged), func(a, b *agedGroup) int { return cmp.Compare(a.place, b.place) })
	for _, g := range byPlace {
		plain = slices.Insert(plain, g.place, g.slot())
	}
	return plain
}
