package files

import (
	"slices"
	"time"

	"wealdsim/sim/internal/protocol/wire"
)

// This file is the hub's janitor. A hub has no timers, so a pass that has fallen due is made ahead of the next request about a file.

const unclaimedName = "unclaimed"

// reservation is an upload that no manifest has claimed. At is in ms since 1970.
type reservation struct {
	_           struct{} `cbor:",toarray"`
	Group, Hash wire.ID
	At          int64
}

// unreserve drops the reservations that match.
func (r *hubRule) unreserve(matches func(reservation) bool, add ...reservation) error {
	all := slices.DeleteFunc(kept[[]reservation](r.store, unclaimedName), matches)
	return r.store.Keep(unclaimedName, wire.Marshal(append(all, add...)))
}

func (r *hubRule) reserve(q wire.PutFile, now time.Time) error {
	same := func(u reservation) bool { return u.Group == q.Group && u.Hash == q.Hash }
	return r.unreserve(same, reservation{Group: q.Group, Hash: q.Hash, At: now.UnixMilli()})
}

func (r *hubRule) claim(m wire.Manifest) error {
	return r.unreserve(func(u reservation) bool { return u.Group == m.Group && slices.Contains(m.Files, u.Hash) })
}

// sweep deletes the uploads that were past their grace at the time of the newest pass.
func (r *hubRule) sweep(now time.Time) {
	pass := now.Truncate(r.interval)
	if !pass.After(r.swept) {
		return
	}
	r.swept = pass
	// What cannot be deleted or written down now is left to the next pass.
	_ = r.unreserve(func(u reservation) bool {
		return pass.Sub(time.UnixMilli(u.At)) > r.grace && r.store.Remove(nameOf(u.Group, u.Hash)) == nil
	})
}
