//go:build unix

package child

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

const terminate = syscall.SIGTERM

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

// bind gives the child a process group of its own, so that Ctrl-C reaches only us and we stop it in good order.
func bind(cmd *exec.Cmd, quit os.Signal) {
	attributes(cmd).Setpgid = true
	signalOnOurDeath(cmd.SysProcAttr, quit.(syscall.Signal))
}

// shell runs a command line in a process group of its own, all of which is killed if ctx ends.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	attributes(cmd).Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// Pause freezes the process and its children, or thaws them.
func (p *Process) Pause(pause bool) error {
	if !pause {
		for _, pid := range p.paused {
			_ = syscall.Kill(pid, syscall.SIGCONT) // a frozen process keeps its id, unless it was killed
		}
		if p.paused != nil {
			p.dismissGuard()
		}
		p.paused = nil
		return nil
	}
	if p.paused != nil {
		return nil
	}
	guarded, dismiss, err := startGuard()
	if err != nil {
		return err
	}
	fmt.Fprintln(guarded, p.PID())
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		dismiss()
		return err
	}
	p.paused, p.dismissGuard = []int{p.PID()}, dismiss
	children, _ := (&process.Process{Pid: int32(p.PID())}).Children() // an error means none
	for _, c := range children {
		if fmt.Fprintln(guarded, c.Pid); syscall.Kill(int(c.Pid), syscall.SIGSTOP) == nil {
			p.paused = append(p.paused, int(c.Pid))
		}
	}
	return nil
}

// startGuard starts a shell that reads process ids, and thaws them when its input ends, as that does if we are killed.
// A frozen process could not act on the signal that our death sends it.
func startGuard() (ids io.Writer, dismiss func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	guard := shell(ctx, `while read -r id; do ids="$ids $id"; done; kill -CONT $ids`)
	if ids, err = guard.StdinPipe(); err == nil {
		err = guard.Start()
	}
	if err != nil {
		cancel()
		return nil, nil, err
	}
	return ids, func() {
		cancel()
		_ = guard.Wait() // it was killed
	}, nil
}

// Unprivileged makes dir another user's if we are root, and returns what makes a command run as that user.
func Unprivileged(dir string) (func(*exec.Cmd), error) {
	if os.Geteuid() != 0 {
		return func(*exec.Cmd) {}, nil
	}
	u, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(u.Uid)
	gid, _ := strconv.Atoi(u.Gid)
	return func(cmd *exec.Cmd) {
		attributes(cmd).Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}, os.Chown(dir, uid, gid)
}

// Descriptors returns how many files a process may have open, and passes that limit on to children.
func Descriptors() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 1 << 30
	}
	// Go has raised our own limit, and would lower it again for a child unless it is set explicitly.
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	return int(min(limit.Cur, 1<<30))
}
