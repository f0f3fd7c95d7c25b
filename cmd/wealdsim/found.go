package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim"
)

const spendWarning = "Founding spends the relay's only invite for good. Nobody else can found its workspace afterwards, " +
	"and only an empty database undoes that."

var errDeclined = errors.New("nothing was written or spent")

func foundCommand() *cobra.Command {
	var target targetFlags
	var invite string
	var yes bool
	cmd := &cobra.Command{
		Use:   "found --target URL --invite LOG --key FILE",
		Short: "Found a new relay's workspace, so that runs need no database",
		Long: `Redeem the invite that a relay prints at its first start, and write the founder's key to a file.
With that key, run, conform and capacity let their devices in through the relay's own address, and need no database.

This spends the relay's only invite for good, so do it on a relay that is for testing alone.
The key is written first, and never over another file. If the command is cut off, run it again to resume.`,
		Example: "  wealdsim found --target wss://staging.example.com/relay --invite relay.log --key staging.key\n" +
			"  wealdsim run company --devices 200 --set files=no --target wss://staging.example.com/relay --key staging.key",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !yes && (invite == "-" || !term.IsTerminal(int(os.Stdin.Fd()))) {
				return usage(fmt.Errorf("there is no terminal to ask on, or it carries the log, so pass --yes to go ahead.\n%s", spendWarning))
			}
			log := os.Stdin
			if invite != "-" {
				file, err := os.Open(invite)
				if err != nil {
					// The path is not repeated, in case it is the invite itself.
					return usage(fmt.Errorf("--invite must name a file that holds the relay's log, or be -: %w", errors.Unwrap(err)))
				}
				defer file.Close()
				log = file
			}
			confirm := func(resumes bool) error { return confirmFounding(cmd.Context(), resumes, yes) }
			err := sim.Found(cmd.Context(), target.Target, log, confirm)
			if errors.Is(err, errDeclined) {
				return usage(err)
			} else if err != nil {
				return outcome(results.Inconclusive, err)
			}
			key := words.ShellWord(target.KeyFile)
			fmt.Printf("The workspace is founded. Keep %s secret, and do not lose it: it is the only way in.\n", key)
			fmt.Printf("Pass --key %s, with the same --target, to run, conform or capacity.\n", key)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&target.URLs, "target", nil, "the running relay, as a `URL` such as wss://host/relay")
	flags.StringVar(&invite, "invite", "", "the file with the relay's `LOG` from its first start, or - for standard input")
	flags.StringVar(&target.KeyFile, "key", "", "write the founder's key to this `FILE`")
	flags.BoolVar(&yes, "yes", false, "spend the invite without asking")
	for _, name := range []string{"target", "invite", "key"} {
		_ = cmd.MarkFlagRequired(name)
	}
	target.addDoor(cmd)
	return cmd
}

func confirmFounding(ctx context.Context, resumes, yes bool) error {
	if resumes {
		fmt.Fprintln(os.Stderr, "The key file is from a founding that was not finished, which will be resumed.")
	}
	fmt.Fprintln(os.Stderr, spendWarning)
	if yes {
		return nil
	}
	fmt.Fprint(os.Stderr, "Found it? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case word := <-answer:
		if word == "y" || word == "yes" {
			return nil
		}
	}
	return errDeclined
}
