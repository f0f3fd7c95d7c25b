package results

import "slices"

// Counter names something that a run counts.
type Counter string

// The counters that belong to no one kind of traffic.
const (
	DevicesConnected       Counter = "devices_connected"
	ProbeDevicesConnected  Counter = "probe_devices_connected"
	ConnectsFailed         Counter = "connects_failed"
	ConnectsRefused        Counter = "connects_refused"
	Reconnects             Counter = "reconnects"
	UnexpectedDisconnects  Counter = "unexpected_disconnects"
	CatchUps               Counter = "catch_ups"
	NeverCaughtUp          Counter = "devices_never_caught_up"
	HandshakesUnderLoad    Counter = "handshakes_under_load"
	SubscriptionsUnderLoad Counter = "subscriptions_under_load"
	ReplaysUnderLoad       Counter = "replays_under_load"
	ReconRounds            Counter = "recon_rounds"
	ReconRows              Counter = "recon_rows"
	ReconRowsUnderLoad     Counter = "recon_rows_under_load"
	EnvelopesWithheld      Counter = "envelopes_withheld"
	FramesWithheld         Counter = "frames_withheld"
	Refusals               Counter = "refusals"
	Downgrades             Counter = "downgrades"
	MalformedFrames        Counter = "malformed_frames"
	BytesSent              Counter = "bytes_sent"
	BytesReceived          Counter = "bytes_received"
	BytesSentUnderLoad     Counter = "bytes_sent_under_load"
	BytesReceivedUnderLoad Counter = "bytes_received_under_load"
	HealthProbes           Counter = "health_probes"
	HealthProbesFailed     Counter = "health_probes_failed"
)

// CounterSpec declares a counter.
type CounterSpec struct {
	Counter Counter
	// Means is a sentence that says what it counts.
	Means string
	// Whole lists the counters that add up to what this one is a share of, if it is one.
	Whole    []Counter
	Occasion Occasion
	Role     Role
	// Live has a label if the dashboard draws the counter.
	Live Line
	// Inferred marks a count that is known only some time after the second to which it belongs, and at the latest when the run ends.
	Inferred bool

	// Each one that is counted adds to the part of Work that it makes, and takes from the one that it spares.
	makes, spares *Part
}

// Line is how the dashboard draws something.
type Line struct {
	Label string
	Ink   Ink
}

// Occasion is what gives a counter the chance to count: any of the Counters. Lacking says that a run had none of them.
type Occasion struct {
	Counters []Counter
	Lacking  string
}

// Role is what a counter means to code that knows no kind of traffic. A counter may have several.
type Role uint8

// The roles.
const (
	// OfferedFrames are sent once, when they are due, or else are counted in FramesWithheld.
	OfferedFrames Role = 1 << iota
	// Queries each take a connection to the relay's database.
	Queries
	// RefusedWrites are things that a relay was to store, and did not take.
	RefusedWrites
)

// counterSpecs is in the order of the columns of series.csv, on which scripts may rely.
var counterSpecs = func() []CounterSpec {
	var everyday, others []CounterSpec
	for _, k := range kinds {
		if k.Everyday {
			everyday = append(everyday, k.Counters...)
		} else {
			others = append(others, k.Counters...)
		}
	}
	population, probed := []Counter{DevicesConnected}, Occasion{[]Counter{HealthProbes}, "/healthz was not probed"}
	return slices.Concat([]CounterSpec{
		{Counter: DevicesConnected, Means: "Devices of the population that were authenticated at least once."},
		{Counter: ProbeDevicesConnected, Means: "Devices of probes that were authenticated at least once."},
		{Counter: ConnectsFailed, Means: "Attempts to connect that failed other than with HTTP 503.", Whole: attempts},
		{Counter: ConnectsRefused, Means: "Attempts to connect that were answered with HTTP 503.", Whole: attempts},
		{Counter: Reconnects, Means: "Connections after a device's first.", Whole: population},
		{Counter: UnexpectedDisconnects, Means: "Connections of the population that the relay ended with no excuse.", Whole: population},
		{Counter: CatchUps, Means: "Connections of the population that fetched all that they had missed."},
		{Counter: NeverCaughtUp, Means: "Authenticated devices that never fetched all that they had missed.", Whole: population},
	}, everyday, []CounterSpec{
		{
			Counter: Downgrades, Means: "Notices that a reader has missed envelopes.",
			Occasion: Occasion{[]Counter{BeatsSent, EnvelopesSent}, "no beat or envelope was sent"},
		},
		{Counter: MalformedFrames, Means: "Frames that the protocol does not allow."},
		{Counter: BytesSent, Means: "Bytes of the frames that devices sent."},
		{Counter: BytesReceived, Means: "Bytes of the frames that devices received."},
		{Counter: HealthProbes, Means: "Requests to /healthz.", Occasion: probed},
		{Counter: HealthProbesFailed, Means: "Requests to /healthz that failed.", Whole: probed.Counters, Occasion: probed},
	}, others, []CounterSpec{
		{Counter: EnvelopesWithheld, Means: "Envelopes that were due and were not sent, since too much was already waiting."},
		{Counter: FramesWithheld, Means: "Other frames that were due and were not sent, since too much was already waiting."},
		{Counter: HandshakesUnderLoad, Means: "Connections made during the load.", makes: handshakeWork},
		{Counter: SubscriptionsUnderLoad, Means: "Subscriptions made during the load.", Role: Queries, makes: subscriptionWork},
		{Counter: ReplaysUnderLoad, Means: "Stored frames that subscriptions brought during the load.", makes: replayWork},
		{Counter: Refusals, Means: "Errors with which the relay answered the population's requests."},
	}, connectSpecs(), []CounterSpec{
		{Counter: ReconRounds, Means: "RECON requests that the relay answered."},
		{Counter: ReconRows, Means: "Stored envelopes that RECON requests covered: for each, its group's newest 100,000 at most."},
		{Counter: ReconRowsUnderLoad, Means: "The part of recon_rows that fell during the load.", makes: reconWork},
		{Counter: BytesSentUnderLoad, Means: "The part of bytes_sent that fell during the load.", makes: bytesInWork},
		{Counter: BytesReceivedUnderLoad, Means: "The part of bytes_received that fell during the load.", makes: bytesOutWork},
	})
}()

// CounterNames lists every counter.
func CounterNames() []Counter { return CountersOf(0) }

// CountersOf lists the counters that have that role.
func CountersOf(role Role) (all []Counter) {
	for _, c := range counterSpecs {
		if c.Role&role == role {
			all = append(all, c.Counter)
		}
	}
	return all
}

// Spec returns the counter's declaration, which is empty if this release does not know it.
func (c Counter) Spec() CounterSpec {
	if i := slices.IndexFunc(counterSpecs, func(s CounterSpec) bool { return s.Counter == c }); i >= 0 {
		return counterSpecs[i]
	}
	return CounterSpec{}
}

// Reading is a counter as a table shows it: as a count, or as a share of its whole.
type Reading struct {
	Label   string
	Counter Counter
	Share   bool
}
