package sim

import (
	"context"
	"errors"
	"fmt"

	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/founder"
)

// StaysWithKey is a clause that says what cannot be taken off a relay that was founded by key.
const StaysWithKey = stack.StaysWithKey

// Swept is what CleanupByKey did, and what it found.
type Swept = founder.Swept

// CleanupByKey takes the devices of killed runs out of the access set of the relay that t.KeyFile founded.
func CleanupByKey(ctx context.Context, t Target) (Swept, error) {
	if len(t.URLs) != 1 || t.KeyFile == "" {
		return Swept{}, usageError{errors.New("a relay that was founded by key is cleaned up with its --key and exactly one --target")}
	}
	door, err := stack.DoorOf(t)
	if err != nil {
		return Swept{}, usageError{err}
	}
	key, err := founder.ReadKey(t.KeyFile)
	if err != nil {
		return Swept{}, usageError{fmt.Errorf("--key: %w", err)}
	}
	dial, err := stack.FounderDial(ctx, door)
	if err != nil {
		return Swept{}, err
	}
	return founder.Sweep(ctx, key, dial)
}
