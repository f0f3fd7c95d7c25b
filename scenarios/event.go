package scenarios

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Event is one entry on the timeline. Which settings it takes depends on Do.
type Event struct {
	At   Duration `yaml:"at" doc:"When it starts, from the start of the load."`
	For  Duration `yaml:"for,omitempty" doc:"How long it lasts."`
	Do   Kind     `yaml:"do" doc:"What happens."`
	Name string   `yaml:"name,omitempty" doc:"What plots, the report and thresholds call it."`

	Devices     Share     `yaml:"devices,omitempty" doc:"Share of devices that it hits (of writers, for an envelope burst), chosen by the seed."`
	Count       Count     `yaml:"count,omitempty" doc:"How many devices it hits, in place of a share. For join and leave, how many people."`
	Readers     Share     `yaml:"readers,omitempty" doc:"Share of a group's other devices that download each file."`
	Channel     string    `yaml:"channel,omitempty" doc:"It hits only members of the channels with this name, and what they send goes there."`
	Rate        Rate      `yaml:"rate,omitempty" doc:"Sends from each device, or departures of each in churn."`
	RampTo      Rate      `yaml:"ramp_to,omitempty" doc:"The rate at the end, if it climbs or falls."`
	Size        Size      `yaml:"size,omitempty" doc:"Ciphertext bytes in each send."`
	Direction   Direction `yaml:"direction,omitempty" doc:"Which way along the link: up is towards the relay."`
	Delay       Duration  `yaml:"delay,omitempty" doc:"Added to every frame."`
	Jitter      Duration  `yaml:"jitter,omitempty" doc:"Up to this much more, at random. Order is kept."`
	Bandwidth   Bandwidth `yaml:"bandwidth,omitempty" doc:"Bytes a second that get through, or that a slow probe reads."`
	MidFrame    Switch    `yaml:"mid_frame,omitempty" doc:"Reset halfway through sending a frame."`
	Away        Duration  `yaml:"away,omitempty" doc:"How long a device that leaves stays away."`
	Skew        Duration  `yaml:"skew,omitempty" doc:"How far the clock is wrong. May be negative."`
	Among       Flood     `yaml:"among,omitempty" doc:"What floods the probe's group."`
	Volume      Size      `yaml:"volume,omitempty" doc:"Bytes of flood. It must exceed every buffer between the relay's queue and the probe."`
	Meanwhile   Action    `yaml:"meanwhile,omitempty" doc:"What is tried once the probe's queue is full."`
	Quiet       Switch    `yaml:"quiet,omitempty" doc:"The group falls silent when the probe resumes."`
	Envelopes   Count     `yaml:"envelopes,omitempty" doc:"Envelopes sent once the beat budget is spent, or in the long log of a probe-answers, or the snapshots of each group in a compact."`
	Of          Frames    `yaml:"of,omitempty" doc:"The kind of frame whose limits or traces are probed. The default is beats."`
	Connections Count     `yaml:"connections,omitempty" doc:"The most connections that are opened to find the relay's cap."`
}

// End is when the event is over.
func (e Event) End() time.Duration { return e.At.D() + e.For.D() }

// Kind is what an event does. docs/reference/scenarios.md describes each.
type Kind string

