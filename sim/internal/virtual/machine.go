package virtual

import (
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/relay"
)

type Machine struct{}
type work struct{}

func newWork(*Machine, *clock.Clock) *work                 { return nil }
func (w *work) on(*relay.Hub, *relay.Conn, []byte, func()) {}
