package diagnose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// shellWord matches one word of a command line, with its quotes.
var shellWord = regexp.MustCompile(`(?:'[^']*'|\\.|[^\s'\\])+`)

// without is the inquiry of a run whose command lacks that flag and its value.
func (q inquiry) without(flag string) inquiry {
	line := shellWord.FindAllString(q.Command, -1)
	for i := slices.Index(line, flag); i >= 0; i = slices.Index(line, flag) {
		line = slices.Delete(line, i, min(i+2, len(line)))
	}
	q.Command = strings.Join(line, " ")
	return q
}

// again is the run's command with further flags, which take the place of its own.
// It is empty if that command is not known, since any other would test another relay.
func (q inquiry) again(flags ...string) string {
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, " ")
		if q.Command == "" || (q.FixedScenario && slices.Contains([]string{"--set", "--devices", "--duration"}, name)) {
			continue
		}
		if !slices.Contains([]string{"--set", "--header", "--resolve"}, name) {
			q = q.without(name)
		}
		q.Command += " " + flag
	}
	return q.Command
}

// after is the run's command after some words of shell, such as a variable.
func (q inquiry) after(shell string) string {
	if q.Command == "" {
		return ""
	}
	return shell + " " + q.Command
}

func (q inquiry) halved() string {
	return q.again(fmt.Sprintf("--devices %d", max(q.Summary.Devices/2, 2)))
}

// inFolder is the path of a file of the result, as a word of shell.
func (q inquiry) inFolder(name string) string {
	return words.ShellWord(filepath.Join(cmp.Or(q.Folder, "RESULT_FOLDER"), name))
}

func (q inquiry) size() string { return "wealdsim size " + q.inFolder("scenario.yaml") }

// raise adds to a finding how to give the relay a higher setting.
func (q inquiry) raise(name string, value int, d finding) finding {
	setting := fmt.Sprintf("%s=%d", name, value)
	if q.Running {
		d.Try = "Set " + setting + " under the relay's environment in docker-compose.override.yml, since .env has no effect. " +
			"A stack that is started with -f, as the Mac app's and the Tailscale one are, needs a further -f for that file. " +
			"Then run docker compose up -d, and run again."
	} else if _, inFile := q.FromFile[name]; inFile {
		d.Try = "Set " + setting + " in the file that --relay-env names, and run again."
	} else {
		d.Try, d.Command = "Raise "+name+".", q.after(setting)
	}
	return d
}

// watchMore advises the flags that would watch the rest of a running relay. It returns the causes that could hide there, or nil if none can.
func (q inquiry) watchMore(d *finding) (hidden []results.Bottleneck) {
	var flags []string
	if q.Summary.Relay == nil {
		flags, hidden = append(flags, "--watch-relay RELAY_PID"), []results.Bottleneck{results.ByRelayCPU}
	}
	if q.Summary.Database == nil {
		flags, hidden = append(flags, "--watch-database POSTGRES_PID"), []results.Bottleneck{results.ByRelayCPU}
	}
	try := "Run it on the relay's host with the flags below, or read the figures from afar with --prometheus and --query."
	if !q.all.has(results.PoolSize) {
		flags, hidden = append(flags, "--readyz READYZ_URL"), append(hidden, results.BySlowDatabase, results.ByDatabasePool, results.ByWorkspaceRow)
		try += " The stock stack does not publish /readyz: publish its port on 127.0.0.1, and give the relay and this run the same WEALD_RELAY_OPERATOR_TOKEN."
	}
	if !q.Running || flags == nil {
		return nil
	}
	d.Try, d.Command = try, q.again(flags...)
	return append(hidden, results.ByNetwork)
}
