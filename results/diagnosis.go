package results

import "fmt"

// The further causes that a diagnosis can name. docs/reference/causes.md gives the evidence for each.
const (
	ByDescriptors     Bottleneck = "descriptors"
	ByDisk            Bottleneck = "disk"
	ByQuota           Bottleneck = "quota"
	BySlowDatabase    Bottleneck = "slow-database"
	ByLongHistory     Bottleneck = "long-history"
	ByFanOutLock      Bottleneck = "fan-out-lock"
	ByProxy           Bottleneck = "proxy"
	ByNoWayIn         Bottleneck = "no-way-in"
	ByProcessEnded    Bottleneck = "process-ended"
	ByBrokenPromise   Bottleneck = "broken-promise"
	ByBusyHost        Bottleneck = "busy-host"
	ByAddressLimit    Bottleneck = "address-limit"
	ByFrozenRelay     Bottleneck = "frozen-relay"
	ByFrozenProxy     Bottleneck = "frozen-proxy"
	ByFrozenDatabase  Bottleneck = "frozen-database"
	ByEvent           Bottleneck = "event"
	ByNetwork         Bottleneck = "network"
	ByRelaySetting    Bottleneck = "relay-setting"
	ByDatabaseLimit   Bottleneck = "database-limit"
	ByLongTransaction Bottleneck = "long-transaction"
	ByProxyLimit      Bottleneck = "proxy-limit"
)

// The gauges that only a diagnosis needs.
const (
	RelayFileLimit Gauge = "relay_descriptor_limit"
	ProxyFileLimit Gauge = "proxy_descriptor_limit"
	DiskFree       Gauge = "disk_free_bytes"
	// DatabaseBusy counts the database's connections that are in a statement or a transaction, and DatabaseLocked those of them that wait for a lock.
	DatabaseBusy   Gauge = "db_connections_busy"
	DatabaseLocked Gauge = "db_connections_waiting_for_lock"
)

// Diagnosis says why a run did not pass, and what to try.
type Diagnosis struct {
	Cause Bottleneck `json:"cause"`
	// Candidates are the causes that the evidence does not tell apart. Cause is then ByUnknown, and Try is the measurement that would decide.
	Candidates []Bottleneck `json:"candidates,omitempty"`
	// Event is the label of the one event of the scenario during which devices were slow, if there is one.
	Event string `json:"event,omitempty"`
	// What is the cause as a sentence.
	What string `json:"what"`
	// At is when it first showed, in seconds from the start of the load. It is negative while devices connect, and nil if it is not known.
	At       *float64 `json:"at_s"`
	Evidence string   `json:"evidence"`
	// Try is the one change to make, and Command a shell command that makes it or leads to it. Neither holds a secret.
	Try     string `json:"try"`
	Command string `json:"command,omitempty"`
}

// When puts At into a sentence, or is empty.
func (d Diagnosis) When() string {
	switch {
	case d.At == nil:
		return ""
	case *d.At < 0:
		return "It began while the devices were connecting."
	}
	return fmt.Sprintf("It began %.0f s into the load.", *d.At)
}
