// Package child runs the processes that a run starts, so that none outlives it.
package child

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Process is a running child.
type Process struct {
	name         string
	cmd          *exec.Cmd
	quit         os.Signal
	log          log
	done         chan struct{}
	paused       []int
	dismissGuard func()
}

// Scheduling is how the kernel is to run a child.
type Scheduling struct {
	// CPUs are its processors. With none, it may use any.
	CPUs []int
	// CoarseTimers lets its sleeps end a millisecond late, on Linux. That spares a Go server
	// which needs no fine timer the 20 µs naps of the runtime's monitor, a tenth of its CPU.
	CoarseTimers bool
}

// Start runs a command. The signal quit ends it, and on Linux the kernel sends that if this process is killed.
func Start(name string, cmd *exec.Cmd, how Scheduling, quit os.Signal) (*Process, error) {
	p := &Process{name: name, cmd: cmd, quit: quit, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.log, &p.log, time.Second
	// Our own children watch this pipe, which closes with us on any system.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	bind(cmd, quit)
	started := make(chan error)
	go func() {
		// The child takes its scheduling from the thread that starts it, and is
		// signalled when that thread ends. The thread is never unlocked, so nothing else inherits that.
		runtime.LockOSThread()
		if how.CoarseTimers {
			coarsenTimers()
		}
		err := Pin(0, how.CPUs)
		if err == nil {
			err = cmd.Start()
		}
		if started <- err; err == nil {
			_ = cmd.Wait() // ProcessState has the outcome
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", name, err)
	}
	return p, nil
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// ExitCode is that of a process that has ended.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// Killed reports whether a process ended by SIGKILL.
func Killed(ended *os.ProcessState) bool {
	status, _ := ended.Sys().(syscall.WaitStatus)
	return status.Signaled() && status.Signal() == syscall.SIGKILL
}

// Resident is the memory that the process holds now, or 0 if it has ended.
func (p *Process) Resident() int64 {
	m, err := (&process.Process{Pid: int32(p.PID())}).MemoryInfo()
	if err != nil {
		return 0
	}
	return int64(m.RSS)
}

// Obituary says how a process ended, and quotes the last lines of its output.
func (p *Process) Obituary() error {
	return fmt.Errorf("%s ended with %s, and last said %q", p.name, p.cmd.ProcessState, p.log.lastLines())
}

// Stop ends the process and waits for it.
func (p *Process) Stop() { p.end(p.quit) }

// Terminate stops the process as Docker does: with SIGTERM, and by force after 10 s. It reports whether SIGTERM was enough.
func (p *Process) Terminate() bool { return p.end(terminate) }

func (p *Process) end(signal os.Signal) (obeyed bool) {
	_ = p.cmd.Process.Signal(signal) // fails if it has ended already
	_ = p.Pause(false)
	select {
	case <-p.done:
		return true
	case <-time.After(10 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.done
		return false
	}
}

// CPU is all the processor time that a process which has ended used.
func (p *Process) CPU() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}
