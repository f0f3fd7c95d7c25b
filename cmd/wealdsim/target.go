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
	flags.StringVar(&f.HubProfile, "hub-profile", "", "the embedded hub's rules, by `NAME`: reference (the default) or wealdrelay")
	_ = cmd.RegisterFlagCompletionFunc("hub-profile", cobra.FixedCompletions(hubProfiles(), cobra.ShellCompDirectiveNoFileComp))
	flags.IntVar(&f.Hubs, "hubs", 1, "split the workspaces among `N` embedded hubs")
	flags.StringVar(&f.Watch.Relay, "watch-relay", "", "read a running relay's CPU and memory from this `PID`, with its descendants, or cgroup folder")
	flags.StringVar(&f.Watch.Database, "watch-database", "",
		"read its database's from this `PID`, with its descendants, or cgroup folder")
	flags.StringVar(&f.Watch.Prometheus, "prometheus", "", "read them from the Prometheus at this `URL`, with --query")
	flags.StringArrayVar(&f.queries, "query", nil,
		"a `GAUGE=PROMQL` for relay_cpu, relay_memory, the same of database_, or a limit such as relay_cpu_limit (repeatable)")
	flags.StringVar(&f.Watch.ReadyURL, "readyz", "",
		"poll a running relay's /readyz at this `URL`, with the token in WEALD_RELAY_OPERATOR_TOKEN")
	flags.StringVar(&f.Watch.Proxy, "watch-proxy", "", "read a running proxy's CPU and memory from this `PID`, with its descendants, or cgroup folder")
	flags.StringVar(&f.KeyFile, "key", "", "admit the devices with the founder's key in this `FILE`, which found wrote, and use no database")
	flags.StringVar(&f.RestartCommand, "restart-command", "", "restart a --target with this shell `CMD`, for restart-relay and kill-relay")
	flags.StringVar(&f.BackupCommand, "backup-command", "", "take a backup of a --target with this shell `CMD`, for back-up")
	flags.StringVar(&f.RestoreCommand, "restore-command", "", "stop a --target, put that backup back and start it with this shell `CMD`, for restore")
	flags.StringVar(&f.UpgradeTo, "upgrade-to", "", "the wealdrelay at this `PATH` takes the place of --relay-bin in an upgrade")
	flags.StringArrayVar(&f.StorageHosts, "storage-host", nil, "let files go to this `HOST[:PORT]` as well as to the target's own (repeatable)")
	flags.BoolVar(&f.StorageViaTarget, "storage-via-target", false,
		"send files to the target's own address, whatever host the relay's signed URLs name, as file:// storage behind a proxy needs")
	f.addDoor(cmd)
	f.addStarted(cmd)
}

// addDoor adds the flags that say how a running relay is reached.
func (f *targetFlags) addDoor(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.CAFile, "ca-file", "", "trust the certificate authority in this PEM `FILE`")
	flags.BoolVar(&f.Insecure, "insecure", false, "do not verify the relay's certificate")
	flags.StringArrayVar(&f.Headers, "header", nil,
		"send this `HEADER`, written as 'Name: value', with every request to the relay; @FILE reads headers from a file (repeatable)")
	flags.StringVar(&f.ClientCert, "client-cert", "", "present the client certificate in this PEM `FILE`")
	flags.StringVar(&f.ClientKey, "client-key", "", "the PEM `FILE` with that certificate's key, if it is not in the same file")
	flags.StringArrayVar(&f.Resolve, "resolve", nil, "connect to these addresses for a name, as `HOST:PORT:ADDRESS[,ADDRESS]` (repeatable)")
}

// addStarted adds the flags that apply to a real relay which wealdsim starts.
func (f *targetFlags) addStarted(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.DatabaseURL, "database-url", "",
		"the relay's PostgreSQL, where devices are admitted, as a `URL` (for a --target, also "+databaseVariable+"); "+
			"a relay that is started migrates it, and gets a throwaway one without this flag")
	flags.BoolVar(&f.ShareDatabase, "share-database", false, "go on although the database holds other people's envelopes")
	f.MayWrite = &sim.Allowance{Most: sim.DefaultMayWrite}
	flags.Var(memoryFlag{&f.MayWrite.Most}, "may-write", "write up to this `SIZE` in all to a relay or database that wealdsim did not start")
	flags.StringVar(&f.Proxy, "proxy", "", "put the installed proxy of this `NAME`, caddy, with TLS in front of a relay that is started")
	flags.StringVar(&f.StorageBin, "storage-bin", "", "start the MinIO at this `PATH` on loopback, and have --relay-bin keep its files there and not in a folder")
	flags.BoolVar(&f.Stock, "stock", false,
		"give a relay that is started the settings of the vendor's compose file: a cap of 256 connections, and no image digest")
	flags.StringVar(&f.CPUs, "relay-cpus", "",
		"hold a relay that is started, with its database and proxy, to the processors in `LIST`, such as 0 or 0-3")
	flags.StringVar(&f.envFile, "relay-env", "",
		"give a relay that is started the limits and switches in this .env `FILE`, and never its addresses")
}

func (f *targetFlags) target() (t sim.Target, err error) {
	t = f.Target
	// A relay that is started migrates its database and uses up its only invite, so only the command line may name one for it.
	if !t.Started() && t.KeyFile == "" {
		t.DatabaseURL = cmp.Or(t.DatabaseURL, os.Getenv(databaseVariable))
	}
	t.Headers, err = t.ReadHeaders()
	if err != nil {
		return t, usage(err)
	}
	if t.Watch.Queries, err = parseQueries(f.queries); err != nil {
		return t, err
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

func parseQueries(flags []string) (map[string]string, error) {
	queries := map[string]string{}
	for _, q := range flags {
		gauge, query, found := strings.Cut(q, "=")
		if queries[gauge] = query; !found {
			return nil, usage(fmt.Errorf("--query %.60q: write it as GAUGE=PROMQL", q))
		}
	}
	return queries, nil
}
