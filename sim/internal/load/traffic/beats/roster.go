package beats

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// rosterKeepers is how many devices of a workspace keep a roster, since each has an entry for every colleague.
	rosterKeepers = 256
	// Reading every roster each second would cost more than the traffic, so only the first workspaces' are.
	surveyedDevices = 2000
	mappedDevices   = 100
)

// keepers returns the devices of this shard that keep a roster.
func (m *Module) keepers() []*device.Device {
	local := m.Local()
	return local[:min(len(local), (rosterKeepers*len(local)-1)/m.Layout.Size+1)]
}

func (m *Module) keepsRoster(index int) bool {
	keepers := m.keepers()
	return index <= keepers[len(keepers)-1].Index && len(m.Groups.Of(index)) > 0
}

// hear puts a beat that has arrived on its reader's roster.
func (m *Module) hear(a Arrived) {
	d := m.Devices[a.Reader]
	if !a.Awaited && (a.Again || a.Reader == a.Sender || d.Version() < wire.PresenceVersion) {
		return
	}
	d.Roster.SetAvailable(true) // presence may have been refused for a while, and is evidently back
	if a.Cursor {
		return
	}
	if !a.read {
		m.verify(a.Beat, a.CT)
	}
	now, stale := m.Now(), a.stale
	if a.claim != nil && d.Roster.Kept() {
		stale = !d.Roster.Hear(a.Sender, a.claim, now)
	}
	switch {
	case a.claim == nil:
		m.Tally.Count(results.BeatsRejected, 1)
	case stale:
		m.Tally.Count(results.BeatsStale, 1)
	case a.claim.TTL > presence.MaxTTL && !d.Roster.Status(a.Sender, now+presence.MaxTTL*time.Second).Present():
		m.Tally.Count(results.BeatsClamped, 1)
	}
}

func (m *Module) verify(b *Beat, ct []byte) {
	body, _ := m.Keys.Open(b.Group, ct)
	// An error is the sender's own doing: the seal shows that the relay changed nothing.
	b.claim, _ = m.Keys.ReadClaim(b.Sender, body, m.Clock.Millis())
	b.read = true
	if c := &m.clients[b.Sender]; b.claim != nil {
		b.stale, c.believedAt = b.claim.At <= c.believedAt, max(c.believedAt, b.claim.At)
	}
}

func (m *Module) readRosters(observe.Ending) {
	if m.Layout.Probe != nil {
		return
	}
	for _, d := range m.Local() {
		if d.Online() {
			observe.Emit(m.Stream, RosterRead{d.Index, d.Roster.Status((d.Index+1)%m.Layout.Size, m.Now())})
		}
	}
}

// Survey implements traffic.Module. It compares what each device's colleagues in its own shard show with the truth.
func (m *Module) Survey(s *results.Sample) (held int) {
	if m.Layout.First >= surveyedDevices || !m.Loading {
		return 0
	}
	now, keepers := m.Now(), m.keepers()
	// Rosters start empty, and every device has had its turn only after one interval.
	round := m.Plan.Scenario.Beats.Every.D() + time.Second/2
	filled := now > m.Tally.Start+round
	var pairs, shown, unheard, available, fresh int
	shownBy, shownByFresh := make([]int32, len(m.Devices)), make([]int32, len(m.Devices))
	for _, o := range keepers {
		if o.Roster.Available() {
			available++
			if o.Roster.Count(shownBy, now); now < o.Since()+round {
				fresh++
				o.Roster.Count(shownByFresh, now)
			}
		}
	}
	for _, d := range m.Local() {
		observers, showing, waiting := available, int(shownBy[d.Index]), fresh-int(shownByFresh[d.Index])
		if d.Index <= keepers[len(keepers)-1].Index && d.Roster.Available() {
			if observers--; now < d.Since()+round {
				waiting--
			}
		}
		if place := m.Layout.First + d.Index; observers > 0 && place < mappedDevices {
			s.Seen[place] = float64(showing) / float64(observers)
		}
		switch c := &m.clients[d.Index]; {
		case d.Online():
			c.lingers = showing > 0
			if filled && d.Roster.Available() {
				pairs, shown, unheard = pairs+observers, shown+showing, unheard+waiting
			}
		case c.lingers && showing == 0:
			c.lingers = false
			stayed := func(o *device.Device) bool { return o.Roster.Available() && o.Since() < d.Since() }
			if slices.ContainsFunc(keepers, stayed) {
				m.Tally.Time(results.Linger, now-d.Since())
			}
		}
	}
	if pairs > 0 {
		s.Gauges[results.RosterPairs] += float64(pairs)
		s.Gauges[results.RosterPairsShown] += float64(shown)
		s.Gauges[results.RosterPairsUnheard] += float64(unheard)
	}
	return 0
}
