package results

// CheckName is a check as users see it.
type CheckName string

// The checks.
const (
	NoSilentLoss        CheckName = "no-silent-loss"
	SheddingNoDowngrade CheckName = "shedding-never-downgrades"
	NoStarvation        CheckName = "presence-never-starves-envelopes"
	DowngradeIsTold     CheckName = "downgrade-is-told"
	PresenceIsAuthentic CheckName = "presence-is-authentic"
	BeatsReachReaders   CheckName = "beats-reach-healthy-readers"
	NoDisplacement      CheckName = "beats-never-displace-envelopes"
	RefusalKeepsOpen    CheckName = "refusal-keeps-connection"
	BeatsLeaveNoTrace   CheckName = "beats-leave-no-trace"
	SlowIsIsolated      CheckName = "slow-consumer-is-isolated"
	LimitsHold          CheckName = "limits-hold"
	UnavailableIsApart  CheckName = "unavailable-is-not-offline"
	ConnectionsStayUp   CheckName = "connections-stay-up"
	HandshakesInOrder   CheckName = "handshakes-arrive-in-order"
	CallsNeverStarve    CheckName = "calls-never-starve-envelopes"
	MediaStaysInCall    CheckName = "media-stays-in-the-call"
	SlotsComeBack       CheckName = "slots-come-back"
	HistoryIsKept       CheckName = "history-is-kept"
	FilesArriveWhole    CheckName = "files-arrive-whole"
	ClaimsAreKept       CheckName = "claims-are-kept"
	RemovedStayOut      CheckName = "removed-devices-stay-out"
	StrangersStayOut    CheckName = "strangers-stay-out"
	WrongFramesRefused  CheckName = "wrong-frames-are-refused"
	DeadlinesAreKept    CheckName = "deadlines-are-kept"
	ServiceIsTimely     CheckName = "service-is-timely"
	NothingLeaks        CheckName = "nothing-leaks"
	StopsWhenAsked      CheckName = "stops-when-asked"
	RestoreHeals        CheckName = "a-restore-heals"
	CompactionKeeps     CheckName = "compaction-keeps-what-it-must"
	AnswersAreTrue      CheckName = "answers-are-true"
)

// CheckNames lists every check in the order of a report.
func CheckNames() []CheckName {
	return []CheckName{
		NoSilentLoss, SheddingNoDowngrade, NoStarvation, DowngradeIsTold, PresenceIsAuthentic, BeatsReachReaders,
		NoDisplacement, RefusalKeepsOpen, BeatsLeaveNoTrace, SlowIsIsolated, LimitsHold, UnavailableIsApart,
		ConnectionsStayUp, HandshakesInOrder, CallsNeverStarve, MediaStaysInCall, SlotsComeBack, HistoryIsKept, ServiceIsTimely,
		FilesArriveWhole, RemovedStayOut, NothingLeaks, StopsWhenAsked,
		AnswersAreTrue, ClaimsAreKept, CompactionKeeps,
		StrangersStayOut, WrongFramesRefused, DeadlinesAreKept,
		RestoreHeals,
	}
}

// Gauge names a level that is read once a second.
type Gauge string

// The gauges. CPU is in cores, memory in resident bytes.
const (
	Online           Gauge = "devices_online"
	Outbox           Gauge = "envelopes_in_outboxes"
	CatchingUp       Gauge = "devices_catching_up"
	RosterPairs      Gauge = "roster_pairs"       // pairs of connected colleagues in the sampled workspaces
	RosterPairsShown Gauge = "roster_pairs_shown" // of those, the ones shown as present
	// RosterPairsUnheard are those that are not, on a device that has been connected for less than one round of beats.
	RosterPairsUnheard Gauge = "roster_pairs_unheard"
	GeneratorCPU       Gauge = "generator_cpu"
	GeneratorMemory    Gauge = "generator_memory"
	GeneratorFiles     Gauge = "generator_descriptors"
	RelayCPU           Gauge = "relay_cpu"
	RelayMemory        Gauge = "relay_memory"
	RelayFiles         Gauge = "relay_descriptors"
	RelayThreads       Gauge = "relay_threads"
	DatabaseCPU        Gauge = "database_cpu"
	DatabaseMemory     Gauge = "database_memory"
	ProxyCPU           Gauge = "proxy_cpu"
	ProxyMemory        Gauge = "proxy_memory"
	ProxyFiles         Gauge = "proxy_descriptors"
	StorageCPU         Gauge = "storage_cpu" // of an S3 store that the run started
	StorageMemory      Gauge = "storage_memory"
	HostOtherCPU       Gauge = "host_other_cpu" // what work that is not the run's took on the generator's machine
	PoolSize           Gauge = "db_pool_size"
	PoolInUse          Gauge = "db_pool_in_use"
	RelayConnections   Gauge = "relay_connections"
	RelayRefusedTotal  Gauge = "relay_connections_refused"
)
