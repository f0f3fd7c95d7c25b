//go:build linux

package child

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

func signalOnOurDeath(a *syscall.SysProcAttr, s syscall.Signal) { a.Pdeathsig = s }

func coarsenTimers() {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0) // failing only costs CPU
}

// Pin holds a thread, or the calling one if thread is 0, to those processors. With none it does nothing.
func Pin(thread int, cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	if err := unix.SchedSetaffinity(thread, &set); err != nil {
		return fmt.Errorf("processors %v are not available: %w", cpus, err)
	}
	return nil
}

// Processors lists those that this process may run on.
func Processors() []int { return ProcessorsOf(0) }

// ProcessorsOf lists those of one thread, or none if it has ended.
func ProcessorsOf(thread int) (cpus []int) {
	var set unix.CPUSet
	_ = unix.SchedGetaffinity(thread, &set) // a failure leaves the set empty
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// CPUTime reads a process's CPU clock, which unlike /proc is finer than 10 ms.
func CPUTime(p *process.Process) (time.Duration, error) {
	var t unix.Timespec
	err := unix.ClockGettime(^p.Pid<<3|2, &t)
	return time.Duration(t.Nano()), err
}

// OwnMemory is a process's share of resident memory, for those that share much of it.
func OwnMemory(p *process.Process) (uint64, error) {
	maps, err := p.MemoryMaps(true)
	if err != nil {
		return 0, err
	}
	return (*maps)[0].Pss << 10, nil
}

// Doze sleeps to within a tenth of a millisecond, where Go's timers may be a whole one late.
// It waits for a file, since a sleeping system call would keep its place in Go's scheduler from others.
func Doze(d time.Duration) {
	if d <= 0 {
		return
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		time.Sleep(d) // There are no descriptors left.
		return
	}
	timer := os.NewFile(uintptr(fd), "timer")
	defer timer.Close()
	if unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(d.Nanoseconds())}, nil) == nil {
		_, _ = timer.Read(make([]byte, 8))
	}
}
