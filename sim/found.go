package sim

import (
	"context"
	"errors"
	"fmt"
	"io"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/run/record"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/founder"
)

// Found redeems the invite in a relay's log, and so founds its workspace with a new key, which it writes to t.KeyFile.
// That spends the relay's only invite for good. Run and Conform can then let devices in with the key, and need no database.
//
// confirm is called once all has been checked, and before anything is written or spent. It is told whether the key file
// is from a try that was cut off, which is then resumed. An error from it ends the founding.
func Found(ctx context.Context, t Target, log io.Reader, confirm func(resumes bool) error) error {
	if len(t.URLs) != 1 || t.KeyFile == "" {
		return usageError{errors.New("founding needs exactly one --target, and a --key to write")}
	}
	door, err := stack.DoorOf(t)
	if err != nil {
		return usageError{err}
	}
	invites, err := founder.ReadInvites(log)
	if err != nil {
		return usageError{fmt.Errorf("--invite: %w", err)}
	}
	founding, err := founder.Prepare(t.KeyFile, invites)
	if err != nil {
		return usageError{fmt.Errorf("--key: %w", err)}
	}
	dial, err := stack.FounderDial(ctx, door)
	if err != nil {
		return err
	}
	if err := confirm(founding.Resumes()); err != nil {
		return err
	}
	return founding.Run(ctx, dial)
}

// noteOneWorkspace says what is different about a run that the founder's key lets in.
func noteOneWorkspace(rec *record.Record) {
	if len(rec.Plan.Workspaces) > 1 {
		rec.Note("With --key the relay has one workspace, so the scenario's workspaces and probes were groups of it, " +
			"and all their writes queued on one database row.")
	}
	if rec.Plan.Has(scenarios.ForeignBeats) {
		rec.Note("Beats into another workspace were not exercised, since with --key the relay has one. " +
			"They went to a group that does not exist.")
	}
}
