package stack

import (
	"context"

	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
)

// admission is a way into a relay: how a run's keys and groups come to exist there, and how they go. It is not the hub's relay.Admission.
//
// It speaks only of the plan's workspaces. How they map onto the relay's own is up to each
// implementation, which may give each a workspace of its own or put them all into one.
type admission interface {
	// admit lets in all of the guests or none. It is called once, when the relay serves.
	admit(ctx context.Context, g guests) error
	// rows returns nil if this way in cannot see what the relay has stored.
	rows() RowDigest
	// remove takes away what admit made. It is called once the devices' sockets are closed, even if admit failed.
	remove() error
}

// RowDigest returns a digest that changes whenever something is stored for that workspace of the plan, or "" if it cannot be read.
type RowDigest func(ctx context.Context, workspace int) string

// guests are the workspaces that a run brings to a relay.
type guests struct {
	plan       *plan.Plan
	workspaces []plan.Workspace
	secret     presence.Secret
	progress   *Progress
}

// keys are those of a workspace's devices and groups.
func (g guests) keys(w plan.Workspace) *presence.Keyring {
	return g.secret.Keyring(presence.Ed25519{}, w.Index, w.Size, w.Groups)
}

// Placement says where on the relay the plan's groups are.
func (t *Target) Placement() plan.Placement {
	if holder, byKey := t.wayIn.(*keyHolder); byKey {
		return holder.placed
	}
	return plan.Placement{}
}

// chooseAdmission picks the way into a relay that serves. databaseURL is empty if the run knows of no database.
func (t *Target) chooseAdmission(ctx context.Context, databaseURL string) (admission, error) {
	if t.spec.KeyFile != "" {
		return t.openKey(ctx)
	}
	if databaseURL == "" {
		return openHub{}, nil
	}
	db, err := openDatabase(ctx, databaseURL)
	if err != nil {
		return nil, err
	}
	db.throwaway = t.postgres != nil
	return db, nil
}

// openHub is the way into a relay that lets in any key, as the embedded hub does. There is nothing to make or to remove.
type openHub struct{}

func (openHub) admit(context.Context, guests) error { return nil }
func (openHub) rows() RowDigest                     { return nil }

func (openHub) remove() error { return nil }
