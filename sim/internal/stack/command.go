package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/stack/child"
)

// eventVariable tells the restart command which kind of event it is run for.
const eventVariable = "WEALDSIM_EVENT"

// RunRestartCommand runs the user's command for one event, and kills it if it takes longer than limit.
// The command and its output may hold secrets, so the error has neither. The end of a failed one's output goes to standard error.
func (s Spec) RunRestartCommand(ctx context.Context, kind scenarios.Kind, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	said, err := child.RunShell(limited, s.RestartCommand, eventVariable+"="+string(kind))
	if err != nil && said != "" {
		fmt.Fprintf(os.Stderr, "--restart-command last said: %s\n", said)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errors.New("--restart-command was interrupted, and may have left the relay stopped")
	case limited.Err() != nil:
		return fmt.Errorf("--restart-command had not ended after %g s and was killed, which may have left the relay stopped", limit.Seconds())
	}
	return fmt.Errorf("--restart-command failed: %w", err)
}
