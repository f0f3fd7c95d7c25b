package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups are the headings of a long list of flags, in order. A flag that none of them names belongs to its command alone.
var flagGroups = []struct{ title, flags string }{
	{"Most runs need only these", "devices duration target key relay-bin out"},
	{"", ""},
	{"The scenario", "set seed slow allow-fail"},
	{"Following a run", "verbose dashboard metrics-listen export-acks"},
	{"A relay that wealdsim starts", "proxy storage-bin stock relay-cpus relay-env upgrade-to hub-profile hubs"},
	{"A relay that is running", "database-url share-database may-write restart-command backup-command restore-command storage-host storage-via-target"},
	{"Reaching that relay", "ca-file insecure header client-cert client-key resolve"},
	{"Reading its CPU and memory", "watch-relay watch-database watch-proxy prometheus query readyz"},
	{"Virtual time", "virtual calibration cores"},
	{"More processes and machines", "loops workers remote-workers shard source-address nats-url nats-listen nats-cert nats-key nats-ca"},
}

// groupedFrom is how many flags it takes to need headings.
const groupedFrom = 25

type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// groupsOf puts a command's flags under headings, if they are many.
func groupsOf(cmd *cobra.Command) (groups []flagGroup) {
	var rest []string
	all := cmd.LocalFlags()
	if all.VisitAll(func(f *pflag.Flag) { rest = append(rest, f.Name) }); len(rest) < groupedFrom {
		return []flagGroup{{"Flags", all}}
	}
	for _, g := range flagGroups {
		rest = slices.DeleteFunc(rest, func(name string) bool { return slices.Contains(strings.Fields(g.flags), name) })
	}
	for _, g := range flagGroups {
		names, set := strings.Fields(g.flags), &pflag.FlagSet{}
		if g.title == "" {
			g.title, names = "Flags of "+cmd.Name()+" alone", rest
		}
		for _, name := range names {
			if f := all.Lookup(name); f != nil {
				set.AddFlag(f)
			}
		}
		if set.HasAvailableFlags() {
			groups = append(groups, flagGroup{g.title, set})
		}
	}
	return groups
}

func flagHelp(cmd *cobra.Command) (text string) {
	for _, g := range groupsOf(cmd) {
		text += fmt.Sprintf("%s:\n%s\n", g.title, g.flags.FlagUsages())
	}
	return text
}

func init() { cobra.AddTemplateFunc("flagHelp", flagHelp) }

func groupFlags(root *cobra.Command) {
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages |", "{{flagHelp . |", 1))
}