// The kinds of event.
const (
	BeatBurst     Kind = "beat-burst"
	EnvelopeBurst Kind = "envelope-burst"
	CommitBurst   Kind = "commit-burst"
	FileBurst     Kind = "file-burst"
	CallBurst     Kind = "call-burst"
	SubBurst      Kind = "sub-burst"
	ReconBurst    Kind = "recon-burst"
	TypingBurst   Kind = "typing-burst"
	BeatsAtOnce   Kind = "beats-at-once"

	StallProbe    Kind = "stall-probe"
	SpendBudget   Kind = "spend-budget"
	ProbeRefusals Kind = "probe-refusals"
	ProbeLimits   Kind = "probe-limits"
	ProbeTrace    Kind = "probe-trace"
	ProbeQueue    Kind = "probe-queue"
	ProbeCalls    Kind = "probe-calls"
	ProbeCatchUp  Kind = "probe-catch-up"
	ProbeAnswers  Kind = "probe-answers"
	ProbeSlots    Kind = "probe-slots"
	ProbeRemoval  Kind = "probe-removal"

	Latency   Kind = "latency"
	Throttle  Kind = "throttle"
	Stall     Kind = "stall"
	Blackhole Kind = "blackhole"
	Reset     Kind = "reset"
	Partition Kind = "partition"

	RampUp Kind = "ramp-up"
	Churn  Kind = "churn"
	Drop   Kind = "drop"
	Sleep  Kind = "sleep"

	Join  Kind = "join"
	Leave Kind = "leave"

	OverBudget      Kind = "over-budget"
	OversizeBeats   Kind = "oversize-beats"
	ReplayBeats     Kind = "replay-beats"
	SkewClock       Kind = "skew-clock"
	YearTTL         Kind = "year-ttl"
	ForgeBeats      Kind = "forge-beats"
	ExpiredCert     Kind = "expired-certificate"
	ForeignBeats    Kind = "foreign-beats"
	KillRelay       Kind = "kill-relay"
	RestartRelay    Kind = "restart-relay"
	Outage          Kind = "outage"
	PauseRelay      Kind = "pause-relay"
	PauseDatabase   Kind = "pause-database"
	RestartDatabase Kind = "restart-database"
	FailWrites      Kind = "fail-writes"

	Compact Kind = "compact"
	BackUp  Kind = "back-up"
	Restore Kind = "restore"
)

// Family groups the kinds by what they act on.
type Family int

// The families.
const (
	Traffic      Family = iota // more sends from the population
	Probe                      // devices of their own that put one rule to the test
	LinkFault                  // between some devices and the relay
	FleetFault                 // devices come and go
	Misbehaviour               // devices send what they should not
	RelayFault                 // the relay or its database
	Membership                 // people are let into the workspace, or removed from it
	Upkeep                     // what an operator does to a relay that goes on serving; it excuses nothing
)

type kindRules struct {
	family Family
	// keys are the settings that the kind takes. Those ending in ! have no default and must be given.
	keys     string
	defaults Event
}

