package results

import (
	"maps"
	"slices"
	"strings"
)

// Settings lists, as NAME=value, the WEALD_RELAY_* variables that were in force in a relay which the run started.
func (s Summary) Settings() (all []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Setup)) {
		if short, isSetting := strings.CutPrefix(name, "WEALD_RELAY_"); isSetting {
			all = append(all, short+"="+s.Setup[name])
		}
	}
	return all
}
