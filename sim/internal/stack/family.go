package stack

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"wealdsim/sim/internal/stack/host"
)

// lineage caches the parent of every process, so that unrelated processes are read only once.
type lineage map[int32]int32

// family lists those processes and their descendants. The branches that begin at this process or at one of apart are left out.
func (l lineage) family(roots []int32, apart ...int32) []int32 {
	pids, _ := process.Pids() // An error means none.
	slices.Sort(pids)
	for pid := range l {
		if _, runs := slices.BinarySearch(pids, pid); !runs {
			delete(l, pid)
		}
	}
	for _, pid := range pids {
		if _, known := l[pid]; !known {
			l[pid], _ = (&process.Process{Pid: pid}).Ppid() // One that has just ended has no parent.
		}
	}
	members, self := slices.Clone(roots), int32(os.Getpid())
	for i := 0; i < len(members); i++ {
		for _, pid := range pids {
			if l[pid] == members[i] && pid != self && !slices.Contains(apart, pid) && !slices.Contains(members, pid) {
				members = append(members, pid)
			}
		}
	}
	return members
}

var errServerEnded = errors.New("the process that held the connections has ended")

// familyMeter reads a process that a user named, with its descendants: a launcher or a master does none of the work itself.
func familyMeter(root int32, apart []int32) Meter {
	var members []int32
	var names []string
	parents, sockets := lineage{}, socketWatch{}
	read := ProcessMeter(func() []int32 { return members }, true)
	return func() (Reading, error) {
		before := members
		members = parents.family([]int32{root}, apart...)
		r, err := read()
		if err != nil {
			return r, err
		}
		for _, pid := range members {
			if slices.Contains(before, pid) {
				continue
			}
			if name, _ := (&process.Process{Pid: pid}).Name(); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		r.Covers = fmt.Sprintf("process %d and its descendants: %.100s", root, strings.Join(names, ", "))
		r.Limits = host.LimitsOf(int(r.busiest))
		r.Unreached, err = sockets.look(members)
		return r, err
	}
}

// socketWatch finds the member of a family that serves: the first to hold a socket that the family did not have at the first look.
type socketWatch struct {
	first  map[string]bool
	server int32
}

// look reports whether the family is known to have taken no connection yet. It fails if the server has ended and left no other.
func (w *socketWatch) look(members []int32) (unreached bool, err error) {
	if w.server != 0 && slices.Contains(members, w.server) && memory(&process.Process{Pid: w.server}) > 0 {
		return false, nil
	}
	held, readable := map[string]bool{}, runtime.GOOS == "linux"
	for _, pid := range members {
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		files, err := os.ReadDir(dir)
		readable = readable && !errors.Is(err, os.ErrPermission)
		for _, file := range files {
			link, _ := os.Readlink(dir + file.Name()) // It may have been closed since.
			// A standard stream may be a socket too, as under systemd.
			if !strings.HasPrefix(link, "socket:") || slices.Contains([]string{"0", "1", "2"}, file.Name()) {
				continue
			}
			if w.first != nil && !w.first[link] {
				w.server = pid
				return false, nil
			}
			held[link] = true
		}
	}
	if w.first == nil {
		w.first = held
	}
	if w.server != 0 && readable && len(held) == 0 {
		return false, errServerEnded
	}
	return readable && w.server == 0, nil
}
