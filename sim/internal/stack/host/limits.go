package host

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wealdsim/sim/internal/stack/child"
)

// Limits are what some processes are held to. A limit of 0 is none.
type Limits struct {
	Cores  float64
	Memory int64
	// Throttled is the length of all the periods so far in which a quota of CPU ran out.
	Throttled time.Duration
}

// noMemoryLimit is below the number that version 1 writes for "max", and above any real limit.
const noMemoryLimit = 1 << 60

// LimitsOf reads the limits of a process, leaving out those that it shares with this one, which are the Machine's.
func LimitsOf(pid int) Limits {
	root := os.DirFS("/")
	return apart(root, cgroupsOf(root, strconv.Itoa(pid)), child.ProcessorsOf(pid), child.Processors())
}

// LimitsOfCgroup is LimitsOf for the folder of a version 2 cgroup.
func LimitsOfCgroup(dir string) Limits {
	dir, _ = filepath.Abs(dir) // If that fails, so does every reading of the folder.
	root := os.DirFS("/")
	var groups []string
	for dir = strings.TrimPrefix(filepath.ToSlash(dir), "/"); dir != "." && text(root, dir, "cpu.stat") != ""; dir = path.Dir(dir) {
		groups = append(groups, dir)
	}
	processors := child.Processors()
	for _, group := range groups {
		if listed := ProcessorList(text(root, group, "cpuset.cpus.effective")); listed != nil {
			processors = listed
			break
		}
	}
	return apart(root, groups, processors, child.Processors())
}

// apart returns the limits of a process in those cgroups and on those processors. It leaves out any that also apply to this process.
func apart(root fs.FS, groups []string, processors, ownProcessors []int) Limits {
	own := cgroupsOf(root, "self")
	without := func(all, some []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(group string) bool { return slices.Contains(some, group) })
	}
	l := limitsIn(root, without(groups, own))
	// A quota that holds only this process makes the Machine smaller than what the other one has.
	if !slices.Equal(processors, ownProcessors) || l.Cores > 0 || limitsIn(root, without(own, groups)).Cores > 0 {
		l.Cores = tighter(l.Cores, float64(len(processors)))
	}
	return l
}

// cgroupsOf lists the folders of a process's cgroups and of their parents, in version 1 or 2.
func cgroupsOf(root fs.FS, pid string) (dirs []string) {
	for line := range strings.Lines(text(root, path.Join("proc", pid), "cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount := path.Join("sys/fs/cgroup", controllers)
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// limitsIn is the tightest limits of those cgroups.
func limitsIn(root fs.FS, dirs []string) (l Limits) {
	for _, dir := range dirs {
		// field is one number of a file. It is 0 if there is none, as for "max".
		field := func(name string, i int) float64 {
			n, _ := strconv.ParseFloat(append(strings.Fields(text(root, dir, name)), "", "")[i], 64)
			return n
		}
		if quota := max(field("cpu.max", 0), field("cpu.cfs_quota_us", 0)); quota > 0 {
			period := max(field("cpu.max", 1), field("cpu.cfs_period_us", 0), 1)
			periods, _ := Stat(text(root, dir, "cpu.stat"), "nr_throttled")
			l.Cores = tighter(l.Cores, quota/period)
			l.Throttled = max(l.Throttled, time.Duration(periods)*time.Duration(period)*time.Microsecond)
		}
		if memory := max(field("memory.max", 0), field("memory.limit_in_bytes", 0)); memory < noMemoryLimit {
			l.Memory = tighter(l.Memory, int64(memory))
		}
	}
	return l
}

func tighter[N int64 | float64](a, b N) N {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// text is empty for a file that cannot be read.
func text(root fs.FS, dir, name string) string {
	content, _ := fs.ReadFile(root, path.Join(dir, name))
	return string(content)
}

// Stat finds one figure in the text of a cgroup's file, such as cpu.stat.
func Stat(text, name string) (n int64, found bool) {
	for line := range strings.Lines(text) {
		if value, is := strings.CutPrefix(line, name+" "); is {
			n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}

// ProcessorList reads the kernel's form of a list, such as 0,2-3. It returns nil if any part cannot be read.
func ProcessorList(list string) (processors []int) {
	for part := range strings.SplitSeq(strings.Join(strings.Fields(list), ""), ",") {
		ends := strings.SplitN(part, "-", 2)
		first, errFirst := strconv.ParseUint(ends[0], 10, 16)
		last, errLast := strconv.ParseUint(ends[len(ends)-1], 10, 16)
		if errFirst != nil || errLast != nil || last < first {
			return nil
		}
		for n := first; n <= last; n++ {
			processors = append(processors, int(n))
		}
	}
	slices.Sort(processors)
	return slices.Compact(processors)
}
