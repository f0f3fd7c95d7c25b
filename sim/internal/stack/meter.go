package stack

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"wealdsim/sim/internal/stack/child"
	"wealdsim/sim/internal/stack/host"
)

// Reading is what some processes have cost so far.
type Reading struct {
	CPU    time.Duration
	Memory int64
	// Descriptors counts the open files of the process that has most, since each has its own limit. It is 0 if they were not counted this time.
	Descriptors int
	// DescriptorLimit is how many that process may have open, or 0 if that is not known.
	DescriptorLimit int
	// Threads counts those of all the processes. It is 0 whenever Descriptors is.
	Threads int

	// Covers, Limits and Unreached are set only for what a user named. Unreached says that it has opened no socket since the first reading.
	Covers    string
	Limits    host.Limits
	Unreached bool
	busiest   int32
}

// Meter reads a process, a family of processes or a cgroup. Its CPU time only grows, through restarts too.
type Meter func() (Reading, error)

var (
	errGone     = errors.New("the process is not running")
	errMadeAnew = errors.New("the cgroup has been made anew")
)

// ProcessMeter reads the processes that pids names at each reading. With shared set, memory that they share is counted once.
func ProcessMeter(pids func() []int32, shared bool) Meter {
	var total time.Duration
	var last map[int32]time.Duration
	readings, descriptors := 0, 0
	return func() (Reading, error) {
		all, counting := pids(), readings%10 == 0 || descriptors < fewDescriptors
		r, now, largest := Reading{}, map[int32]time.Duration{}, int64(0)
		for _, pid := range all {
			p := &process.Process{Pid: pid}
			cpu, err := child.CPUTime(p)
			if err != nil {
				continue // it has ended
			}
			now[pid], total = cpu, total+max(cpu-last[pid], 0)
			if cpu >= now[r.busiest] {
				r.busiest = pid
			}
			resident := memory(p)
			largest = max(largest, resident)
			if shared && len(all) > 1 {
				if own, err := child.OwnMemory(p); err == nil {
					resident = int64(own)
				}
			}
			r.Memory += resident
			if !counting {
				continue
			}
			threads, _ := p.NumThreads()
			r.Threads += int(threads)
			if n, _ := p.NumFDs(); int(n) > r.Descriptors {
				r.Descriptors, r.DescriptorLimit, descriptors = int(n), descriptorLimit(p), int(n)
			}
		}
		// A process's share leaves out pages that unrelated processes map too, so the sum can be too low. It is at least the largest member's.
		r.Memory = max(r.Memory, largest)
		last, r.CPU = now, total
		readings++
		// A process that has ended keeps its CPU clock until its parent collects it, but has no memory.
		if len(now) == 0 || r.Memory == 0 {
			return r, errGone
		}
		return r, nil
	}
}

// Counting descriptors walks them all. So from fewDescriptors on, they are counted only at every tenth reading.
const fewDescriptors = 1100

func descriptorLimit(p *process.Process) int {
	limits, _ := p.Rlimit() // only Linux tells
	for _, l := range limits {
		if l.Resource == process.RLIMIT_NOFILE {
			return int(min(l.Soft, 1<<30))
		}
	}
	return 0
}

// serviceMeter reads the services' processes, and with family set their descendants too. Without it, a process that
// has ended counts with all the CPU time that it used, so that a restart loses none.
func serviceMeter(services []*service, family bool) Meter {
	var running []int32
	parents := lineage{}
	read := ProcessMeter(func() []int32 { return running }, family)
	var total time.Duration
	return func() (Reading, error) {
		var used time.Duration
		running = nil
		for _, s := range services {
			for _, p := range s.processes() {
				if p.Exited() {
					used += p.CPU()
					continue
				}
				running = append(running, int32(p.PID()))
				cpu, _ := child.CPUTime(&process.Process{Pid: int32(p.PID())}) // If it has just ended, the next reading has its time.
				used += cpu
			}
		}
		if family {
			running = parents.family(running)
		}
		r, err := read()
		if !family {
			total = max(total, used)
			r.CPU = total
		}
		return r, err
	}
}

