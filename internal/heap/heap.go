// Package heap tunes the garbage collector for a process that holds many devices.
//
// The collector belongs to the whole process, so nothing here has any effect until the program's main has called Manage.
// A program that uses wealdsim as a library keeps its own settings.
package heap

import (
	"os"
	"runtime/debug"
	"sync/atomic"
)

// How many devices make a heap large enough to matter.
const (
	LargeOnSockets = 3000
	LargeInVirtual = 300_000
)

var managed atomic.Bool

// Manage says that this process exists to make runs, one at a time, so they may tune its collector.
func Manage() { managed.Store(true) }

// Tighten keeps the heap close to what is live, until restore is called, if there are at least large devices.
// Such a heap mostly lasts as long as the run, and little garbage is made, so Go's default of doubling
// it between collections saves almost no CPU. A GOGC that the user has set is left alone.
func Tighten(devices, large int) (restore func()) {
	if !managed.Load() || devices < large || os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(50)
	return func() { debug.SetGCPercent(before) }
}

// Release gives unused memory back to the system, so that what an earlier run left is not counted in the next one's memory.
func Release() {
	if managed.Load() {
		debug.FreeOSMemory()
	}
}
