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
	// DescriptorLimit is how many they may have open, or 0 if that is not known.
	DescriptorLimit int
}

// Meter reads a process, a family of processes or a cgroup. Its CPU time only grows, through restarts too.
type Meter func() (Reading, error)

var (
	errGone     = errors.New("the process is not running")
	errMadeAnew = errors.New("the cgroup has been made anew")
)

// ProcessMeter reads the processes that pids names at each reading, and with family set, their children.
func ProcessMeter(pids func() []int32, family bool) Meter {
	var total time.Duration
	var last map[int32]time.Duration
	readings, descriptors := 0, 0
	return func() (Reading, error) {
		var all []*process.Process
		for _, pid := range pids() {
			p := &process.Process{Pid: pid}
			all = append(all, p)
			if family {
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
			if (readings%10 == 0 || descriptors < fewDescriptors) && !family {
				n, _ := p.NumFDs()
				r.Descriptors, r.DescriptorLimit = r.Descriptors+int(n), r.DescriptorLimit+descriptorLimit(p)
				descriptors = r.Descriptors
			}
		}
		last, r.CPU = now, total
		readings++
		// A process that has ended keeps its CPU clock until its parent collects it, but has no memory.
		if len(now) == 0 || r.Memory == 0 {
			return r, errGone
		}
		return r, nil
	}
}

// fewDescriptors are counted at every reading. More are counted at every tenth, since that walks them all.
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

// serviceMeter reads whichever processes the services run as. Without family, a process that
// has ended counts with all the CPU time that it used, so that a restart loses none.
func serviceMeter(services []*service, family bool) Meter {
	var running []int32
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
		r, err := read()
		if !family {
			total = max(total, used)
			r.CPU = total
		}
		return r, err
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
	var last int64
	return func() (Reading, error) {
		stat, errCPU := os.ReadFile(filepath.Join(dir, "cpu.stat"))
		current, errMemory := os.ReadFile(filepath.Join(dir, "memory.current"))
		usage := cgroupUsage.FindSubmatch(stat)
		if usage == nil || errMemory != nil {
			return Reading{}, errors.Join(errors.New("neither a process id nor the folder of a version 2 cgroup"), errCPU)
		}
		us, errCPU := strconv.ParseInt(string(usage[1]), 10, 64)
		bytes, errMemory := strconv.ParseInt(strings.TrimSpace(string(current)), 10, 64)
		if err := errors.Join(errCPU, errMemory); err != nil {
			return Reading{}, err
		}
		if events, _ := os.ReadFile(filepath.Join(dir, "cgroup.events")); strings.Contains(string(events), "populated 0") {
			return Reading{}, errors.New("the cgroup holds no process")
		}
		if us < last {
			return Reading{}, errMadeAnew
		}
		last = us
		return Reading{CPU: time.Duration(us) * time.Microsecond, Memory: bytes}, nil
	}
}

// namedMeter reads what a user named: a process id or a cgroup.
func namedMeter(name string, family bool) Meter {
	if pid, err := strconv.ParseInt(name, 10, 32); err == nil && pid > 0 {
		return ProcessMeter(func() []int32 { return []int32{int32(pid)} }, family)
	}
	return cgroupMeter(name)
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

// Meters returns new meters for the relay and for its database.
func (t *Target) Meters() (relay, database Metered) {
	w := t.spec.Watch
	return t.metered(t.relays, w.Relay, "--watch-relay", false), t.metered([]*service{t.postgres}, w.Database, "--watch-database", true)
}

// ProxyMeter returns a new meter for the proxy in front of the relay.
func (t *Target) ProxyMeter() Metered {
	return t.metered([]*service{t.proxy}, t.spec.Watch.Proxy, "--watch-proxy", false)
}

// metered reads the services if the run has started them, and otherwise what the user named with that flag, if anything.
func (t *Target) metered(services []*service, name, flag string, family bool) Metered {
	switch {
	case len(services) > 0 && services[0] != nil:
		return Metered{Read: serviceMeter(services, family)}
	case name != "":
		return followedMeter(name, flag, family)
	}
	return Metered{}
}
