package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"wealdsim/internal/words"
	"wealdsim/sim/hub"
)

func hubProfiles() []string { return []string{"reference", "wealdrelay"} }

func hubCommand() *cobra.Command {
	var cfg hub.Config
	var tethered bool
	cmd := &cobra.Command{
		Use:   "hub",
		Short: "Run the reference relay alone",
		Long: `Run the reference relay, which serves /relay and /healthz and admits any key that signs its challenge.
It is a measuring stick, not a relay for real data.

With --invite-only it is like a self-hosted relay: it prints an invite for wealdsim found, and lets in only the devices
that the founder's key admits.

It reads WEALD_RELAY_LIVE, _LIVE_FANOUT, _REDIS_URL, _MAX_CONNECTIONS, _SEND_FRAMES_PER_MINUTE and
_SEND_BYTES_PER_MINUTE as the real relay does, and like it exits 78 if they are wrong.`,
		Example: "  wealdsim hub --listen 127.0.0.1:8443\n  wealdsim run smoke --target ws://127.0.0.1:8443/relay",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if profiles := hubProfiles(); !slices.Contains(profiles, cfg.Profile) && cfg.Profile != "" {
				return usage(words.Unknown("hub profile", cfg.Profile, profiles))
			}
			if runtime.GOMAXPROCS(0) < 2 {
				// A flush of the store keeps its place in Go's scheduler for a while, and with one place nothing else would run.
				runtime.GOMAXPROCS(2)
			}
			ctx := cmd.Context()
			if tethered {
				ctx = untilStdinCloses(ctx)
			}
			cfg.Ready = func(a net.Addr) { fmt.Printf("listening on ws://%s/relay\n", a) }
			cfg.Invite = func(lines string) { fmt.Print(lines) }
			switch err := hub.Serve(ctx, cfg); {
			case errors.Is(err, hub.ErrSettings):
				return exit{exitHubSettings, err}
			case err != nil:
				return exit{exitInconclusive, err}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&cfg.Listen, "listen", "127.0.0.1:8443", "the `ADDR` to serve on; a port alone means loopback")
	flags.StringVar(&cfg.Profile, "hub-profile", "reference", "the rules to follow, by `NAME`: reference or wealdrelay")
	flags.StringVar(&cfg.DataDir, "data-dir", "", "keep envelopes, and any founding, in `DIR` across restarts (default: a temporary one)")
	flags.StringVar(&cfg.MetricsListen, "metrics-listen", "", "serve Prometheus metrics on `ADDR`; a port alone means loopback")
	flags.BoolVar(&cfg.InviteOnly, "invite-only", false, "print an invite, and let in only the founder and the devices that it admits")
	flags.DurationVar(&cfg.SlowerFlush, "slower-flush", 0, "add this `TIME` to each flush of the store")
	flags.StringVar(&cfg.BackupListen, "backup-listen", "", "")
	_ = flags.MarkHidden("backup-listen")
	addTether(cmd, &tethered)
	return cmd
}

// addTether adds the flag with which a run starts its own children, so that they end when it does.
func addTether(cmd *cobra.Command, tethered *bool) {
	cmd.Flags().BoolVar(tethered, "until-stdin-closes", false, "")
	_ = cmd.Flags().MarkHidden("until-stdin-closes")
}

func untilStdinCloses(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return ctx
}
