package main

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	// onceOnly are the flags that name something which this run has used up, or that change nothing in a run.
	onceOnly = []string{"out", "export-acks", "repeat", verboseFlag}
	// ofScenario are the flags whose effect a result's scenario.yaml holds.
	ofScenario = []string{"devices", "duration", "seed", "set"}
	// secretFlags are those whose values may hold a secret, with the shell variable that stands for each.
	secretFlags = map[string]string{
		"header": "HEADER", "database-url": databaseVariable, "nats-url": "NATS_URL", "restart-command": "RESTART_COMMAND",
		"backup-command": "BACKUP_COMMAND", "restore-command": "RESTORE_COMMAND",
	}
	urlFlags      = map[string]string{"target": "TARGET", "prometheus": "PROMETHEUS", "readyz": "READYZ"}
	needsNoQuotes = regexp.MustCompile(`^[\w./:=,@%+-]+$`)
)

// scratchVariable stands for the database of a relay that is started. databaseVariable may hold a running relay's,
// which the suggested command would then migrate.
const scratchVariable = "SCRATCH_DATABASE_URL"

// commandLine is the command as it could be typed again, for a diagnosis. It holds no secret, since it is stored.
func commandLine(cmd *cobra.Command, args []string) string {
	line := []string{cmd.CommandPath()}
	for _, arg := range args {
		line = append(line, quoted(arg))
	}
	return strings.Join(append(line, typedFlags(cmd, func(string) bool { return true })...), " ")
}

// trialCommand is the command that would make one of a search's runs by itself, once the search has added that run's scenario file.
// The file takes the place of the flags that change one.
func trialCommand(cmd *cobra.Command) string {
	run := runCommand().Flags()
	flags := typedFlags(cmd, func(name string) bool { return run.Lookup(name) != nil && !slices.Contains(ofScenario, name) })
	return strings.Join(append([]string{"wealdsim run"}, flags...), " ")
}

func typedFlags(cmd *cobra.Command, keep func(name string) bool) (line []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if several, ok := f.Value.(pflag.SliceValue); ok {
			values = several.GetSlice()
		}
		for _, value := range values {
			switch {
			case slices.Contains(onceOnly, f.Name) || !keep(f.Name):
			case f.Name == "database-url" && !cmd.Flags().Changed("target"):
				line = append(line, "--"+f.Name, `"$`+scratchVariable+`"`)
			case f.NoOptDefVal == "":
				line = append(line, "--"+f.Name, flagValue(f.Name, value))
			case value == f.NoOptDefVal:
				line = append(line, "--"+f.Name)
			default:
				line = append(line, "--"+f.Name+"="+flagValue(f.Name, value))
			}
		}
	})
	return line
}

func flagValue(name, value string) string {
	variable := secretFlags[name]
	if u, err := url.Parse(value); urlFlags[name] != "" && (err != nil || u.User != nil || u.RawQuery != "" || u.Fragment != "") {
		variable = urlFlags[name]
	}
	if variable != "" && (name != "header" || !strings.HasPrefix(value, "@")) {
		return `"$` + variable + `"`
	}
	return quoted(value)
}

func quoted(word string) string {
	if needsNoQuotes.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
