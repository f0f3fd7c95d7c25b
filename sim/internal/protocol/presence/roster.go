package presence

import "time"

// Status is how a roster shows a colleague. Active, Idle and Away are also what a claim states.
type Status uint8

// The statuses. Unavailable means that this device cannot know, which is not the same as Offline.
const (
	Offline Status = iota
	Active
	Idle
	Away
	Unavailable
)

// Present reports whether the colleague is shown as being there.
func (s Status) Present() bool { return s >= Active && s <= Away }

// MaxTTL is the longest that a claim is believed, in seconds.
const MaxTTL = 120

// Roster is one device's view of its workspace, by member index. The zero value has no entries, and knows only whether it is available.
type Roster struct {
	entries   []entry
	available bool
}

// entry is what a roster knows of one member. There is one for every pair of devices, so the reader's times are kept small, as ms of the run.
type entry struct {
	at                uint64
	expires, lastSeen uint32
	state             Status
}

func millis(t time.Duration) uint32 { return uint32(t.Milliseconds()) }

// NewRoster returns a roster that is unavailable.
func NewRoster(members int) Roster { return Roster{entries: make([]entry, members)} }

// Kept reports whether the roster has entries. Only then may it Hear.
func (r *Roster) Kept() bool { return r.entries != nil }

// SetAvailable says whether beats can reach this device. Once they cannot, the roster stops believing the claims that it holds.
func (r *Roster) SetAvailable(available bool) {
	if r.available && !available {
		for i := range r.entries {
			r.entries[i].expires = 0
		}
	}
	r.available = available
}

// Available reports whether beats can reach this device.
func (r *Roster) Available() bool { return r.available }

// Hear takes in a verified claim, and reports whether it was believed.
func (r *Roster) Hear(member int, c *Claim, now time.Duration) bool {
	e := &r.entries[member]
	switch {
	case c.At <= e.at: // an equal time is the same beat again, and must not prolong it
		return false
	case c.Kind == Presence && c.State.Present():
		e.state, e.expires = c.State, millis(now)+1000*min(c.TTL, MaxTTL)
	case c.Kind != Typing: // a typing claim is believed, and does not make its member present
		return false
	}
	e.at = c.At
	return true
}

// Saw notes that an envelope from a member has arrived.
func (r *Roster) Saw(member int, now time.Duration) {
	if r.Kept() {
		r.entries[member].lastSeen = millis(now)
	}
}

// LastSeen is when a member's newest envelope arrived, or 0. Beats play no part in it.
func (r *Roster) LastSeen(member int) time.Duration {
	return time.Duration(r.entries[member].lastSeen) * time.Millisecond
}

// Status is how a member is shown.
func (r *Roster) Status(member int, now time.Duration) Status {
	switch {
	case !r.available:
		return Unavailable
	case r.Kept() && millis(now) < r.entries[member].expires:
		return r.entries[member].state
	}
	return Offline
}

// Count adds one to shown for each member that is shown as present.
func (r *Roster) Count(shown []int32, now time.Duration) {
	at := millis(now)
	for i := range r.entries {
		if at < r.entries[i].expires {
			shown[i]++
		}
	}
}
