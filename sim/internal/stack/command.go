package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/stack/child"
)

// eventVariable tells a user's command which kind of event it is run for.
const eventVariable = "WEALDSIM_EVENT"

// HasCommand reports whether the user has given a command that acts on a running relay.
func (s Spec) HasCommand() bool { return s.RestartCommand+s.BackupCommand+s.RestoreCommand != "" }

// RunRestartCommand runs the user's command for one event, and kills it if it takes longer than limit.
func (s Spec) RunRestartCommand(ctx context.Context, kind scenarios.Kind, limit time.Duration) error {
	return runCommand(ctx, "--restart-command", s.RestartCommand, kind, limit)
}

// runCommand runs the command line that the user gave with that flag.
// The command and its output may hold secrets, so the error has neither. The end of a failed one's output goes to standard error.
func runCommand(ctx context.Context, flag, line string, kind scenarios.Kind, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	said, err := child.RunShell(limited, line, eventVariable+"="+string(kind))
	if err != nil && said != "" {
		fmt.Fprintf(os.Stderr, "%s last said: %s\n", flag, said)
	}
	left := "the relay stopped"
	if kind == scenarios.BackUp {
		left = "a part of a backup"
	}
	const killedInShell = 128 + 9
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s was interrupted, and may have left %s", flag, left)
	case limited.Err() != nil:
		return fmt.Errorf("%s had not ended after %g s and was killed, which may have left %s", flag, limit.Seconds(), left)
	case exited && (exit.ExitCode() == killedInShell || child.Killed(exit.ProcessState)):
		return fmt.Errorf("%s %w", flag, ErrKilled)
	}
	return fmt.Errorf("%s failed: %w", flag, err)
}
