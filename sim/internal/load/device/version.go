package device

import (
	"cmp"
	"fmt"
	"time"

	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/wire"
)

// ceilingHolds is how long a new Ceiling survives lost connections, so that a relay which hangs up often is not offered refused versions each time.
const ceilingHolds = 5 * time.Second

// Ceiling is what the devices of one relay have learned of the protocol versions that it refuses. Releases up to 0.1.6
// refuse an offer above their own version rather than answer with it. Sharing this spares most devices the refused offers.
type Ceiling struct {
	version   uint16 // the highest that is worth offering, or 0 if none has been refused
	learnedAt time.Duration
}

// offer is the version for the next CONNECT.
func (d *Device) offer() uint16 {
	return min(cmp.Or(d.nextOffer, d.highest), cmp.Or(d.home.Ceiling.version, d.highest))
}

// offerLower answers the refusal of a version. It tries each lower one in turn, whatever the refusal says, so that it finds the highest.
func (d *Device) offerLower(refusal wire.Error) {
	ceiling := d.home.Ceiling
	if d.offered <= 1 {
		// A relay that has dropped version 1 must not lose the devices that speak more.
		*ceiling = Ceiling{}
		d.fail(fmt.Errorf("%w, with %s", cause.NoCommonVersion, refusal), retryAfter(refusal))
		return
	}
	d.nextOffer = d.offered - 1
	*ceiling = Ceiling{version: d.offer(), learnedAt: d.home.Clock.Now}
	observe.Emit(d.home.Stream, observe.VersionRefused{Device: d.Index, Version: d.offered})
	d.drop(Hangup, observe.ByDevice)
	d.later(0, d.dial)
}

// doubtCeiling forgets the ceiling if a connection's end suggests a restart, since the relay may come back as a newer release.
func (d *Device) doubtCeiling(err error) {
	ceiling, c := d.home.Ceiling, cause.Of(err)
	down := c == cause.NoListener || c == cause.RelayDown || c == cause.Unavailable
	if down || (d.state == online && d.home.Clock.Now-ceiling.learnedAt >= ceilingHolds) {
		*ceiling = Ceiling{}
	}
}
