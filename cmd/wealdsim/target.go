package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wealdsim/sim"
)

const databaseVariable = "WEALDSIM_DATABASE_URL"

// targetFlags say which relay to test.
type targetFlags struct {
	sim.Target
	envFile string
	queries []string
}

func (f *targetFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.URLs, "target", nil,
		"a running relay, as a `URL` such as wss://host/relay; several share the workspaces")
	flags.StringVar(&f.RelayBin, "relay-bin", "", "start the wealdrelay at this `PATH` on loopback, and stop it afterwards")
	flags.StringVar(&f.CAFile, "ca-file", "", "trust the certificate authority in this PEM `FILE`")
	flags.BoolVar(&f.Insecure, "insecure", false, "do not verify the relay's certificate")
	flags.StringVar(&f.HubProfile, "hub-profile", "", "the embedded hub's rules, by `NAME`: reference (the default) or wealdrelay")
	_ = cmd.RegisterFlagCompletionFunc("hub-profile", cobra.FixedCompletions(hubProfiles(), cobra.ShellCompDirectiveNoFileComp))
	flags.IntVar(&f.Hubs, "hubs", 1, "split the workspaces among `N` embedded hubs")
	flags.StringVar(&f.Watch.Relay, "watch-relay", "", "read a running relay's CPU and memory from this `PID` or cgroup folder")
	flags.StringVar(&f.Watch.Database, "watch-database", "",
		"read its database's from this `PID`, with its children, or cgroup folder")
	flags.StringVar(&f.Watch.Prometheus, "prometheus", "", "read them from the Prometheus at this `URL`, with --query")
	flags.StringArrayVar(&f.queries, "query", nil,
		"a `GAUGE=PROMQL` for relay_cpu, relay_memory, database_cpu or database_memory (repeatable)")
	flags.StringVar(&f.Watch.ReadyURL, "readyz", "",
		"poll a running relay's /readyz at this `URL`, with the token in WEALD_RELAY_OPERATOR_TOKEN")
	f.addStarted(cmd)
}

// addStarted adds the flags that apply to a real relay which wealdsim starts.
func (f *targetFlags) addStarted(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.DatabaseURL, "database-url", "",
		"the relay's PostgreSQL, where devices are admitted, as a `URL` (or "+databaseVariable+"); "+
			"a relay that is started gets a throwaway one by default")
	flags.BoolVar(&f.ShareDatabase, "share-database", false, "go on although the database holds other people's envelopes")
	flags.StringVar(&f.CPUs, "relay-cpus", "",
		"hold a relay that is started, and its database, to the processors in `LIST`, such as 0 or 0-3")
	flags.StringVar(&f.envFile, "relay-env", "",
		"give a relay that is started the limits and switches in this .env `FILE`, and never its addresses")
}

func (f *targetFlags) target() (t sim.Target, err error) {
	t = f.Target
	if len(t.URLs) > 0 || t.RelayBin != "" {
		t.DatabaseURL = cmp.Or(t.DatabaseURL, os.Getenv(databaseVariable))
	}
	t.Watch.Queries = map[string]string{}
	for _, q := range f.queries {
		gauge, query, found := strings.Cut(q, "=")
		t.Watch.Queries[gauge] = query
		if !found {
			return t, usage(fmt.Errorf("--query %.60q: write it as GAUGE=PROMQL", q))
		}
	}
	if f.envFile == "" {
		return t, nil
	}
	left, err := t.ReadEnv(f.envFile)
	if len(left) > 0 {
		fmt.Fprintf(os.Stderr, "not taken from the settings file: %s\n", strings.Join(left, ", "))
	}
	return t, usage(err)
}
