package results

// The counters of failed attempts to connect, by cause. An attempt is counted under exactly one of them.
// The first two add up to ConnectsRefused, and the others but ConnectsOwnLimit to ConnectsFailed.
const (
	ConnectsAtCap           Counter = "connects_at_cap"
	ConnectsUnavailable     Counter = "connects_unavailable"
	ConnectsRelayDown       Counter = "connects_relay_down"
	ConnectsGated           Counter = "connects_gated"
	ConnectsRateLimited     Counter = "connects_rate_limited"
	ConnectsRedirected      Counter = "connects_redirected"
	ConnectsNotFound        Counter = "connects_not_found"
	ConnectsServerError     Counter = "connects_server_error"
	ConnectsNotARelay       Counter = "connects_not_a_relay"
	ConnectsTLSUntrusted    Counter = "connects_tls_untrusted"
	ConnectsTLSWrongName    Counter = "connects_tls_wrong_name"
	ConnectsTLSClientCert   Counter = "connects_tls_client_cert"
	ConnectsTLSFailed       Counter = "connects_tls_failed"
	ConnectsDNSFailed       Counter = "connects_dns_failed"
	ConnectsNoListener      Counter = "connects_no_listener"
	ConnectsUnreachable     Counter = "connects_unreachable"
	ConnectsTimedOut        Counter = "connects_timed_out"
	ConnectsReset           Counter = "connects_reset"
	ConnectsDenied          Counter = "connects_denied"
	ConnectsDatabaseError   Counter = "connects_database_error"
	ConnectsNoCommonVersion Counter = "connects_no_common_version"
	ConnectsEndedByRelay    Counter = "connects_ended_by_relay"
	ConnectsNotUpgraded     Counter = "connects_not_upgraded"
	ConnectsUnforwarded     Counter = "connects_unforwarded"
	ConnectsPastDeadline    Counter = "connects_past_deadline"
	ConnectsPartitioned     Counter = "connects_partitioned"
	ConnectsOwnLimit        Counter = "connects_own_limit"
	ConnectsOther           Counter = "connects_other"
)

// The other counters of how connections were made.
const (
	AddressFailures     Counter = "address_failures"
	VersionsRefused     Counter = "versions_refused"
	ConnectionsVersion1 Counter = "connections_version_1"
	ConnectionsVersion2 Counter = "connections_version_2"
	ConnectionsVersion3 Counter = "connections_version_3"
	ConnectionsVersion4 Counter = "connections_version_4"
)

// attempts add up to every attempt to connect.
var attempts = []Counter{DevicesConnected, ProbeDevicesConnected, Reconnects, ConnectsFailed, ConnectsRefused}

func connectSpecs() (all []CounterSpec) {
	for _, c := range []Counter{
		ConnectsAtCap, ConnectsUnavailable, ConnectsRelayDown, ConnectsGated, ConnectsRateLimited, ConnectsRedirected, ConnectsNotFound,
		ConnectsServerError, ConnectsNotARelay, ConnectsTLSUntrusted, ConnectsTLSWrongName, ConnectsTLSClientCert, ConnectsTLSFailed,
		ConnectsDNSFailed, ConnectsNoListener, ConnectsUnreachable, ConnectsTimedOut, ConnectsReset, ConnectsDenied, ConnectsDatabaseError,
		ConnectsNoCommonVersion, ConnectsEndedByRelay, ConnectsNotUpgraded, ConnectsUnforwarded, ConnectsPastDeadline,
		ConnectsPartitioned, ConnectsOwnLimit, ConnectsOther,
	} {
		all = append(all, CounterSpec{Counter: c, Means: "Attempts to connect that failed for the cause in this name.", Whole: attempts})
	}
	all = append(all,
		CounterSpec{Counter: AddressFailures, Means: "Connections that failed at one of a name's several addresses."},
		CounterSpec{Counter: VersionsRefused, Means: "Offers of a protocol version that the relay refused, and that a lower offer followed."},
	)
	for _, c := range []Counter{ConnectionsVersion1, ConnectionsVersion2, ConnectionsVersion3, ConnectionsVersion4} {
		all = append(all, CounterSpec{Counter: c, Means: "Authenticated connections that spoke the protocol version in this name."})
	}
	return all
}

// ByFilter means that something in front of the relay turned connections away, so that the relay's own limit was not found.
const ByFilter Bottleneck = "gate"
