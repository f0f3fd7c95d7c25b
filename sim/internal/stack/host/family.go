package host

import (
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// tick is the unit of a process's times in /proc.
const tick = 10 * time.Millisecond

// Family reads the CPU time of this process together with some that it started. The zero value is ready for use.
type Family struct {
	// parents holds the parent of every process, so that a stranger is read only once.
	parents map[int]int
}

// CPU is the time used so far by this process, by those children, and by all their descendants. A process that has ended
// stays in the sum, since the kernel adds its time to its parent's. It fails where there is no /proc.
func (f *Family) CPU(children []int) (time.Duration, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	return f.cpu(proc, os.Getpid(), children)
}

func (f *Family) cpu(proc procfs.FS, self int, children []int) (total time.Duration, err error) {
	all, err := proc.AllProcs()
	if err != nil {
		return 0, err
	}
	parents := make(map[int]int, len(all))
	for _, p := range all {
		parent, known := f.parents[p.PID]
		if !known {
			stat, _ := p.Stat() // One that has just ended has no parent.
			parent = stat.PPID
		}
		parents[p.PID] = parent
	}
	f.parents = parents
	for _, p := range all {
		if p.PID == self || f.descends(p.PID, children) {
			stat, _ := p.Stat() // One that has just ended is in its parent's time.
			total += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * tick
		}
	}
	return total, nil
}

// descends reports whether a process is one of those, or a descendant of one.
func (f *Family) descends(pid int, from []int) bool {
	// The steps are counted, since an id that is used again can make a circle.
	for steps := 0; pid != 0 && steps <= len(f.parents); steps, pid = steps+1, f.parents[pid] {
		if slices.Contains(from, pid) {
			return true
		}
	}
	return false
}
