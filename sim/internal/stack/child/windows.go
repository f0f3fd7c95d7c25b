//go:build !unix

package child

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// terminate is a kill, since there is no SIGTERM here.
var terminate = os.Kill

func shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "cmd", "/C", line)
}

func bind(*exec.Cmd, os.Signal) {}

// Pause cannot freeze a process here.
func (p *Process) Pause(pause bool) error {
	if pause {
		return errors.New("a process cannot be paused on this system")
	}
	return nil
}

// Unprivileged changes nothing here.
func Unprivileged(string) (func(*exec.Cmd), error) { return func(*exec.Cmd) {}, nil }

// Descriptors has no limit to report here.
func Descriptors() int { return 1 << 30 }
