package stack

import (
	"os"
	"slices"
	"strconv"
	"sync"

	"wealdsim/sim/internal/stack/child"
)

// moved remembers where this process's threads could run before any run moved them. Runs in one process
// may overlap, so the first to move the threads fills it in, and the last to end puts them back.
var moved struct {
	sync.Mutex
	runs    int
	threads map[int][]int
	others  []int // for threads that start meanwhile
}

// KeepOff moves this process off the relay's processors, if that leaves it any, until restore is called.
func (t *Target) KeepOff() (restore func()) {
	moved.Lock()
	defer moved.Unlock()
	all := child.Processors()
	rest := slices.DeleteFunc(slices.Clone(all), func(cpu int) bool { return slices.Contains(t.cpus, cpu) })
	if len(t.cpus) == 0 || len(rest) == 0 {
		return func() {}
	}
	if moved.runs == 0 {
		moved.threads, moved.others = map[int][]int{}, all
		eachThread(func(thread int) { moved.threads[thread] = child.ProcessorsOf(thread) })
	}
	moved.runs++
	eachThread(func(thread int) { _ = child.Pin(thread, rest) }) // fails if the thread has ended
	return moveBack
}

func moveBack() {
	moved.Lock()
	defer moved.Unlock()
	moved.runs--
	if moved.runs > 0 {
		return
	}
	eachThread(func(thread int) {
		cpus, known := moved.threads[thread]
		if !known {
			cpus = moved.others
		}
		_ = child.Pin(thread, cpus) // fails if the thread has ended
	})
}

// eachThread visits every thread of this process once. A new thread inherits the processors of the
// one that starts it, which may not have been visited yet, so it looks again until none is new.
func eachThread(visit func(thread int)) {
	seen := map[int]bool{}
	for known := -1; len(seen) > known; {
		known = len(seen)
		entries, _ := os.ReadDir("/proc/self/task")
		for _, entry := range entries {
			thread, _ := strconv.Atoi(entry.Name())
			if !seen[thread] {
				seen[thread] = true
				visit(thread)
			}
		}
	}
}
