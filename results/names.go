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
)

// CheckNames lists every check in the order of a report.
func CheckNames() []CheckName {
	return []CheckName{
		NoSilentLoss, SheddingNoDowngrade, NoStarvation, DowngradeIsTold, PresenceIsAuthentic, BeatsReachReaders,
		NoDisplacement, RefusalKeepsOpen, BeatsLeaveNoTrace, SlowIsIsolated, LimitsHold, UnavailableIsApart,
		ConnectionsStayUp, HandshakesInOrder, CallsNeverStarve, MediaStaysInCall, SlotsComeBack,
	}
}

// Counter names something that a run counts. docs/results.md says what each one means.
type Counter string

// The counters.
const (
	DevicesConnected       Counter = "devices_connected"
	ProbeDevicesConnected  Counter = "probe_devices_connected"
	ConnectsFailed         Counter = "connects_failed"
	ConnectsRefused        Counter = "connects_refused"
	Reconnects             Counter = "reconnects"
	UnexpectedDisconnects  Counter = "unexpected_disconnects"
	CatchUps               Counter = "catch_ups"
	NeverCaughtUp          Counter = "devices_never_caught_up"
	BeatsSent              Counter = "beats_sent"
	BeatsDelivered         Counter = "beats_delivered"
	BeatsShed              Counter = "beats_shed"
	HealthyBeatsShed       Counter = "healthy_beats_shed"
	BeatsRefused           Counter = "beats_refused"
	BeatsRejected          Counter = "beats_rejected_by_rosters"
	BeatsStale             Counter = "beats_ignored_as_stale"
	BeatsClamped           Counter = "beats_with_ttl_clamped"
	EnvelopesSent          Counter = "envelopes_sent"
	EnvelopesAcked         Counter = "envelopes_acked"
	EnvelopesUnacked       Counter = "envelopes_unacked"
	EnvelopesResent        Counter = "envelopes_resent"
	EnvelopesRefused       Counter = "envelopes_refused"
	EnvelopesDelivered     Counter = "envelopes_delivered"
	EnvelopesDuplicated    Counter = "envelopes_duplicated"
	EnvelopesLost          Counter = "envelopes_lost"
	HandshakesUnderLoad    Counter = "handshakes_under_load"
	SubscriptionsUnderLoad Counter = "subscriptions_under_load"
	ReplaysUnderLoad       Counter = "replays_under_load"
	EnvelopesWithheld      Counter = "envelopes_withheld"
	FramesWithheld         Counter = "frames_withheld"
	Refusals               Counter = "refusals"
	Downgrades             Counter = "downgrades"
	MalformedFrames        Counter = "malformed_frames"
	BytesSent              Counter = "bytes_sent"
	BytesReceived          Counter = "bytes_received"
	HealthProbes           Counter = "health_probes"
	HealthProbesFailed     Counter = "health_probes_failed"
)

// The counters of commits, calls and cursors.
const (
	CommitsSent      Counter = "commits_sent"
	CommitsStored    Counter = "commits_stored"
	CommitsRefused   Counter = "commits_refused"
	CommitsDelivered Counter = "commits_delivered"
	CommitsReplayed  Counter = "commits_replayed"
	CallsMade        Counter = "calls_made"
	CallsRefused     Counter = "calls_refused"
	MediaSent        Counter = "media_sent"
	MediaDelivered   Counter = "media_delivered"
	MediaLate        Counter = "media_late"
	MediaLost        Counter = "media_lost"
	CursorsSent      Counter = "cursors_sent"
	CursorsDelivered Counter = "cursors_delivered"
	CursorsShed      Counter = "cursors_shed"
	CursorsRefused   Counter = "cursors_refused"
)

// CounterNames lists every counter.
func CounterNames() []Counter {
	return append([]Counter{
		DevicesConnected, ProbeDevicesConnected, ConnectsFailed, ConnectsRefused, Reconnects, UnexpectedDisconnects,
		CatchUps, NeverCaughtUp,
		BeatsSent, BeatsDelivered, BeatsShed, HealthyBeatsShed, BeatsRefused, BeatsRejected, BeatsStale, BeatsClamped,
		EnvelopesSent, EnvelopesAcked, EnvelopesUnacked, EnvelopesResent, EnvelopesRefused, EnvelopesDelivered,
		EnvelopesDuplicated, EnvelopesLost, Downgrades, MalformedFrames, BytesSent, BytesReceived,
		HealthProbes, HealthProbesFailed,
		CommitsSent, CommitsStored, CommitsRefused, CommitsDelivered, CommitsReplayed,
		CallsMade, CallsRefused, MediaSent, MediaDelivered, MediaLate, MediaLost,
		CursorsSent, CursorsDelivered, CursorsShed, CursorsRefused, EnvelopesWithheld, FramesWithheld,
		HandshakesUnderLoad, SubscriptionsUnderLoad, ReplaysUnderLoad, Refusals,
	}, connectCounters...)
}

// Gauge names a level that is read once a second.
type Gauge string

// The gauges. CPU is in cores, memory in resident bytes.
const (
	Online            Gauge = "devices_online"
	Outbox            Gauge = "envelopes_in_outboxes"
	CatchingUp        Gauge = "devices_catching_up"
	RosterPairs       Gauge = "roster_pairs"       // pairs of connected colleagues in the sampled workspaces
	RosterPairsShown  Gauge = "roster_pairs_shown" // of those, the ones shown as present
	GeneratorCPU      Gauge = "generator_cpu"
	GeneratorMemory   Gauge = "generator_memory"
	GeneratorFiles    Gauge = "generator_descriptors"
	RelayCPU          Gauge = "relay_cpu"
	RelayMemory       Gauge = "relay_memory"
	RelayFiles        Gauge = "relay_descriptors"
	DatabaseCPU       Gauge = "database_cpu"
	DatabaseMemory    Gauge = "database_memory"
	PoolSize          Gauge = "db_pool_size"
	PoolInUse         Gauge = "db_pool_in_use"
	RelayConnections  Gauge = "relay_connections"
	RelayRefusedTotal Gauge = "relay_connections_refused"
)

// Measure names a distribution of durations.
type Measure string

// The measures. Latency runs from the moment that a send was due.
const (
	Ack      Measure = "ack"           // an envelope, until its author has the ack
	Delivery Measure = "delivery"      // an envelope, until a reader has it
	Beat     Measure = "beat"          // a beat, until a reader has it
	Connect  Measure = "connect"       // a device, from its first try until it is authenticated
	CatchUp  Measure = "catch_up"      // and from then until it has subscribed to its groups and fetched what it missed
	Lag      Measure = "generator_lag" // how late the generator itself wakes and reads
	Linger   Measure = "linger"        // how long a departed device stays on a roster
	Health   Measure = "healthz"       // a request to /healthz

	Commit      Measure = "commit"       // a commit, until a reader has it
	Media       Measure = "media"        // a frame of a call, until a listener has it
	MediaJitter Measure = "media_jitter" // how much that time differs from the one before it in the same stream
	Cursor      Measure = "cursor"       // a cursor's claim, until a reader has it
)

// Phase divides a measure by what was going on.
type Phase string

// The phases. A measure with no phase is Calm, Burst and Busy together.
const (
	Calm        Phase = "calm"         // no event
	Burst       Phase = "burst"        // a beat burst
	Busy        Phase = "busy"         // any other event
	Impaired    Phase = "impaired"     // the sender or the reader was under a fault that the run injected
	BesideProbe Phase = "beside_probe" // a healthy reader in a stalled probe's group
)

// In narrows a measure to one phase.
func (m Measure) In(p Phase) Measure { return m + "/" + Measure(p) }
