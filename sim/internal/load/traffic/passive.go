package traffic

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// Passive is a Module that does nothing. A kind embeds it, and implements only what it needs.
type Passive struct{}

// These implement Module.

func (Passive) Up(*device.Device)                          {}
func (Passive) Down(*device.Device)                        {}
func (Passive) Receive(*device.Device, []byte) bool        { return false }
func (Passive) Fits(*device.Device, wire.Error) device.Fit { return device.Unrelated }
func (Passive) Refused(*device.Device, device.Refusal)     {}
func (Passive) Schedule(_, _ time.Duration)                {}
func (Passive) Survey(*results.Sample) (held int)          { return 0 }
func (Passive) Idle(*device.Device) bool                   { return true }
func (Passive) Prompt()                                    {}
func (Passive) Audit(time.Duration) (done bool)            { return true }
