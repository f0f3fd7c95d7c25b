package diagnose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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

// has reports whether the run's command has that flag.
func (q inquiry) has(flag string) bool {
	return slices.Contains(shellWord.FindAllString(q.Command, -1), flag)
}

// placeholder matches a value that the user is to fill in.
var placeholder = regexp.MustCompile(`^[A-Z_:]+$`)

// again is the run's command with further flags, which take the place of its own.
// It is empty if that command is not known, since any other would test another relay.
func (q inquiry) again(flags ...string) string {
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, " ")
		given := strings.Contains(q.Command+" ", " "+flag+" ") || (q.has(name) && placeholder.MatchString(value))
		if q.Command == "" || given || (q.FixedScenario && slices.Contains([]string{"--set", "--devices", "--duration"}, name)) {
			continue
		}
		if !slices.Contains([]string{"--set", "--header", "--resolve"}, name) {
			q = q.without(name)
		}
		if key, _, _ := strings.Cut(value, "="); name == "--set" {
			q.Command = regexp.MustCompile(` --set `+regexp.QuoteMeta(key)+`=[^\s']+`).ReplaceAllString(q.Command, "")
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
	return q.set(name, strconv.Itoa(value), d)
}

// scenarioKey is the key with which the scenario imposes that setting on a relay that the run starts, or "" if it does not.
func (q inquiry) scenarioKey(name string) string {
	r := q.Clues.Scenario.Relay
	for _, k := range []struct {
		setting, key string
		declared     bool
	}{
		{capSetting, "max_connections", r.MaxConnections > 0}, {framesSetting, "envelopes_per_minute", r.EnvelopesPerMinute > 0},
		{bytesSetting, "bytes_per_minute", r.BytesPerMinute > 0}, {handshakeSetting, "handshake_timeout", r.HandshakeTimeout > 0},
		{idleSetting, "idle_timeout", r.IdleTimeout > 0},
	} {
		if k.setting == name && k.declared {
			return "relay." + k.key
		}
	}
	return ""
}

// set adds to a finding how to give the relay a setting, in the one place where that takes effect. An empty value unsets it.
func (q inquiry) set(name, value string, d finding) finding {
	setting := name + "=" + value
	change, prefix := "Set "+setting, setting
	if value == "" {
		change, prefix = "Correct or unset "+name, "env -u "+name
	}
	_, inFile := q.FromFile[name]
	switch key := q.scenarioKey(name); {
	case q.Running:
		d.Try = change + " in the relay's environment, restart it, and run again. In the vendor's stack that is docker-compose.override.yml, " +
			"since .env has no effect. A stack that is started with -f, as the Mac app's and the Tailscale one are, needs a further -f for that file."
	case key != "" && value != "":
		if strings.HasSuffix(name, "_MS") {
			value += "ms"
		}
		d.Try, d.Command = "Raise "+key+", which is the scenario's "+name+".", q.again("--set "+key+"="+value)
	case inFile:
		d.Try = change + " in the file that --relay-env names, and run again."
	case q.Summary.Setup != nil && q.Summary.Setup[name] == value:
		d.Try = change + " in the program that --relay-bin names, since the value did not come from this run."
	default:
		d.Try, d.Command = change+".", q.after(prefix)
	}
	return d
}

// watchMore advises the flags that would watch the rest of a running relay. It returns the causes that could hide there, or nil if none can.
func (q inquiry) watchMore(d *finding) (hidden []results.Bottleneck) {
	var flags []string
	if q.Summary.Relay == nil && !q.has("--watch-relay") {
		flags, hidden = append(flags, "--watch-relay RELAY_PID"), []results.Bottleneck{results.ByRelayCPU}
	}
	if q.Summary.Database == nil && !q.has("--watch-database") {
		flags, hidden = append(flags, "--watch-database POSTGRES_PID"), []results.Bottleneck{results.ByRelayCPU}
	}
	try := "Run it on the relay's host with the flags below, or read the figures from afar with --prometheus and --query."
	if !q.all.has(results.PoolSize) && !q.has("--readyz") {
		flags, hidden = append(flags, "--readyz READYZ_URL"), append(hidden, results.BySlowDatabase, results.ByDatabasePool, results.ByWorkspaceRow)
		try += " The stock stack does not publish /readyz: publish its port on 127.0.0.1, and give the relay and this run the same WEALD_RELAY_OPERATOR_TOKEN."
	}
	if !q.Running || flags == nil {
		return nil
	}
	d.Try, d.Command = try, q.again(flags...)
	return append(hidden, results.ByNetwork)
}
