// Package host describes the machine that this process runs on, as far as a container lets it use that machine.
package host

import (
	"io/fs"
	"math"
	"os"
	"runtime"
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

// limited lowers a machine to the tightest limits of this process's cgroups and their parents.
func limited(m results.Machine, root fs.FS) results.Machine {
	l := limitsIn(root, cgroupsOf(root, "self"))
	if l.Cores > 0 && l.Cores < m.Usable() {
		m.Cores, m.CPULimit = int(math.Ceil(l.Cores)), l.Cores
	}
	if l.Memory > 0 && l.Memory < m.Memory {
		m.Memory = l.Memory
	}
	return m
}
