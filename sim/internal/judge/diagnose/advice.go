package diagnose

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wealdsim/internal/words"
)

func sentence(text string) string { return words.Capital(strings.TrimSuffix(text, ".")) + "." }

func (q inquiry) scenarioFile() string {
	if q.Folder == "" {
		return "SCENARIO"
	}
	return words.ShellWord(filepath.Join(q.Folder, "scenario.yaml"))
}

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

func (q inquiry) given(flag string) bool { return q.without(flag).Command != q.Command }

// again is the run's command with further flags, which take the place of its own.
// It is empty if that command is not known, since any other would test another relay.
func (q inquiry) again(flags ...string) string {
	if q.Command == "" {
		return ""
	}
	for _, flag := range flags {
		name, _, _ := strings.Cut(flag, " ")
		if strings.HasPrefix(q.Command, "wealdsim conform") && slices.Contains([]string{"--set", "--devices", "--duration"}, name) {
			continue // its scenario is fixed
		}
		if !slices.Contains([]string{"--set", "--header", "--resolve"}, name) {
			q = q.without(name)
		}
		q.Command = strings.TrimSpace(q.Command + " " + flag)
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

func (q inquiry) size() string { return "wealdsim size " + q.scenarioFile() }

// withSetting says how to give the relay a setting, and returns the command that tries it.
func (q inquiry) withSetting(name, value string) (try, command string) {
	if q.Running {
		return fmt.Sprintf("Set %s=%s under the relay's environment in docker-compose.override.yml, since .env has no effect. "+
			"A stack that is started with -f, as the Mac app's and the Tailscale one are, needs a further -f for that file. "+
			"Then run docker compose up -d, and run again.", name, value), q.again()
	}
	if _, inFile := q.FromFile[name]; inFile {
		return fmt.Sprintf("Set %s=%s in the file that --relay-env names, and run again.", name, value), q.again()
	}
	return "Raise " + name + ".", q.after(name + "=" + value)
}

// readyzNeeds follows advice to use --readyz.
const readyzNeeds = " The stock stack does not publish /readyz: publish its port on 127.0.0.1, and give the relay and this run " +
	"the same WEALD_RELAY_OPERATOR_TOKEN."

func (q inquiry) pointToLog() string {
	if q.Logs["relay.log"] == "" || q.Folder == "" {
		return ""
	}
	return " The relay's own account is in relay.log, in the result folder."
}
