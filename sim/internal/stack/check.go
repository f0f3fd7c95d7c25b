package stack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/stack/child"
	"wealdsim/sim/internal/stack/host"
)

// Check says what is wrong with the spec, or with running that scenario on it.
func (s Spec) Check(sc scenarios.Scenario) error {
	if err := cmp.Or(s.checkCombination(sc), s.checkEvents(sc)); err != nil {
		return err
	}
	var problems [4]error
	for _, cpu := range host.ProcessorList(s.CPUs) {
		if available := child.Processors(); !slices.Contains(available, cpu) {
			return fmt.Errorf("--relay-cpus names processor %d, and those that can be chosen here are %v", cpu, available)
		}
	}
	if s.Started() && s.RelayBin == "" {
		_, problems[0] = relay.ReadSettings(s.HubProfile, func(name string) string { return s.Setting(sc, name) })
	}
	if s.DatabaseURL != "" {
		_, problems[1] = ParseDatabaseURL(s.DatabaseURL)
	}
	if s.KeyFile != "" {
		problems[2] = s.checkKey(sc)
	}
	for _, program := range [][2]string{{"--relay-bin", s.RelayBin}, {"--upgrade-to", s.UpgradeTo}, {"--storage-bin", s.StorageBin}} {
		if _, err := exec.LookPath(program[1]); program[1] != "" && err != nil {
			problems[3] = cmp.Or(problems[3], fmt.Errorf("%s: %w", program[0], err))
		}
	}
	_, badDoor := DoorOf(s)
	return cmp.Or(badDoor, s.Watch.Check(), cmp.Or(problems[:]...))
}

// checkCombination refuses options that do not go together, or do not suit the scenario.
func (s Spec) checkCombination(sc scenarios.Scenario) error {
	started, running, hub := s.Started(), !s.Started(), s.Started() && s.RelayBin == ""
	_, noCaddy := exec.LookPath(caddy)
	notAHost := func(text string) bool {
		u, err := url.Parse("//" + text)
		return err != nil || u.Host != text || u.Hostname() == "" || strings.ContainsAny(text, "*,")
	}
	for _, rule := range []struct {
		broken bool
		says   string
	}{
		{running && s.RelayBin != "", "give either --target or --relay-bin, not both"},
		{!hub && (s.HubProfile != "" || s.Hubs > 1), "--hub-profile and --hubs are for the embedded hub, and another relay is named"},
		{hub && s.DatabaseURL != "", "--database-url needs --target or --relay-bin: the embedded hub has no database"},
		{s.Hubs < 0 || s.Hubs > 64, "--hubs must be from 1 to 64"},
		{running && (s.CPUs != "" || len(s.Settings) > 0), "--relay-cpus and --relay-env are for a relay that wealdsim starts, and --target is running already"},
		{s.CPUs != "" && s.Cores() == 0, fmt.Sprintf("--relay-cpus %.40q cannot be read; write processor numbers, like 0 or 0,2-3", s.CPUs)},
		{running && s.Stock, "--stock is for a relay that wealdsim starts, and --target is running already"},

		{started && s.RestartCommand != "", "--restart-command is for a running --target; wealdsim itself restarts a relay that it has started"},
		{started && s.HasCommand(), "--backup-command and --restore-command are for a running --target; wealdsim itself copies a relay that it has started"},
		{s.UpgradeTo != "" && s.RelayBin == "", "--upgrade-to needs --relay-bin, which names the release to upgrade from"},
		{s.UpgradeTo != "" && !plan.Has(sc, scenarios.RestartRelay),
			"--upgrade-to swaps the releases at a restart-relay event, and this scenario has none; run the scenario upgrade"},

		{started && (s.CAFile != "" || s.Insecure), "--ca-file and --insecure need a wss:// --target"},
		{started && (s.ClientCert != "" || s.ClientKey != "" || len(s.Resolve) > 0), "--client-cert, --client-key and --resolve need a --target"},
		{s.KeyFile != "" && len(s.URLs) != 1, "--key needs exactly one --target: the running relay that the key founded"},
		{s.KeyFile != "" && s.DatabaseURL != "", "give either --key or --database-url, not both: each is a way to let the devices in"},

		{started && s.Watch.Proxy != "", "--watch-proxy is for the proxy of a running --target; one that --proxy starts is always sampled"},
		{s.Proxy != "" && s.Proxy != caddy, words.Unknown("proxy", s.Proxy, []string{caddy}).Error()},
		{running && s.Proxy != "", "--proxy is for a relay that wealdsim starts, and --target is running already; --watch-proxy samples its proxy"},
		{s.Proxy != "" && noCaddy != nil, "--proxy caddy needs Caddy 2.6 or later on the PATH; on Debian, install the package caddy"},

		{s.StorageBin != "" && s.RelayBin == "",
			"--storage-bin needs --relay-bin: the embedded hub keeps its own files, and a running relay has its own storage"},
		{started && (len(s.StorageHosts) > 0 || s.StorageViaTarget), "--storage-host and --storage-via-target need a --target"},
		{len(s.StorageHosts) > 0 && s.StorageViaTarget, "give either --storage-host or --storage-via-target, not both"},
		{slices.ContainsFunc(s.StorageHosts, notAHost), "--storage-host takes one host, with or without a port, such as files.example.com or 10.0.0.5:9000"},
	} {
		if rule.broken {
			return errors.New(rule.says)
		}
	}
	return nil
}

