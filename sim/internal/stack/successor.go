package stack

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// followed meters a process or cgroup that the user named, and can move on to the one that a restart has put in its place.
type followed struct {
	read Meter
	// successor returns a meter for the replacement, which counts from zero, or nil if there is none yet.
	successor func() Meter
	// earlier is the CPU time of the processes that were replaced. newest is the total at the last good reading, with earlier in it.
	earlier, newest time.Duration
}

// followedMeter reads the process or cgroup that the user named, and follows it across restarts.
func followedMeter(name, flag string, apart ...int32) Metered {
	f := &followed{read: namedMeter(name, apart...)}
	if pid := processID(name); pid != 0 {
		f.successor = nextProcess(pid, apart)
	} else {
		f.read, f.successor = cgroupLine(name)
	}
	return Metered{Read: f.reading, Flag: flag, Follow: f.follow}
}

func (f *followed) reading() (Reading, error) {
	r, err := f.read()
	r.CPU += f.earlier
	if err == nil {
		f.newest = r.CPU
	}
	return r, err
}

func (f *followed) follow() bool {
	next := f.successor()
	if next != nil {
		f.read, f.earlier = next, f.newest
	}
	return next != nil
}

// nextProcess returns a function that looks for pid's replacement: the only new process with the same command line.
func nextProcess(pid int32, apart []int32) func() Meter {
	line, _ := (&process.Process{Pid: pid}).Cmdline() // With none, nothing is found.
	known := runningAs(line)
	return func() Meter {
		fresh := slices.DeleteFunc(runningAs(line), func(pid int32) bool { return slices.Contains(known, pid) })
		if len(fresh) != 1 {
			return nil
		}
		known = append(known, fresh[0])
		return familyMeter(fresh[0], apart)
	}
}

func runningAs(line string) []int32 {
	pids, _ := process.Pids() // An error means none.
	return slices.DeleteFunc(pids, func(pid int32) bool {
		other, err := (&process.Process{Pid: pid}).Cmdline()
		return err != nil || line == "" || other != line
	})
}

// cgroupLine reads a cgroup until its folder is replaced, as when a container restarts, and then finds the new one.
// A cgroup that is only emptied for a while keeps its count, and needs no successor.
func cgroupLine(dir string) (first Meter, successor func() Meter) {
	var replaced bool
	open := func() Meter {
		replaced = false
		folder, _ := os.Stat(dir) // If it is missing, so are the files that the meter reads.
		read := cgroupMeter(dir)
		return func() (Reading, error) {
			r, err := read()
			now, _ := os.Stat(dir)
			// The new count may have passed the old one already, so the folder's identity is compared too.
			replaced = replaced || errors.Is(err, errMadeAnew) || !os.SameFile(folder, now)
			if replaced && err == nil {
				err = errMadeAnew
			}
			return r, err
		}
	}
	return open(), func() Meter {
		if _, err := cgroupMeter(dir)(); err != nil || !replaced {
			return nil
		}
		return open()
	}
}
