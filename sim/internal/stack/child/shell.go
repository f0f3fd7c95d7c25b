package child

import (
	"context"
	"io"
	"math"
	"os"
)

// RunShell runs a user's command line with our environment and those further variables, and returns the last lines of its output.
// If ctx ends first, the command is killed with all that it has started. Otherwise what it leaves in the background lives on.
func RunShell(ctx context.Context, line string, variables ...string) (said string, err error) {
	// A server that the command leaves running inherits its output, and would be killed by writing to a pipe that we had closed.
	output, err := os.CreateTemp("", "wealdsim-")
	if err != nil {
		return "", err
	}
	_ = os.Remove(output.Name()) // The open file lives on, and no kill can leave it behind.
	defer output.Close()
	cmd := shell(ctx, line)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), variables...), output, output
	err = cmd.Run()
	var last log
	_, _ = io.Copy(&last, io.NewSectionReader(output, 0, math.MaxInt64)) // The command's outcome matters more than its output.
	return last.lastLines(), err
}
