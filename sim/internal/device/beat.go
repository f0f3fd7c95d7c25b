package device

import (
	"cmp"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

// Beat says how a beat differs from an ordinary one.
type Beat struct {
	Typing bool
	// Size pads the ciphertext. Past wire.MaxBeat the relay should refuse it.
	Size int
	// Into sends it to a group that is not the device's own, which the relay should refuse.
	Into *wire.ID
	// These three pass the relay, and rosters should reject them.
	Forged, Replayed, ExpiredCert bool
}

type beating struct {
	beats       uint64
	lastAt      uint64 // in the newest claim
	lastBody    []byte
	cert        []byte
	status      presence.Status
	strays      int32 // beats into other groups that have yet to be denied
	presenceOff bool
}

var typingChannel = "general"

// Beat sends a beat that was due at that time. It returns nil if the device cannot send one now.
func (d *Device) Beat(b Beat, due time.Duration) *check.Beat {
	if d.state != online || d.version < wire.PresenceVersion || d.home.Halted {
		return nil
	}
	body := d.lastBody
	if !b.Replayed || body == nil {
		body = d.claim(b)
	}
	d.beats++
	keys := d.home.Keys
	f := wire.Live{Group: keys.Groups[0], CT: keys.Seal(0, presence.Label{Member: d.index, Number: d.beats}, body, b.Size)}
	if b.Into != nil {
		f.Group = *b.Into
		d.strays++
	}
	record := d.Record.BeatSent(d.beats, f.CT, due, b.Into == nil && len(f.CT) <= wire.MaxBeat)
	d.send(f)
	return record
}

func (d *Device) claim(b Beat) []byte {
	const day = uint64(24 * time.Hour / time.Millisecond)
	keys, now := d.home.Keys, d.home.Clock.Millis()
	at := now + uint64(d.Skew.Milliseconds())
	if d.lastAt-at < 1000 {
		at = d.lastAt + 1 // several beats in one millisecond must still be told apart
	}
	if d.status == 0 || d.home.Rand.IntN(10) == 0 {
		d.status = presence.Active + presence.Status(d.home.Rand.IntN(3))
	}
	ttl := cmp.Or(d.TTL, d.home.TTL)
	c := presence.Claim{Kind: presence.Presence, Member: keys.Members[d.index].Public(), State: d.status, At: at, TTL: uint32(ttl / time.Second)}
	if b.Typing {
		c.Kind, c.State, c.Channel, c.TTL = presence.Typing, 0, &typingChannel, 6
	}
	switch {
	case b.ExpiredCert:
		c.Cert = new(keys.Delegate(d.index, now-2*day, now-day))
	case d.traits.Delegated:
		if d.cert == nil {
			d.cert = keys.Delegate(d.index, now-day, now+30*day)
		}
		c.Cert = &d.cert
	}
	body := keys.SignClaim(d.index, &c)
	if b.Forged {
		body[len(body)-40] ^= 1
	} else if !b.ExpiredCert {
		d.lastAt, d.lastBody = at, body
	}
	return body
}

func (d *Device) hear(f wire.Live) {
	sender, claim, authentic := d.Record.BeatReceived(f)
	switch now := d.home.Clock.Now; {
	case !authentic:
	case claim == nil:
		d.home.Tally.Count(results.BeatsRejected, 1)
	case !d.Roster.Hear(sender, claim, now):
		d.home.Tally.Count(results.BeatsStale, 1)
	case claim.TTL > 120 && !d.Roster.Status(sender, now+2*time.Minute).Present():
		d.home.Tally.Count(results.BeatsClamped, 1)
	}
}