var kinds = map[Kind]kindRules{
	BeatBurst:     {Traffic, "for! devices rate! ramp_to size", Event{Devices: 1}},
	EnvelopeBurst: {Traffic, "for! devices rate! ramp_to size", Event{Devices: 1}},
	CommitBurst:   {Traffic, "for! devices rate! ramp_to size", Event{Devices: 0.1}},
	FileBurst:     {Traffic, "for devices rate ramp_to size readers", Event{Devices: 0.1, Readers: defaultReaders}},
	CallBurst:     {Traffic, "for! devices", Event{Devices: 0.1}},
	SubBurst:      {Traffic, "for! devices rate!", Event{Devices: 0.1}},
	ReconBurst:    {Traffic, "for! devices rate!", Event{Devices: 0.1}},
	TypingBurst:   {Traffic, "for! devices rate", Event{Devices: 0.1, Rate: 1.0 / 3}},
	BeatsAtOnce:   {Traffic, "devices", Event{Devices: 1}},

	StallProbe:    {Probe, "for! among volume meanwhile quiet bandwidth", Event{Among: AmongBeats, Volume: 16 << 20}},
	SpendBudget:   {Probe, "envelopes", Event{Envelopes: 5}},
	ProbeRefusals: {Probe, "", Event{}},
	ProbeLimits:   {Probe, "of", Event{}},
	ProbeTrace:    {Probe, "of", Event{}},
	ProbeQueue:    {Probe, "for! volume", Event{Volume: 16 << 20}},
	ProbeCalls:    {Probe, "", Event{}},
	ProbeCatchUp:  {Probe, "", Event{}},
	ProbeAnswers:  {Probe, "envelopes size", Event{Envelopes: 4200, Size: 1 << 20}},
	ProbeSlots:    {Probe, "connections", Event{Connections: 300}},
	ProbeRemoval:  {Probe, "volume", Event{Volume: 16 << 20}},

	Latency:   {LinkFault, "for! devices direction delay! jitter", Event{Devices: 0.1, Direction: Both}},
	Throttle:  {LinkFault, "for! devices direction bandwidth!", Event{Devices: 0.1, Direction: Both}},
	Stall:     {LinkFault, "for! devices direction", Event{Devices: 0.1, Direction: Down}},
	Blackhole: {LinkFault, "for! devices direction", Event{Devices: 0.1, Direction: Both}},
	Reset:     {LinkFault, "for devices mid_frame", Event{Devices: 0.1}},
	Partition: {LinkFault, "for! devices", Event{Devices: 0.1}},

	RampUp: {FleetFault, "for! devices", Event{Devices: 1}},
	Churn:  {FleetFault, "for! devices rate! away", Event{Devices: 1, Away: Duration(30 * time.Second)}},
	Drop:   {FleetFault, "for devices", Event{Devices: 1}},
	Sleep:  {FleetFault, "for! devices", Event{Devices: 0.1}},

	Join:  {Membership, "count", Event{Count: 1}},
	Leave: {Membership, "count", Event{Count: 1}},

	OverBudget:    {Misbehaviour, "for! devices rate", Event{Devices: 0.01, Rate: 100}},
	OversizeBeats: {Misbehaviour, "for! devices rate", misbehaving},
	ReplayBeats:   {Misbehaviour, "for! devices rate", misbehaving},
	ForgeBeats:    {Misbehaviour, "for! devices rate", misbehaving},
	ExpiredCert:   {Misbehaviour, "for! devices rate", misbehaving},
	ForeignBeats:  {Misbehaviour, "for! devices rate", misbehaving},
	SkewClock:     {Misbehaviour, "for! devices skew", Event{Devices: 0.05, Skew: Duration(2 * time.Minute)}},
	YearTTL:       {Misbehaviour, "for! devices", Event{Devices: 0.05}},

	KillRelay:       {RelayFault, "for", Event{}},
	RestartRelay:    {RelayFault, "for", Event{}},
	Outage:          {RelayFault, "for!", Event{}},
	PauseRelay:      {RelayFault, "for!", Event{}},
	PauseDatabase:   {RelayFault, "for!", Event{}},
	RestartDatabase: {RelayFault, "for", Event{}},
	FailWrites:      {RelayFault, "for!", Event{}},

	Compact: {Upkeep, "channel envelopes size", Event{Envelopes: 4, Size: 16 << 10}},
	BackUp:  {Upkeep, "", Event{}},
	Restore: {RelayFault, "for", Event{}},
}

var misbehaving = Event{Devices: 0.05, Rate: 0.5}

// Family is what the kind acts on.
func (k Kind) Family() Family { return kinds[k].family }

// Restarts reports whether the run itself stops the relay and starts it again for that kind.
func (k Kind) Restarts() bool { return k == KillRelay || k == RestartRelay }

// Copies reports whether that kind is a backup or a restore. Those go one at a time, and take as long as they take.
func (k Kind) Copies() bool { return k == BackUp || k == Restore }

// BreaksDatabase reports whether that kind is a fault of the relay's database.
func (k Kind) BreaksDatabase() bool {
	return k == PauseDatabase || k == RestartDatabase || k == FailWrites
}

// EndsConnections reports whether the relay is expected to drop every device for that kind, whoever restarts it.
func (k Kind) EndsConnections() bool { return k.Restarts() || k == Outage || k == Restore }

// settings returns the keys that the kind takes, and those of them that must be given.
func (k Kind) settings() (all, needed []string) {
	all = []string{"at", "do", "name"}
	for _, key := range strings.Fields(kinds[k].keys) {
		key, must := strings.CutSuffix(key, "!")
		all = append(all, key)
		if must {
			needed = append(needed, key)
		}
	}
	if slices.Contains(all, "devices") {
		all = append(all, "count", "channel")
	}
	return all, needed
}

// NewEvent returns an event of that kind with its default settings.
func NewEvent(k Kind) Event {
	e := kinds[k].defaults
	e.Do = k
	return e
}

// Direction is one or both ways along a link.
type Direction string

// The directions.
const (
	Up   Direction = "up"
	Down Direction = "down"
	Both Direction = "both"
)

// Kinds lists every kind of event.
func Kinds() []Kind { return slices.Sorted(maps.Keys(kinds)) }

// Takes reports whether the kind has that setting.
func (k Kind) Takes(key string) bool {
	all, _ := k.settings()
	return slices.Contains(all, key)
}
