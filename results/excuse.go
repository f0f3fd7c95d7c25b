package results

import (
	"maps"
	"slices"
	"strings"

	"wealdsim/internal/words"
)

// Excuse is a reason why a loss was not held against the relay. A loss is a debt of the ledger
// that was released, a connection that the relay ended, or a probe's finding that had to be set aside.
type Excuse string

// The excuses. Each is something that the run did, measured or was told, and that touched the very device.
const (
	InjectedFault  Excuse = "injected-fault"  // a fault of the scenario ended the connection, or broke the relay
	FullQueue      Excuse = "full-queue"      // so many frames were on their way to the reader that its queue could have been full
	OverBudget     Excuse = "over-budget"     // the sender had sent more than a relay must allow
	PresenceOff    Excuse = "presence-off"    // the scenario or the relay's settings declare that presence is off
	GaveUp         Excuse = "gave-up"         // the device itself hung up, to start afresh after a request was refused
	LeftTheCall    Excuse = "left-the-call"   // the listener hung up while the frame was on its way
	Removed        Excuse = "removed"         // the reader was being removed from the workspace
	Compacted      Excuse = "compacted"       // a compaction deleted the envelope before a reader that was away could fetch it
	LoadEnded      Excuse = "load-ended"      // a new device stopped fetching its history, with time left for that
	GeneratorDelay Excuse = "generator-delay" // the generator measured that it was itself paused or behind
	OutOfReach     Excuse = "out-of-reach"    // the generator might not or could not reach the storage of files, which keeps the run from passing
	Unclaimable    Excuse = "unclaimable"     // the group's manifest was full or its position unknown, or the file had not been claimed within its grace
	RunEnded       Excuse = "run-ended"       // the frame still had time when the run ended, which keeps the run from passing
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
