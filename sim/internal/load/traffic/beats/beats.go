// Package beats is presence: each device's signed claim that it is there, which a relay may shed and must never store.
package beats

import (
	"cmp"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model, Sealed: sealed}

// Module is the beats of one workspace.
type Module struct {
	*debts
	clients  []client
	received *observe.Topic[Received]
}

// client is one device's own state.
type client struct {
	Quirks
	sent      uint64
	lastAt    uint64 // in its newest claim
	lastBody  []byte
	cert      []byte
	recent    traffic.Spending
	strays    int32 // beats into other groups that have yet to be denied
	status    presence.Status
	delegated bool
	// believedAt is the time in the newest of its claims that any colleague has verified.
	believedAt uint64
	// lingers is set from when it disconnects until no roster shows it.
	lingers bool
}

// Quirks are what a fault changes in a device's claims.
type Quirks struct {
	// Skew is how wrong its clock is, and TTL, if set, what its beats ask for.
	Skew, TTL time.Duration
}

// Style says how a beat differs from an ordinary one.
type Style struct {
	Group          int
	Typing, Cursor bool
	// Size pads the ciphertext. Past wire.MaxBeat the relay should refuse it.
	Size int
	// Into sends it to a group that is not the device's own, which the relay should refuse.
	Into *wire.ID
	// Reckless marks a beat that is sent with no regard to the budget, which the relay may therefore refuse.
	Reckless bool
	// These three pass the relay, and rosters should reject them.
	Forged, Replayed, ExpiredCert bool
}

func newModule(w *traffic.Workspace) traffic.Module {
	m := &Module{debts: newDebts(w), clients: make([]client, w.Layout.Size), received: observe.TopicOf[Received](w.Stream)}
	if w.Layout.Probe == nil {
		delegated := w.Plan.Choose(plan.DelegatedStream, w.Plan.Scenario.Population.Delegated)
		for i := range m.clients {
			_, m.clients[i].delegated = delegated.Place(w.Layout.First + i)
		}
	}
	observe.On(w.Stream, m.hear)
	observe.On(w.Stream, m.readRosters)
	return m
}

// Of returns a workspace's beats.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

// Quirks are those of one device, for a fault to change.
func (m *Module) Quirks(d *device.Device) *Quirks { return &m.clients[d.Index].Quirks }

// Schedule implements traffic.Module.
func (m *Module) Schedule(start, end time.Duration) {
	shift, rate := m.Plan.Shift(), 1/m.Plan.Scenario.Beats.Every.D().Seconds()
	for _, d := range m.Local() {
		load := clock.Load{Start: start, End: end, Rate: rate, Offset: traffic.Spread(m.Layout.First+d.Index, shift)}
		m.Clock.Pace(load, func(due time.Duration) bool {
			m.announce(d, due)
			return !m.Halted
		})
	}
}

// announce sends a device's ordinary beat, in the root group or in all of its groups.
func (m *Module) announce(d *device.Device, due time.Duration) {
	groups := m.Groups.Of(d.Index)
	if m.Plan.Scenario.Beats.In != scenarios.InAll {
		groups = groups[:1]
	}
	for _, g := range groups {
		m.Send(d, Style{Group: int(g)}, due)
	}
}

// Send sends a beat that was due at that time. It returns nil if the device cannot send one now.
func (m *Module) Send(d *device.Device, s Style, due time.Duration) *Beat {
	if !d.Online() || d.Version() < wire.PresenceVersion || m.Halted || m.Withholds(d.Index) {
		return nil
	}
	c := &m.clients[d.Index]
	body := c.lastBody
	if !s.Replayed || body == nil {
		body = m.claim(d, s)
	}
	c.sent++
	c.recent.Add(m.Now(), 1)
	f := wire.Live{Group: m.Keys.Groups[s.Group], CT: m.Keys.Seal(s.Group, presence.Label{Member: d.Index, Number: c.sent}, body, s.Size)}
	if s.Into != nil {
		f.Group = *s.Into
		c.strays++
	}
	b := &Beat{Entry: ledger.Entry{Sender: d.Index, Group: s.Group, CT: f.CT, Due: due}, Stray: s.Into != nil, Reckless: s.Reckless, Cursor: s.Cursor}
	observe.Emit(m.Stream, Sent{b})
	d.Send(f.Encode())
	return b
}

var typingChannel = "general"

// claim returns the signed body of a device's next beat.
func (m *Module) claim(d *device.Device, s Style) []byte {
	const day = uint64(24 * time.Hour / time.Millisecond)
	member := d.Index
	c, keys, now := &m.clients[member], m.Keys, m.Clock.Millis()
	at := now + uint64(c.Skew.Milliseconds())
	if c.lastAt-at < 1000 {
		at = c.lastAt + 1 // several beats in one millisecond must still be told apart
	}
	if c.status == 0 || d.Rand.IntN(10) == 0 {
		c.status = presence.Active + presence.Status(d.Rand.IntN(3))
	}
	ttl := cmp.Or(c.TTL, m.Plan.Scenario.Beats.TTL.D())
	claim := presence.Claim{Kind: presence.Presence, Member: keys.Members[member].Public(), State: c.status, At: at, TTL: uint32(ttl / time.Second)}
	if s.Typing {
		claim.Kind, claim.State, claim.Channel, claim.TTL = presence.Typing, 0, &typingChannel, 6
	}
	if s.Cursor {
		claim.Kind, claim.State, claim.TTL = presence.Cursor, 0, 1
	}
	switch {
	case s.ExpiredCert:
		claim.Cert = new(keys.Delegate(member, now-2*day, now-day))
	case c.delegated:
		if c.cert == nil {
			c.cert = keys.Delegate(member, now-day, now+30*day)
		}
		claim.Cert = &c.cert
	}
	body := keys.SignClaim(member, &claim)
	if s.Forged {
		body[len(body)-40] ^= 1
	} else if !s.ExpiredCert && !s.Cursor {
		c.lastAt, c.lastBody = at, body
	}
	return body
}

// Up implements device.Traffic. A device that comes back during the load beats at once, rather than at its next turn.
func (m *Module) Up(d *device.Device) {
	if !d.Roster.Kept() && m.keepsRoster(d.Index) {
		d.Roster = presence.NewRoster(m.Layout.Size)
		if m.Layout.Probe == nil {
			m.Tally.Count(results.RostersKept, 1)
		}
	}
	d.Roster.SetAvailable(d.Version() >= wire.PresenceVersion)
	if m.Loading {
		m.announce(d, m.Now())
	}
}

// Down implements device.Traffic.
func (m *Module) Down(d *device.Device) {
	d.Roster.SetAvailable(false)
	m.clients[d.Index].strays, m.clients[d.Index].recent = 0, traffic.Spending{}
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	f, ok := wire.ViewLive(frame)
	if ok {
		m.received.Emit(Received{d.Index, f})
	}
	return ok
}

// Idle implements traffic.Module. An accepted beat has no answer to wait for.
func (*Module) Idle(*device.Device) bool { return true }

// Prompt implements traffic.Module. Nothing brings back a beat.
func (*Module) Prompt() {}

// Audit implements traffic.Module. A beat is not stored.
func (*Module) Audit(time.Duration) bool { return true }
