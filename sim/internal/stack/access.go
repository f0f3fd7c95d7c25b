package stack

import (
	"context"
	"errors"
	"slices"
	"sync"

	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/stack/founder"
)

// roll lists, for each workspace whose access set the run has changed, the devices that the set leaves out.
type roll struct {
	sync.Mutex
	guests  guests
	outside map[int][]int
}

// inside lists the keys of the devices that may connect. changed gives the devices that each workspace's present access set
// leaves out. A workspace that it lacks still has its first set, which leaves out those who join later.
func (g guests) inside(changed map[int][]int) (keys []wire.ID) {
	for _, w := range g.workspaces {
		outside, known := changed[w.Index]
		if !known {
			outside = w.Joiners()
		}
		keys = append(keys, g.keys(w).Inside(outside)...)
	}
	return keys
}

// ChangeAccess publishes a new access set. It may be called from any goroutine.
func (t *Target) ChangeAccess(ctx context.Context, c presence.AccessChange) presence.AccessOutcome {
	err := t.changeAccess(ctx, c)
	if err == nil {
		return presence.AccessOutcome{}
	}
	return presence.AccessOutcome{Failure: t.withoutSecrets(err.Error()), Own: founder.NotTheRelays(err) || errors.Is(err, cause.OwnLimit)}
}

func (t *Target) changeAccess(ctx context.Context, c presence.AccessChange) error {
	r := &t.roll
	r.Lock()
	defer r.Unlock()
	if holder, byKey := t.wayIn.(*keyHolder); byKey {
		r.outside[c.Workspace] = c.Outside
		return holder.stay.Replace(ctx, r.guests.inside(r.outside))
	}
	i := slices.IndexFunc(r.guests.workspaces, func(w plan.Workspace) bool { return w.Index == c.Workspace })
	door := t.Door()
	door.URLs = door.URLs[c.Workspace%len(door.URLs):][:1]
	dial, err := FounderDial(ctx, door)
	if err != nil {
		return err
	}
	return founder.Publish(ctx, dial, r.guests.keys(r.guests.workspaces[i]), c.Outside)
}
