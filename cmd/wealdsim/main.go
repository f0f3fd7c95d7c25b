// Command wealdsim puts a Weald relay under load and faults, and says whether it kept its promises.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"wealdsim/internal/heap"
	"wealdsim/internal/terminal"
	"wealdsim/internal/version"
	"wealdsim/results"
	"wealdsim/sim"
)

// The exit codes.
const (
	exitFailed       = 1
	exitUsage        = 2
	exitInconclusive = 3
	exitHubSettings  = 78 // the real relay's code for the same
)

// exit is an error with its exit code. With no cause, the command has said all there is to say.
type exit struct {
	code  int
	cause error
}

func (e exit) Error() string { return fmt.Sprint(e.cause) }

func usage(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitUsage, err}
}

// outcome turns a verdict, and any error that came with it, into the command's. A proven failure outranks the error.
func outcome(verdict results.Verdict, err error) error {
	switch {
	case verdict == results.Fail:
		return exit{exitFailed, err}
	case errors.Is(err, sim.ErrUsage):
		return usage(err)
	case verdict != results.Pass || err != nil:
		return exit{exitInconclusive, err}
	}
	return nil
}

func main() {
	heap.Manage()
	// A reader of our output that has gone, such as head, must not end a run and lose its result.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ending := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		ending = append(ending, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), ending...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	err := stdout.check(root().ExecuteContext(ctx))
	if err == nil {
		return
	}
	// Commands give their errors a code, so one without is cobra's, about the command line.
	e, coded := errors.AsType[exit](err)
	if !coded {
		e = exit{exitUsage, err}
	}
	if e.cause != nil {
		terminal.Lines(os.Stderr, strings.Split(strings.TrimSpace("wealdsim: "+e.cause.Error()), "\n")...)
	}
	os.Exit(e.code)
}

func root() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wealdsim",
		Short: "A load and chaos simulator for the Weald relay",
		Long: `wealdsim puts a Weald relay under load and faults, and says whether it kept its promises.

Exit codes: 0 pass; 1 a check or threshold failed, or a regression; 2 bad usage or scenario;
3 inconclusive, or the run could not be made.`,
		Example:       "  wealdsim run mixed\n  wealdsim run steady --devices 5000 --relay-bin ./wealdrelay",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	cmd.SetOut(stdout)
	groupFlags(cmd)
	cmd.AddCommand(
		announcing(runCommand()), announcing(conformCommand()), announcing(capacityCommand()), sizeCommand(), learnCommand(),
		announcing(compareCommand()), announcing(compareRelaysCommand()), announcing(exploreCommand()), workerCommand(),
		announcing(mergeCommand()), schemaCommand(), announcing(reportCommand()), scenariosCommand(),
		validateCommand(), hubCommand(), foundCommand(), cleanupCommand(),
	)
	return cmd
}
