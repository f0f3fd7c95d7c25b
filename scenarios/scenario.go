// Package scenarios loads and validates the YAML files that describe a run, and holds the built-in ones.
package scenarios

import (
	"slices"
	"time"

	"wealdsim/results"
)

// newestFormat is the version of the scenario file that this release writes.
const newestFormat = 1

// Scenario says who is there, what they do, what happens to them and what must hold.
type Scenario struct {
	Format       int                 `yaml:"format" doc:"Version of the file format."`
	Name         string              `yaml:"name" doc:"Shown in reports. The default is the file's name."`
	Description  string              `yaml:"description,omitempty" doc:"One or two sentences for reports."`
	Seed         uint64              `yaml:"seed" doc:"Fixes who writes, when beats fall and whom faults hit."`
	Duration     Duration            `yaml:"duration" doc:"Measured time, after all devices have connected."`
	Drain        Duration            `yaml:"drain" doc:"Longest wait, after the load stops, for what is still in flight."`
	Age          *Duration           `yaml:"age,omitempty" doc:"How long the relay has carried this load. It is filled with what that would have left."`
	Retention    Duration            `yaml:"retention,omitempty" doc:"How long envelopes are kept. The default is for ever."`
	Slow         Count               `yaml:"slow,omitempty" doc:"Divides every rate, so that a small machine can run the whole population."`
	Population   Population          `yaml:"population" doc:"The devices and their workspaces."`
	Beats        Beats               `yaml:"beats" doc:"Presence, sent by every device."`
	Writers      Writers             `yaml:"writers" doc:"The devices that also send envelopes."`
	Attestations *Attestations       `yaml:"attestations,omitempty" doc:"The envelope that every device writes on connecting, and then at intervals. There are none by default."`
	Files        *Files              `yaml:"files,omitempty" doc:"Attachments, which travel by HTTP. There are none by default."`
	Commits      *Commits            `yaml:"commits,omitempty" doc:"MLS handshake messages, which may never be lost. There are none by default."`
	Calls        *Calls              `yaml:"calls,omitempty" doc:"Voice calls. There are none by default."`
	Cursors      *Cursors            `yaml:"cursors,omitempty" doc:"Moving pointers, sent as beats are. There are none by default."`
	Relay        Relay               `yaml:"relay" doc:"Settings of a relay that wealdsim starts."`
	Machine      Machine             `yaml:"machine,omitempty" doc:"What the relay runs on. A size prices it, virtual time models it, and a stack that wealdsim starts is given it."`
	Service      Service             `yaml:"service,omitempty" doc:"How quickly the relay must serve devices that are under no fault."`
	Week         *Week               `yaml:"week,omitempty" doc:"What was learned of the last week of a relay that is in use. Only a size reads it."`
	Events       []Event             `yaml:"events,omitempty" doc:"The timeline."`
	CostsByKind  Switch              `yaml:"costs_by_kind,omitempty" doc:"Its events take the kinds of work in turn, so that a comparison can gate the cost of each."`
	Require      []results.CheckName `yaml:"require" doc:"Checks that must be exercised for the run to pass, beside those of the run's traffic."`
	AllowFail    results.Allowances  `yaml:"allow_fail,omitempty" doc:"Known faults that do not fail the run: a release, such as wealdrelay-0.1.27, or CHECK:CELL."`
	Thresholds   []Threshold         `yaml:"thresholds,omitempty" doc:"Limits on latency percentiles and counters."`

	// stated is the scenario as it was before Slowed divided its rates, or nil if it has not.
	stated *Scenario
}

// Population is the fleet.
type Population struct {
	Devices          Count        `yaml:"devices" doc:"How many devices. Probes come on top."`
	People           Count        `yaml:"people,omitempty" doc:"How many people, in place of devices. Loading turns it into devices."`
	WorkspaceSize    Count        `yaml:"workspace_size,omitempty" doc:"Devices in each workspace."`
	Workspaces       []Workspaces `yaml:"workspaces,omitempty" doc:"A mix of sizes, in place of workspace_size."`
	OneWorkspace     Switch       `yaml:"one_workspace,omitempty" doc:"All devices share one workspace, whatever the two settings above say."`
	DevicesPerPerson Count        `yaml:"devices_per_person,omitempty" doc:"Devices that each person has, all in the same channels. The default is 1."`
	Channels         []Channel    `yaml:"channels,omitempty" doc:"Groups beside the root, open or private. With no size of workspace given, they imply one_workspace."`
	Groups           Count        `yaml:"groups" doc:"Groups that hold every device of a workspace. The first is its root group."`
	Version1         Share        `yaml:"version_1,omitempty" doc:"Devices that speak protocol version 1, which has no presence."`
	Delegated        Share        `yaml:"delegated,omitempty" doc:"Devices whose beats carry a delegation certificate."`
	RTT              Duration     `yaml:"rtt,omitempty" doc:"The round trip from a device to the relay. It is added to every link but the probes', and counts against the service levels."`
	ConnectRate      Rate         `yaml:"connect_rate" doc:"How fast devices connect before the load starts."`
	History          Count        `yaml:"history,omitempty" doc:"Envelopes written to each group before the load starts, to stand for an aged database."`
	HistoryLimit     Count        `yaml:"history_limit,omitempty" doc:"Writes only the newest so many old envelopes of each group. A reconnecting device has the relay read 100,000 at most."`
}

