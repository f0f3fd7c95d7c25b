package target

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wealdsim/sim/internal/child"
)

// Reading is what some processes have cost so far.
type Reading struct {
	CPU    time.Duration
	Memory int64
	// Descriptors is 0 if they were not counted this time.
	Descriptors int
}

// Meter reads a process, a family of processes or a cgroup. Its CPU time only grows, through restarts too.
type Meter func() (Reading, error)

var errGone = errors.New("the process is not running")

// ProcessMeter reads the processes that pids names at each reading, and with family set, their children.
func ProcessMeter(pids func() []int32, family bool) Meter {
	var total time.Duration
	var last map[int32]time.Duration
	readings := 0
	return func() (Reading, error) {
		var all []*process.Process
		for _, pid := range pids() {
			p := &process.Process{Pid: pid}
			if all = append(all, p); family {
				children, _ := p.Children() // an error means none
				all = append(all, children...)
			}
		}
		r, now := Reading{}, map[int32]time.Duration{}
		for _, p := range all {
			cpu, err := child.CPUTime(p)
			if err != nil {
				continue // it has ended
			}
			now[p.Pid], total = cpu, total+max(cpu-last[p.Pid], 0)
			r.Memory += memory(p, len(all) > 1 && family)
			if readings%10 == 0 && !family { // counting walks every descriptor
				n, _ := p.NumFDs()
				r.Descriptors += int(n)
			}
		}
		last, r.CPU = now, total
		if readings++; len(now) == 0 {
			return r, errGone
		}
		return r, nil
	}
}

func memory(p *process.Process, shared bool) int64 {
	if shared {
		if own, err := child.OwnMemory(p); err == nil {
			return int64(own)
		}
	}
	if m, err := p.MemoryInfo(); err == nil {
		return int64(m.RSS)
	}
	return 0
}

var cgroupUsage = regexp.MustCompile(`usage_usec (\d+)`)

// cgroupMeter reads a version 2 cgroup. Its memory includes socket buffers and the page cache.
func cgroupMeter(dir string) Meter {
	return func() (Reading, error) {
		stat, errCPU := os.ReadFile(filepath.Join(dir, "cpu.stat"))
		current, errMemory := os.ReadFile(filepath.Join(dir, "memory.current"))
		usage := cgroupUsage.FindSubmatch(stat)
		if usage == nil || errMemory != nil {
			return Reading{}, errors.Join(errors.New("neither a process id nor the folder of a version 2 cgroup"), errCPU)
		}
		us, errCPU := strconv.ParseInt(string(usage[1]), 10, 64)
		bytes, errMemory := strconv.ParseInt(strings.TrimSpace(string(current)), 10, 64)
		return Reading{CPU: time.Duration(us) * time.Microsecond, Memory: bytes}, errors.Join(errCPU, errMemory)
	}
}

// namedMeter reads what a user named: a process id or a cgroup.
func namedMeter(name string, family bool) Meter {
	if pid, err := strconv.ParseInt(name, 10, 32); err == nil && pid > 0 {
		return ProcessMeter(func() []int32 { return []int32{int32(pid)} }, family)
	}
	return cgroupMeter(name)
}

// Meters returns those of the relay and of its database. Either is nil if it cannot be read from here.
func (t *Target) Meters() (relay, database Meter) {
	of := func(family bool, services ...*service) Meter {
		return ProcessMeter(func() (pids []int32) {
			for _, s := range services {
				pids = append(pids, s.pid.Load())
			}
			return pids
		}, family)
	}
	if w := t.spec.Watch; len(t.relays) > 0 {
		relay = of(false, t.relays...)
	} else if w.Relay != "" {
		relay = namedMeter(w.Relay, false)
	}
	if w := t.spec.Watch; t.postgres != nil {
		database = of(true, t.postgres)
	} else if w.Database != "" {
		database = namedMeter(w.Database, true)
	}
	return relay, database
}