func memory(p *process.Process) int64 {
	if m, err := p.MemoryInfo(); err == nil {
		return int64(m.RSS)
	}
	return 0
}

// cgroupMeter reads a version 2 cgroup. Its memory includes socket buffers, and the page cache less what the kernel would drop first.
func cgroupMeter(dir string) Meter {
	var last int64
	return func() (Reading, error) {
		stat, errCPU := os.ReadFile(filepath.Join(dir, "cpu.stat"))
		current, errMemory := os.ReadFile(filepath.Join(dir, "memory.current"))
		us, found := host.Stat(string(stat), "usage_usec")
		if !found || errMemory != nil {
			return Reading{}, errors.Join(errors.New("neither a process id nor the folder of a version 2 cgroup"), errCPU)
		}
		bytes, err := strconv.ParseInt(strings.TrimSpace(string(current)), 10, 64)
		if err != nil {
			return Reading{}, err
		}
		kinds, _ := os.ReadFile(filepath.Join(dir, "memory.stat")) // Without it, the whole cache counts.
		if idle, _ := host.Stat(string(kinds), "inactive_file"); idle < bytes {
			bytes -= idle
		}
		if events, _ := os.ReadFile(filepath.Join(dir, "cgroup.events")); strings.Contains(string(events), "populated 0") {
			return Reading{}, errors.New("the cgroup holds no process")
		}
		if us < last {
			return Reading{}, errMadeAnew
		}
		last = us
		return Reading{CPU: time.Duration(us) * time.Microsecond, Memory: bytes, Covers: "the cgroup " + dir, Limits: host.LimitsOfCgroup(dir)}, nil
	}
}

// namedMeter reads what a user named: a process id or a cgroup. apart are processes that have meters of their own.
func namedMeter(name string, apart ...int32) Meter {
	if pid := processID(name); pid != 0 {
		return familyMeter(pid, apart)
	}
	return cgroupMeter(name)
}

// processID parses a name as a process id, and returns 0 if it is not one.
func processID(name string) int32 {
	if pid, err := strconv.ParseInt(name, 10, 32); err == nil && pid > 0 {
		return int32(pid)
	}
	return 0
}

func (w Watch) processes() []int32 {
	return slices.DeleteFunc([]int32{processID(w.Relay), processID(w.Database), processID(w.Proxy)}, func(pid int32) bool { return pid == 0 })
}

// Metered is a process, or several, whose cost may be read on this machine.
type Metered struct {
	// Read is nil if it cannot be.
	Read Meter
	// Flag is how the user named it. It is empty for what the run started, which is down only when
	// the run has stopped it, or when it has died and so ended the run.
	Flag string
	// Follow is set for what the user named. After Read has failed, it looks for the process or
	// cgroup that a restart has put in its place, and reports whether Read has moved on to that.
	Follow func() bool
}

// Meters has one for each part of the stack.
type Meters struct{ Relay, Database, Proxy, Storage Metered }

// Meters returns new meters.
func (t *Target) Meters() Meters {
	w := t.spec.Watch
	return Meters{
		t.metered(t.relays, w.Relay, "--watch-relay", false), t.metered([]*service{t.postgres}, w.Database, "--watch-database", true),
		t.metered([]*service{t.proxy}, w.Proxy, "--watch-proxy", false), t.metered([]*service{t.storage}, "", "", false),
	}
}

// metered reads the services if the run has started them, and otherwise what the user named with that flag, if anything.
func (t *Target) metered(services []*service, name, flag string, family bool) Metered {
	switch {
	case len(services) > 0 && services[0] != nil:
		return Metered{Read: serviceMeter(services, family)}
	case name != "":
		return followedMeter(name, flag, t.spec.Watch.processes()...)
	}
	return Metered{}
}
