package diagnose

import (
	"cmp"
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

// again is the run's command with further flags, which take the place of its own.
func (q inquiry) again(flags ...string) string {
	command := cmp.Or(q.Command, "wealdsim run "+q.scenarioFile())
	changesScenario := func(flag string) bool {
		return strings.HasPrefix(flag, "--set") || strings.HasPrefix(flag, "--devices") || strings.HasPrefix(flag, "--duration")
	}
	if strings.HasPrefix(command, "wealdsim conform") {
		flags = slices.DeleteFunc(flags, changesScenario) // its scenario is fixed
	}
	for _, flag := range flags {
		if name, _, _ := strings.Cut(flag, " "); slices.Contains([]string{"--devices", "--duration", "--relay-cpus", "--cores"}, name) {
			command = regexp.MustCompile(" "+name+` [\w,-]+`).ReplaceAllString(command, "")
		}
	}
	return strings.TrimSpace(command + " " + strings.Join(flags, " "))
}

func (q inquiry) halved() string {
	return q.again(fmt.Sprintf("--devices %d", max(q.Summary.Devices/2, 2)))
}

func (q inquiry) size() string { return "wealdsim size " + q.scenarioFile() }

// withSetting says how to give the relay a setting, and returns the command that tries it.
func (q inquiry) withSetting(name, value string) (try, command string) {
	if q.Running {
		return fmt.Sprintf("Set %s=%s in the relay's docker-compose.override.yml, since its .env has no effect, restart it, and run again.",
			name, value), q.again()
	}
	if _, inFile := q.FromFile[name]; inFile {
		return fmt.Sprintf("Set %s=%s in the file that --relay-env names, and run again.", name, value), q.again()
	}
	return "Raise " + name + ".", name + "=" + value + " " + q.again()
}

func (q inquiry) pointToLog() string {
	if q.Logs["relay.log"] == "" || q.Folder == "" {
		return ""
	}
	return " The relay's own account is in relay.log, in the result folder."
}
