package display

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// brokenPromises is the headline of a conformance run that has failed those checks.
func brokenPromises(checks []results.CheckName) string {
	var names []string
	for _, name := range checks {
		names = append(names, string(name))
	}
	return fmt.Sprintf("The relay broke %s: %s.", words.Plural(len(names), "promise"), words.List(names))
}
