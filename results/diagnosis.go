package results

import "fmt"

// The further causes that a diagnosis can name.
const (
	// ByDescriptors means that the relay or its proxy could open no more files.
	ByDescriptors Bottleneck = "descriptors"
	// ByDisk means that the disk under the relay's store was full.
	ByDisk Bottleneck = "disk"
	// ByQuota means that the load spent a budget that the relay enforces.
	ByQuota Bottleneck = "quota"
	// BySlowDatabase means that each request to the database took long, however few there were.
	BySlowDatabase Bottleneck = "slow-database"
	// ByLongHistory means that devices caught up on long logs, whose newest rows the relay reads for every RECON.
	ByLongHistory Bottleneck = "long-history"
	// ByFanOutLock means that deliveries filled the one lock under which the relay makes every fan-out.
	ByFanOutLock Bottleneck = "fan-out-lock"
	// ByProxy means that the proxy turned connections away while the relay behind it was serving.
	ByProxy Bottleneck = "proxy"
	// ByNoWayIn means that devices could not reach the relay, or were not let in.
	ByNoWayIn Bottleneck = "no-way-in"
	// ByProcessEnded means that the relay, its database or its proxy ended by itself.
	ByProcessEnded Bottleneck = "process-ended"
	// ByBrokenPromise means that the relay broke a rule, and that no shortage explains it.
	ByBrokenPromise Bottleneck = "broken-promise"
	// ByBusyHost means that other work on the machine took the processors that the run needed.
	ByBusyHost Bottleneck = "busy-host"
	// ByAddressLimit means that one address had more connections waiting for AUTH than the relay allows, which is a quarter of its cap.
	ByAddressLimit Bottleneck = "address-limit"
	// ByFrozenRelay, ByFrozenProxy and ByFrozenDatabase each mean that the process answered nothing for a time.
	ByFrozenRelay    Bottleneck = "frozen-relay"
	ByFrozenProxy    Bottleneck = "frozen-proxy"
	ByFrozenDatabase Bottleneck = "frozen-database"
	// ByEvent means that devices were slow only during one event of the scenario, and that nothing was seen to run out.
	ByEvent Bottleneck = "event"
	// ByNetwork is the path between the generator and the relay. Nothing measures it, so it is only ever a candidate.
	ByNetwork Bottleneck = "network"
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
