// Package heap sets the garbage collector for a process that holds many sockets.
package heap

import (
	"os"
	"runtime/debug"
)

// socketsFrom is how many sockets make a heap large enough to matter.
const socketsFrom = 3000

// Tighten keeps the heap of a process with that many sockets close to what is live, until restore is called.
// Such a heap is mostly buffers that last as long as the run, and little garbage is made, so Go's
// default of doubling it between collections saves almost no CPU. A GOGC that the user has set is left alone.
func Tighten(sockets int) (restore func()) {
	if sockets < socketsFrom || os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(50)
	return func() { debug.SetGCPercent(before) }
}
