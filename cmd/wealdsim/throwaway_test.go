package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func needsPostgres(t *testing.T) {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) == 0 {
		needs(t, "initdb")
	}
}

func TestTheExportedDatabaseIsOnlyForARunningRelay(t *testing.T) {
	const exported, named = "postgres://127.0.0.1/exported", "postgres://127.0.0.1/named"
	t.Setenv(databaseVariable, exported)
	for name, c := range map[string]struct {
		set  func(*targetFlags)
		want string
	}{
		"the hub, or virtual time": {func(*targetFlags) {}, ""},
		"a started relay":          {func(f *targetFlags) { f.RelayBin = "relay" }, ""},
		"one with the flag":        {func(f *targetFlags) { f.RelayBin, f.DatabaseURL = "relay", named }, named},
		"a running relay":          {func(f *targetFlags) { f.URLs = with("ws://127.0.0.1") }, exported},
		"one with a key":           {func(f *targetFlags) { f.URLs, f.KeyFile = with("ws://127.0.0.1"), "key" }, ""},
	} {
		var flags targetFlags
		c.set(&flags)
		if got, err := flags.target(); err != nil || got.DatabaseURL != c.want {
			t.Errorf("%s has the database %q, want %q: %v", name, got.DatabaseURL, c.want, err)
		}
	}
}

func TestNothingAmbientReachesAStartedRelay(t *testing.T) {
	t.Parallel()
	needsPostgres(t)
	// The database is a socket in an empty folder, so a run that did use it would reach nobody.
	const operator = `real="postgres:///precious?host=$PWD"
		echo "database_url = \"$real\"" > relay.toml
		echo "WEALD_RELAY_DATABASE_URL=$real" | tee .env > production.env
		export WEALDSIM_DATABASE_URL="$real" WEALD_RELAY_DATABASE_URL="$real" WEALD_RELAY_STORAGE_URL="file://$PWD/precious" PGDATABASE=precious
		exec "$@" --relay-env production.env --out out`
	for _, line := range []string{
		"run smoke --relay-bin RELAY", "run upgrade --relay-bin RELAY --upgrade-to RELAY", "conform --relay-bin RELAY",
		"capacity smoke --relay-bin RELAY", "compare-relays RELAY RELAY smoke --repeat 1",
	} {
		t.Run(line, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "seen")
			relay := wrapped(t, "{ env; cat relay.toml .env; } >> '"+log+"' 2>&1", "false")
			run := inShell(t, operator, strings.Fields(strings.ReplaceAll(line, "RELAY", relay))).exits(exitInconclusive)
			seen, err := os.ReadFile(log)
			if err != nil {
				t.Fatalf("no relay was started: %v\n%s", err, run.said())
			}
			if !strings.Contains(string(seen), "WEALD_RELAY_DATABASE_URL=postgres://wealdsim:") {
				t.Errorf("the relay got no throwaway database:\n%s", run.said())
			}
			for setting := range strings.Lines(string(seen)) {
				if strings.Contains(setting, "precious") {
					t.Errorf("the relay saw %s", setting)
				}
			}
		})
	}
}

func TestASuggestedCommandStartsNoRelayOnTheExportedDatabase(t *testing.T) {
	for flag, want := range map[string]string{"--relay-bin": scratchVariable, "--target": databaseVariable} {
		cmd, args, err := root().Find(with("run", flag, "relay", "--database-url", "postgres://127.0.0.1/copy"))
		if err == nil {
			err = cmd.ParseFlags(args)
		}
		if line := commandLine(cmd, nil); err != nil || !strings.Contains(line, `--database-url "$`+want+`"`) {
			t.Errorf("%s: %v", line, err)
		}
	}
}
