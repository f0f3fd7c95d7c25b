// Package heap sets the garbage collector for a process that holds many devices.
package heap

import (
	"os"
	"runtime/debug"
)

// How many devices make a heap large enough to matter.
const (
	LargeOnSockets = 3000
	LargeInVirtual = 300_000
)

// Tighten keeps the heap close to what is live, until restore is called, if there are at least large devices.
// Such a heap mostly lasts as long as the run, and little garbage is made, so Go's default of doubling
// it between collections saves almost no CPU. A GOGC that the user has set is left alone.
func Tighten(devices, large int) (restore func()) {
	if devices < large || os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(50)
	return func() { debug.SetGCPercent(before) }
}
