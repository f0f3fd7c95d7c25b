package results

import (
	"maps"
	"slices"
	"strings"

	"wealdsim/internal/words"
)

// Excuse is a reason why a loss was not held against the relay. A loss is a beat that did not reach
// one of its readers, a connection that ended, or a probe's finding that had to be set aside.
type Excuse string

// The excuses. Each is something that the run did or the user declared, and none is something that the relay did.
const (
	InjectedFault  Excuse = "injected-fault"  // the device was under a fault of the scenario, or on its way back from one
	InjectedLoad   Excuse = "injected-load"   // a burst, a flood or a wave of connections was on
	OverBudget     Excuse = "over-budget"     // the sender had beaten more often than a relay must allow
	PresenceOff    Excuse = "presence-off"    // the scenario or the relay's settings declare that presence is off
	GeneratorDelay Excuse = "generator-delay" // the generator measured that it was itself paused or behind
)

// Excuses says in one sentence what the run excused, or nothing if it excused nothing.
func (s Summary) Excuses() string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(s.Excused)) {
		parts = append(parts, words.Count(s.Excused[reason])+" for "+string(reason))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Losses that were excused: " + strings.Join(parts, ", ") + "."
}
