// Package host describes the machine that this process runs on, as far as a container lets it use that machine.
package host

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"

	"wealdsim/results"
)

// Machine is read once.
var Machine = sync.OnceValue(func() results.Machine {
	m := results.Machine{OS: runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU()}
	if info, _ := cpu.Info(); len(info) > 0 {
		m.CPU = info[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.Memory = int64(memory.Total)
	}
	return limited(m, os.DirFS("/"))
})

// limited lowers a machine to the tightest limits of this process's cgroups and their parents, in version 1 or 2.
func limited(m results.Machine, root fs.FS) results.Machine {
	// field is one number of a file. It is 0 if there is none, as for "max".
	field := func(dir, name string, i int) float64 {
		text, _ := fs.ReadFile(root, path.Join(dir, name))
		n, _ := strconv.ParseFloat(append(strings.Fields(string(text)), "", "")[i], 64)
		return n
	}
	own, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(own)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount := path.Join("sys/fs/cgroup", controllers)
		for dir := path.Join(mount, group); strings.HasPrefix(dir, mount); dir = path.Dir(dir) {
			quota := max(field(dir, "cpu.max", 0), field(dir, "cpu.cfs_quota_us", 0))
			cores := quota / max(field(dir, "cpu.max", 1), field(dir, "cpu.cfs_period_us", 0), 1)
			if cores > 0 && cores < m.Usable() {
				m.Cores, m.CPULimit = int(math.Ceil(cores)), cores
			}
			memory := max(field(dir, "memory.max", 0), field(dir, "memory.limit_in_bytes", 0))
			if memory > 0 && memory < float64(m.Memory) {
				m.Memory = int64(memory)
			}
		}
	}
	return m
}
