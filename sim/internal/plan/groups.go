package plan

import "wealdsim/sim/internal/members"

// Members says who subscribes to each of a workspace's groups.
func (p *Plan) Members(w Workspace) *members.Groups {
	everyone := members.First(w.Size)
	if w.Probe != nil {
		everyone = members.First(Writer)
	}
	readers := make([]members.Set, w.Groups)
	for g := range readers {
		readers[g] = everyone
	}
	return members.New(w.Size, readers)
}
