package founder

import (
	"context"
	"errors"
	"slices"

	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file changes who is in a workspace while a run goes on.

// Publish signs in with the root key of a workspace that is the run's own, and publishes a set without the devices that are outside.
func Publish(ctx context.Context, dial Dial, keys *presence.Keyring, outside []int) error {
	s, err := signInAs(ctx, dial, &keys.Root, keys.Groups[:1])
	if err != nil {
		return err
	}
	defer s.Close()
	state, err := s.accessState(ctx)
	if err != nil {
		return err
	}
	return s.publish(ctx, keys.AccessSet(outside, state, s.now))
}

// Replace makes those the run's only devices in the access set. The devices of other runs stay as they are.
func (s *Stay) Replace(ctx context.Context, devices []wire.ID) error {
	return s.amend(ctx, func(l *ledger) error {
		i := slices.IndexFunc(l.page.Tenants, func(t tenant) bool { return t.ID == s.id })
		if i < 0 {
			return final{errPutOut}
		}
		l.page.Tenants[i].Entries = l.entries(devices)
		return l.write(ctx)
	})
}

func (l *ledger) entries(devices []wire.ID) (entries []wire.ID) {
	for _, key := range devices {
		entries = append(entries, wire.EntryHash(key, l.state.Salt))
	}
	return entries
}

// NotTheRelays reports whether a change failed because of what another run, or a person, has done to the workspace.
func NotTheRelays(err error) bool { return errors.Is(err, errPutOut) || errors.Is(err, errForeignSet) }
