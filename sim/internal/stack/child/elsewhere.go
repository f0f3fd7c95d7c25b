//go:build !linux

package child

import (
	"errors"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

func signalOnOurDeath(*syscall.SysProcAttr, syscall.Signal) {}

func coarsenTimers() {}

// Pin is for Linux only.
func Pin(_ int, cpus []int) error {
	if len(cpus) > 0 {
		return errors.New("a process can be held to processors only on Linux")
	}
	return nil
}

// Processors is for Linux only.
func Processors() []int { return nil }

// ProcessorsOf is for Linux only.
func ProcessorsOf(int) []int { return nil }

// CPUTime is what a process has used.
func CPUTime(p *process.Process) (time.Duration, error) {
	t, err := p.Times()
	if err != nil {
		return 0, err
	}
	return time.Duration((t.User + t.System) * float64(time.Second)), nil
}

// OwnMemory counts shared memory in full.
func OwnMemory(p *process.Process) (uint64, error) {
	m, err := p.MemoryInfo()
	if err != nil {
		return 0, err
	}
	return m.RSS, nil
}

// Doze sleeps.
func Doze(d time.Duration) { time.Sleep(d) }
