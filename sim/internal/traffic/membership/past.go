package membership

import (
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/traffic"
)

type past struct{}

func newPast(*traffic.Workspace) *past { return &past{} }

func (*past) fetch(*device.Device, int) {}
