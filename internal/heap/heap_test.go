package heap

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestOnlyAManagedProcessIsTuned(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(137))
	defer managed.Store(false)
	run := func() (percent int, forced uint32) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Release()
		runtime.ReadMemStats(&after)
		restore := Tighten(LargeOnSockets, LargeOnSockets)
		defer restore()
		percent = debug.SetGCPercent(100)
		debug.SetGCPercent(percent)
		return percent, after.NumForcedGC - before.NumForcedGC
	}
	if percent, forced := run(); percent != 137 || forced != 0 {
		t.Errorf("a library's caller has GOGC %d and %d forced collections", percent, forced)
	}
	Manage()
	if percent, forced := run(); percent != 50 || forced != 1 {
		t.Errorf("the command has GOGC %d and %d forced collections", percent, forced)
	}
	if percent := debug.SetGCPercent(137); percent != 137 {
		t.Errorf("GOGC is left at %d", percent)
	}
}
