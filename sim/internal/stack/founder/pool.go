package founder

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// A relay never deletes a group or its envelopes, so runs take theirs from a fixed pool, always from the front.
const (
	// MaxGroups is what the relay's ceiling leaves for runs, beside the ledger's group.
	MaxGroups = wire.MaxWorkspaceGroups - 1
	// poolSize is how many groups are ever made, unless runs need more than that at one time.
	poolSize = wire.MaxWorkspaceGroups / 2
	// A group whose head is past wornAfter is passed over while there is a fresher one. To answer any RECON, a relay reads
	// its list of all that group's envelopes, so a long log would slow down every later run that catches up or audits there.
	wornAfter = 512
)

// Pool is the secret from which the ids of the pool's groups are derived.
func (k Key) Pool() presence.Secret { return presence.Secret(k.derive("pool")) }

// pickGroups chooses n groups that no run is using and that hold no history, makes those that are new, and reads their heads.
// The groups of the dropped runs are its last choice, since the relay may still be storing what those sent.
func (l *ledger) pickGroups(ctx context.Context, dial Dial, n int, dropped []tenant) ([]plan.Slot, error) {
	taken, unsettled := groupsOf(l.page.Tenants), groupsOf(dropped)
	for _, h := range l.page.Histories {
		taken[h.Group] = true
	}
	size := max(poolSize, len(l.page.Heads), n+len(taken))
	if size > MaxGroups {
		return nil, final{fmt.Errorf("this run needs %s groups and histories and runs that are still going have %s, and the relay's ceiling is %s",
			words.Count(n), words.Count(len(taken)), words.Count(wire.MaxWorkspaceGroups))}
	}
	heads := append(l.page.Heads, make([]uint64, size-len(l.page.Heads))...)
	wear := func(g int) uint64 {
		switch {
		case unsettled[g]:
			return wire.EndOfLog
		case heads[g] > wornAfter:
			return heads[g]
		}
		return 0
	}
	var free []int
	for g := range size {
		if !taken[g] {
			free = append(free, g)
		}
	}
	// The ledger's heads date from before each group's last use. So the choice is repeated until every chosen group's head is freshly read.
	read, made := map[int]bool{}, len(l.page.Heads)
	for {
		slices.SortFunc(free, func(a, b int) int { return cmp.Or(cmp.Compare(wear(a), wear(b)), cmp.Compare(a, b)) })
		unread := slices.DeleteFunc(slices.Clone(free[:n]), func(g int) bool { return read[g] })
		if len(unread) == 0 {
			break
		}
		for batch := range slices.Chunk(unread, headsAtOnce) {
			found, err := l.readHeads(ctx, dial, batch)
			if err != nil {
				return nil, err
			}
			for i, g := range batch {
				heads[g], read[g], made = found[i], true, max(made, g+1)
			}
		}
	}
	l.page.Heads = heads[:made]
	slots := make([]plan.Slot, n)
	for i, g := range free[:n] {
		slots[i] = plan.Slot{Index: g, Head: heads[g]}
	}
	return slots, nil
}

func groupsOf(tenants []tenant) map[int]bool {
	groups := map[int]bool{}
	for _, t := range tenants {
		for _, g := range t.Groups {
			groups[g] = true
		}
	}
	return groups
}

func (l *ledger) readHeads(ctx context.Context, dial Dial, batch []int) ([]uint64, error) {
	pool, ids := plan.Placement{Pool: l.key.Pool()}, make([]wire.ID, len(batch))
	for i, g := range batch {
		ids[i] = pool.ID(g)
	}
	s, err := signIn(ctx, dial, l.key, ids...)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	heads, err := s.heads(ctx, ids)
	if refusedAs(err, wire.GroupUnknown) {
		return nil, final{fmt.Errorf("the relay makes no more groups, so the workspace is at the relay's ceiling of %s (%w)",
			words.Count(wire.MaxWorkspaceGroups), err)}
	}
	return heads, err
}
