package chaos

import (
	"time"
)

// An engine breaks and mends the relay by its own timers, which may run a little
// ahead of a device's, and a restarted process takes a moment to serve.
const (
	faultLead = 250 * time.Millisecond
	faultTail = 3 * time.Second
)

// relayFault is the devices' side of a pause, or of a fault in the database: none of them is healthy meanwhile.
func relayFault(h Hit) {
	h.impair(h.Start-faultLead, h.end()+faultTail, func() func() { return func() {} })
}