// checkEvents says which of the scenario's events, or its history, this target cannot be given.
func (s Spec) checkEvents(sc scenarios.Scenario) error {
	idle, noTimeout := time.ParseDuration(s.Setting(sc, settingPrefix+"IDLE_TIMEOUT_MS") + "ms")
	for _, e := range sc.Events {
		switch {
		case e.Do.BreaksDatabase() && (s.RelayBin == "" || s.DatabaseURL != ""):
			return fmt.Errorf("%s needs a PostgreSQL that wealdsim started: use --relay-bin without --database-url", e.Do)
		case e.Do == scenarios.BackUp && s.Started() && s.DatabaseURL != "":
			return errors.New("wealdsim backs up and restores only a PostgreSQL that it started: use --relay-bin without --database-url, " +
				"or a --target with --backup-command and --restore-command")
		case e.Do == scenarios.BackUp && !s.Started() && strings.TrimSpace(s.BackupCommand) == "":
			return errors.New("back-up needs a relay that wealdsim started, or a --backup-command for the --target")
		case e.Do == scenarios.Restore && !s.Started() && strings.TrimSpace(s.RestoreCommand) == "":
			return errors.New("restore needs a relay that wealdsim started, or a --restore-command for the --target")
		case e.Do == scenarios.Restore && s.ShareDatabase:
			return errors.New("a restore would undo what other people wrote after the backup, so it does not go with --share-database")
		case e.Do == scenarios.BackUp && s.UpgradeTo != "":
			return errors.New("one release cannot restore another's backup, so rehearse back-up and --upgrade-to in separate runs")
		case e.Do == scenarios.PauseRelay && !s.Started():
			return fmt.Errorf("%s needs a relay that wealdsim started: use --relay-bin, or the embedded hub", e.Do)
		case e.Do.Restarts() && !s.Started() && strings.TrimSpace(s.RestartCommand) == "":
			return fmt.Errorf("%s needs a relay that wealdsim started, or a --restart-command for the --target; "+
				"for a restart by hand, declare an outage event instead", e.Do)
		case e.Do == scenarios.StallProbe && s.RelayBin != "" && noTimeout == nil && idle <= e.For.D():
			// A reader that has stopped cannot answer the relay's ping, so the user's own setting would disconnect it.
			return fmt.Errorf("the probe at %s stalls for %s, and WEALD_RELAY_IDLE_TIMEOUT_MS would end it after %s; raise that", e.At, e.For, idle)
		}
	}
	if !s.Started() && s.DatabaseURL == "" && s.KeyFile == "" && plan.HasPast(sc) {
		return errors.New("a history can be written to a running relay only with --database-url or --key")
	}
	return nil
}
