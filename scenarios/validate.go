package scenarios

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf8"
)

// The limits of a scenario. docs/reference/scenarios.md states them for users.
const (
	maxDevices          = 2_000_000
	maxWorkspaceSize    = 4094 // an access set has 4,096 entries, two of which are not devices
	maxDevicesPerPerson = 16
	maxGroups           = 256
	maxHistory          = 100_000
	maxSnapshots        = 256
	maxEvents           = 200
	maxDuration         = Duration(7 * 24 * time.Hour)
	maxRate             = Rate(1000)
	minRate             = Rate(1.0 / (7 * 24 * 3600))
	minEnvelope         = Size(140) // a sealed, signed link of an author's chain
	maxEnvelope         = Size(1 << 20)
	maxBeat             = Size(4096)
	maxFlood            = Size(1 << 30)
	second              = Duration(time.Second)
)

// Validate says what is wrong with a scenario, if anything. Load and Parse have done so already.
func (s Scenario) Validate() error {
	var errs []error
	for _, p := range s.Stated().problems().original(func(string) bool { return false }) {
		errs = append(errs, fmt.Errorf("%s: %w", p.path, p.err))
	}
	return joinErrors(errs)
}

func within[T cmp.Ordered](v, least, most T) error {
	if v >= least && v <= most {
		return nil
	}
	return fmt.Errorf("%v is outside the limits of %v to %v", v, least, most)
}

// optional is within for a setting whose zero means none.
func optional[T cmp.Ordered](v, least, most T) error {
	var zero T
	if v == zero {
		return nil
	}
	return within(v, least, most)
}

func (s Scenario) problems() problems {
	var p problems
	p.note("format", within(s.Format, 1, newestFormat))
	p.when(s.Name == "" || utf8.RuneCountInString(s.Name) > 80, "name", "must be 1 to 80 characters")
	p.when(utf8.RuneCountInString(s.Description) > 1000, "description", "must be 1,000 characters at most")
	p.note("duration", within(s.Duration, second, maxDuration))
	p.note("drain", within(s.Drain, second, 3600*second))
	s.Population.validate(&p)
	p.note("beats.every", within(s.Beats.Every, second/100, 3600*second))
	p.note("beats.ttl", within(s.Beats.TTL, second, 3600*second))
	p.note("writers.share", within(s.Writers.Share, 0, 1))
	p.note("writers.rate", optional(s.Writers.Rate, minRate, maxRate))
	p.note("writers.size", within(s.Writers.Size, minEnvelope, maxEnvelope))
	s.validateTraffic(&p)
	p.note("slow", optional(s.Slow, 1, MostSlow))
	s.validateAge(&p)
	s.validateAttestations(&p)
	s.validateWeek(&p)
	s.validateFiles(&p)
	s.validateService(&p)
	s.validateMachine(&p)
	p.note("relay.max_connections", within(s.Relay.MaxConnections, 0, maxDevices))
	writes := s.Writers.Share > 0 || s.Commits != nil || s.Attestations != nil || s.HasFiles() ||
		slices.ContainsFunc(s.Events, func(e Event) bool { return e.Do != ProbeRefusals })
	p.when(bool(s.Relay.ReadOnly) && writes, "relay.read_only", "needs `writers: {share: 0%}`, no other traffic that is stored, and no event but probe-refusals")
	p.note("relay.handshake_timeout", optional(s.Relay.HandshakeTimeout, second, 3600*second))
	p.note("relay.idle_timeout", optional(s.Relay.IdleTimeout, second, 3600*second))
	p.note("relay.envelopes_per_minute", within(s.Relay.EnvelopesPerMinute, 0, 100_000_000))
	p.note("relay.bytes_per_minute", within(s.Relay.BytesPerMinute, 0, 1<<40))
	p.note("events", within(len(s.Events), 0, maxEvents))
	for i, e := range s.Events {
		e.validate(&p, fmt.Sprintf("events.%d.", i), s)
	}
	s.validateNames(&p)
	for i, t := range s.Thresholds {
		p.note(fmt.Sprintf("thresholds.%d", i), t.validate())
	}
	for _, name := range s.Require {
		_, err := ParseCheck(string(name))
		p.note("require", err)
	}
	for _, name := range s.AllowFail {
		_, err := ParseAllowance(string(name))
		p.note("allow_fail", err)
	}
	p.when(len(s.Require) == 0, "require", "name at least one check, or a run that tested nothing would pass")
	return p
}

