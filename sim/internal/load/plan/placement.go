package plan

import (
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Placement says where on a relay a plan's groups are. With the zero value, each of the plan's workspaces is one of the relay's own, with new groups.
// Otherwise they all share the relay's one workspace, and take their groups from a pool that other runs use before and after.
type Placement struct {
	// Pool derives the id of each group of the pool. It is sent to workers, and is not a key to anything.
	Pool presence.Secret
	// Slots has the groups of each of the plan's workspaces, by the workspace's index.
	Slots map[int][]Slot
	// Remarks are what the result should say of other runs that were found in the workspace, once for each.
	Remarks []string
}

// Slot is one group of the pool.
type Slot struct {
	Index int
	// Head is the group's newest seq before the run. The envelopes up to there belong to earlier runs.
	Head uint64
	// Past is the seeded history with which the group is known to begin. It ends at Head or before.
	Past Past `json:",omitzero"`
}

// OneWorkspace reports whether the whole run is in one workspace of the relay.
func (p Placement) OneWorkspace() bool { return p.Slots != nil }

// ID is the id of the pool's group with that index.
func (p Placement) ID(index int) wire.ID { return p.Pool.Group(0, index) }

// Groups returns the id, the head and the past of each group of one of the plan's workspaces.
func (p Placement) Groups(workspace int) (ids []wire.ID, heads []uint64, pasts []Past) {
	for _, s := range p.Slots[workspace] {
		ids, heads, pasts = append(ids, p.ID(s.Index)), append(heads, s.Head), append(pasts, s.Past)
	}
	return ids, heads, pasts
}
