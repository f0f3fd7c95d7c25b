// Package placement says where on a relay a plan's groups are.
package placement

// Placement is sent to workers. With the zero value, each of the plan's workspaces is one of the relay's own, with new groups.
type Placement struct{}