func (pop Population) validate(p *problems) {
	pop.validatePeople(p)
	p.note("population.devices", within(pop.Devices, 2, maxDevices))
	p.note("population.groups", ceiling(pop.Groups, 1, maxGroups, "groups on a connection"))
	p.note("population.connect_rate", within(pop.ConnectRate, 1, 1_000_000))
	p.note("population.history", within(pop.History, 0, maxHistory))
	defer pop.validateChannels(p)
	if pop.OneWorkspace {
		if err := ceiling(pop.Devices, 2, maxWorkspaceSize, "devices in a workspace"); err != nil {
			p.note("population.devices", fmt.Errorf("%w; to test several workspaces, give population.workspace_size and not one_workspace", err))
		}
		return
	}
	if len(pop.Workspaces) == 0 {
		p.note("population.workspace_size", ceiling(pop.WorkspaceSize, 2, maxWorkspaceSize, "devices in a workspace"))
		return
	}
	p.when(pop.WorkspaceSize != 0, "population.workspace_size", "give either workspace_size or workspaces, not both")
	var sum Share
	for i, w := range pop.Workspaces {
		p.note(fmt.Sprintf("population.workspaces.%d.size", i), ceiling(w.Size, 2, maxWorkspaceSize, "devices in a workspace"))
		sum += w.Share
	}
	p.when(math.Abs(float64(sum)-1) > 1e-6, "population.workspaces", fmt.Sprintf("the shares add up to %s, not 100%%", sum))
}

func (e Event) validate(p *problems, at string, s Scenario) {
	_, err := choose("event", string(e.Do), names(Kinds()...))
	p.note(at+"do", err)
	e.validateAim(p, at, s.Population)
	all, needed := e.Do.settings()
	p.note(at+"at", within(e.At, 0, s.Duration))
	p.note(at+"for", within(e.For, 0, maxDuration))
	p.when(e.End() > s.Duration.D() && e.At <= s.Duration, at+"for", fmt.Sprintf("the event ends at %s, after the duration of %s", e.End(), s.Duration))
	for _, setting := range []struct {
		key  string
		zero bool
	}{{"for", e.For == 0}, {"delay", e.Delay == 0}} {
		p.when(setting.zero && slices.Contains(needed, setting.key), at+setting.key, "must be more than zero")
	}
	if slices.Contains(all, "devices") {
		p.when(e.Devices <= 0 && e.Count == 0, at+"devices", "must be more than 0%, unless a count of 1 or more is given")
		p.when(e.Devices > 0 && e.Count != 0, at+"count", "give either count or devices, not both")
		p.note(at+"count", optional(e.Count, 1, s.Population.Devices))
	}
	if slices.Contains(all, "rate") && e.Do != FileBurst {
		p.note(at+"rate", within(e.Rate, minRate, maxRate))
	}
	p.note(at+"ramp_to", optional(e.RampTo, minRate, maxRate))
	p.note(at+"delay", within(e.Delay, 0, 5*second))
	p.note(at+"jitter", within(e.Jitter, 0, 5*second))
	p.note(at+"skew", within(e.Skew, -maxDuration, maxDuration))
	p.note(at+"bandwidth", optional(e.Bandwidth, 128, 1<<30))
	switch e.Do {
	case BeatBurst:
		p.note(at+"size", optional(e.Size, 256, maxBeat))
	case EnvelopeBurst:
		p.note(at+"size", optional(e.Size, minEnvelope, maxEnvelope))
		p.when(s.Writers.Share == 0, at+"do", "an envelope burst comes from writers, and writers.share is 0%")
	case CommitBurst:
		p.note(at+"size", optional(e.Size, minCommit, maxCommit))
	case FileBurst:
		e.validateFileBurst(p, at)
	case Throttle:
		p.when(e.Bandwidth == 0, at+"bandwidth", "must be more than zero; `do: stall` lets nothing through")
	case SkewClock:
		p.when(e.Skew == 0, at+"skew", "must not be zero")
	case RampUp:
		p.when(e.At != 0, at+"at", "a ramp-up starts at 0s")
	case Join, Leave:
		p.note(at+"count", ceiling(e.Count, 1, maxWorkspaceSize, "devices in a workspace"))
	case Compact:
		p.note(at+"envelopes", within(e.Envelopes, 1, maxSnapshots))
		p.note(at+"size", within(e.Size, minEnvelope, maxEnvelope))
		p.when(slices.ContainsFunc(s.Events, func(r Event) bool { return r.Do == Restore && r.End() >= e.At.D() }), at+"at",
			"a compact must come after every restore, which could otherwise undo a part of it")
	case Restore:
		p.when(!slices.ContainsFunc(s.Events, func(b Event) bool { return b.Do == BackUp && b.At < e.At }), at+"do", "a restore needs an earlier back-up event")
		p.when(slices.ContainsFunc(s.Events, func(o Event) bool { return o.Do.Family() == Probe }), at+"do", "a restore would undo what a probe has written; test them in two runs")
	case Churn:
		p.note(at+"away", within(e.Away, second/10, maxDuration))
	}
	e.validateProbe(p, at, s)
}
