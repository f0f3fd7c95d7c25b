package scenarios

import (
	"fmt"

	"wealdsim/internal/words"
)

// Shape says how the devices are divided, on which a relay's work depends more than on their number.
func (s Scenario) Shape() string {
	pop, where := s.Population, "one workspace"
	switch {
	case bool(pop.OneWorkspace):
	case len(pop.Workspaces) > 0:
		var sizes []string
		for _, w := range pop.Workspaces {
			sizes = append(sizes, fmt.Sprintf("%s (%s of the devices)", w.Size, w.Share))
		}
		where = "workspaces of " + words.List(sizes)
	case pop.WorkspaceSize > 0 && pop.WorkspaceSize < pop.Devices:
		where = fmt.Sprintf("workspaces of %s", pop.WorkspaceSize)
	}
	groups := "1 group"
	if pop.Groups > 1 {
		groups = fmt.Sprintf("%s groups", pop.Groups)
	}
	if groups += " that all members share"; len(pop.Channels) > 0 {
		groups += ", and channels"
	}
	return fmt.Sprintf("%s devices in %s, with %s", words.Count(int(pop.Devices)), where, groups)
}