// Workspaces is one size in a mix.
type Workspaces struct {
	Size  Count `yaml:"size" doc:"Devices in each such workspace."`
	Share Share `yaml:"share" doc:"Share of all devices that are in workspaces of this size."`
}

// Beats is how devices announce themselves.
type Beats struct {
	Every Duration `yaml:"every" doc:"Time between a device's beats."`
	TTL   Duration `yaml:"ttl" doc:"How long a beat asks to be believed."`
	In    Scope    `yaml:"in,omitempty" doc:"Where a device beats: in the root group, which is the default, or in all of its groups."`
}

// Writers is the durable traffic.
type Writers struct {
	Share Share `yaml:"share" doc:"Share of each workspace that writes."`
	Rate  Rate  `yaml:"rate" doc:"Envelopes from each writer."`
	Size  Size  `yaml:"size" doc:"Ciphertext bytes in each envelope."`
}

// Relay is how the relay is set up. A relay that is already running must have been set up so by its operator.
type Relay struct {
	Presence       Switch  `yaml:"presence" doc:"The value of WEALD_RELAY_LIVE."`
	Calls          *Switch `yaml:"calls,omitempty" doc:"The value of WEALD_RELAY_CALLS. The default is on."`
	MaxConnections Count   `yaml:"max_connections,omitempty" doc:"The value of WEALD_RELAY_MAX_CONNECTIONS."`

	HandshakeTimeout   Duration `yaml:"handshake_timeout,omitempty" doc:"The value of WEALD_RELAY_HANDSHAKE_TIMEOUT_MS: how long a connection has to authenticate."`
	IdleTimeout        Duration `yaml:"idle_timeout,omitempty" doc:"The value of WEALD_RELAY_IDLE_TIMEOUT_MS: how long a connection may be silent."`
	EnvelopesPerMinute Count    `yaml:"envelopes_per_minute,omitempty" doc:"The value of WEALD_RELAY_SEND_FRAMES_PER_MINUTE."`
	BytesPerMinute     Size     `yaml:"bytes_per_minute,omitempty" doc:"The value of WEALD_RELAY_SEND_BYTES_PER_MINUTE."`
	JanitorInterval    Duration `yaml:"janitor_interval,omitempty" doc:"The value of WEALD_RELAY_JANITOR_INTERVAL_MS: the time between the janitor's passes."`
	UnclaimedGrace     Duration `yaml:"unclaimed_grace,omitempty" doc:"The value of WEALD_RELAY_MEDIA_UNCLAIMED_GRACE_SECONDS: how long an upload may go unclaimed."`
	DemandsMLS         Switch   `yaml:"demands_mls,omitempty" doc:"WEALD_RELAY_MIN_ENC is mls, so that plaintext is refused."`
	ReadOnly           Switch   `yaml:"read_only,omitempty" doc:"WEALD_RELAY_WRITE_MODE is read_only. Nobody may write, and the only event is probe-refusals."`
}

// CallsOff reports whether the relay is declared to carry no calls.
func (r Relay) CallsOff() bool { return r.Calls != nil && !bool(*r.Calls) }

func defaults() Scenario {
	return Scenario{
		Format:     newestFormat,
		Seed:       1,
		Duration:   Duration(time.Minute),
		Drain:      Duration(30 * time.Second),
		Population: Population{Devices: 100, Groups: 1, ConnectRate: 500},
		Beats:      Beats{Every: Duration(20 * time.Second), TTL: Duration(time.Minute)},
		Writers:    Writers{Share: 0.2, Rate: 0.2, Size: 512},
		Relay:      Relay{Presence: true},
	}
}

// Requires reports whether the scenario needs that check to be exercised.
func (s Scenario) Requires(name results.CheckName) bool { return slices.Contains(s.Require, name) }

// fill completes what depends on other settings.
func (s *Scenario) fill() {
	s.fillChannels()
	if s.Population.WorkspaceSize == 0 && len(s.Population.Workspaces) == 0 && !s.Population.OneWorkspace {
		s.Population.WorkspaceSize = 25
	}
	if s.Require == nil {
		if s.Writes() {
			s.Require = append(s.Require, results.NoSilentLoss)
		}
		if s.Relay.Presence {
			s.Require = append(s.Require, results.PresenceIsAuthentic, results.BeatsReachReaders)
		}
		if s.Commits != nil && (s.Commits.Rate > 0 || s.Commits.History > 0) {
			s.Require = append(s.Require, results.HandshakesInOrder)
		}
		if s.CallsAtOnce() > 0 {
			s.Require = append(s.Require, results.MediaStaysInCall)
		}
	}
}

// WithDuration returns the scenario stretched or squeezed to d, its events with it.
func (s Scenario) WithDuration(d time.Duration) Scenario {
	scale := func(t Duration) Duration {
		return Duration(time.Duration(float64(t) * float64(d) / float64(s.Duration)).Truncate(time.Millisecond))
	}
	s.Events = slices.Clone(s.Events)
	for i := range s.Events {
		e := &s.Events[i]
		e.At, e.For = scale(e.At), scale(e.For)
	}
	s.Duration = Duration(d)
	return s
}
