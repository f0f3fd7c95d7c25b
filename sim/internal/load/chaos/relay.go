package chaos

import "wealdsim/sim/internal/judge/policy"

// relayFault is the devices' side of a pause, or of a fault in the database: none of them is healthy meanwhile.
func relayFault(h Hit) {
	h.impair(h.Start-policy.FaultLead, h.end()+policy.FaultTail, func() func() { return func() {} })
}
