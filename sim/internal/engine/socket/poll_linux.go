package socket

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// epoller reads all of a loop's sockets on the loop's own goroutine. It takes them away from Go's poller, which would wake a
// thread for every frame. Its system calls never block, so the scheduler is not told of them: that would wake Go's monitor thread.
//
// The loop sleeps in Go's poller on one descriptor, outer. That is the outer epoll, which holds a timer and the epoll of the sockets.
// During a rest the sockets' epoll is switched off in it, so that arriving frames do not wake the loop.
type epoller struct {
	loop                  *loop
	sockets, timer, outer int
	outerFile             *os.File
	raw                   syscall.RawConn
	watching              bool
	asleep                atomic.Bool

	// These are for the present wait.
	fallAsleep   func(uintptr) bool
	armed, watch bool
	longest      time.Duration

	ports     []*fdPort // by descriptor
	postponed []waiting // oldest first
	events    [256]unix.EpollEvent
	receipt
}

func newPoller(l *loop) (poller, error) {
	p := &epoller{loop: l}
	p.fallAsleep = p.arm
	var errs [6]error
	p.sockets, errs[0] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	p.outer, errs[1] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	p.timer, errs[2] = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	errs[3] = errors.Join(control(p.outer, unix.EPOLL_CTL_ADD, p.timer, unix.EPOLLIN), control(p.outer, unix.EPOLL_CTL_ADD, p.sockets, 0))
	errs[4] = unix.SetNonblock(p.outer, true)
	p.outerFile = os.NewFile(uintptr(p.outer), "epoll")
	p.raw, errs[5] = p.outerFile.SyscallConn()
	for _, err := range errs {
		if err != nil {
			p.close()
			return nil, Explain(os.NewSyscallError("epoll", err))
		}
	}
	return p, nil
}

func control(epoll, op, fd int, events uint32) error {
	event := unix.EpollEvent{Events: events, Fd: int32(fd)}
	_, _, failed := unix.RawSyscall6(unix.SYS_EPOLL_CTL, uintptr(epoll), uintptr(op), uintptr(fd), uintptr(unsafe.Pointer(&event)), 0, 0)
	if failed != 0 {
		return failed
	}
	return nil
}

func (p *epoller) poll() (read int, more bool) {
	n, _, failed := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.sockets), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), 0, 0, 0)
	if failed != 0 {
		return 0, true // a signal came
	}
	now := time.Now()
	p.epoch = now.UnixNano() - int64(now.Sub(p.loop.engine.epoch))
	for _, e := range p.events[:n] {
		if port := p.ports[e.Fd]; port != nil {
			more = port.serve(e.Events) || more
		}
	}
	p.readOverdue(now.Sub(p.loop.engine.epoch))
	return int(n), more || int(n) == len(p.events)
}

func (p *epoller) wait(d time.Duration, sockets bool) {
	p.armed, p.watch, p.longest = false, sockets, d
	_ = p.raw.Read(p.fallAsleep) // fails only once closed
	p.asleep.Store(false)
	p.watchSockets(false)
}

// arm is called before the loop sleeps, and again when it has woken. It reports whether the wait is over.
// Go forgets any readiness from before the first call, so everything that can wake the loop is set up inside it.
func (p *epoller) arm(uintptr) bool {
	if p.armed {
		return true
	}
	p.armed = true
	p.setTimer(p.longest)
	p.watchSockets(p.watch)
	p.asleep.Store(true)
	return p.loop.called()
}

func (p *epoller) watchSockets(on bool) {
	if p.watching == on {
		return
	}
	var events uint32
	if p.watching = on; on {
		events = unix.EPOLLIN
	}
	_ = control(p.outer, unix.EPOLL_CTL_MOD, p.sockets, events) // both are open, so it cannot fail
}

func (p *epoller) setTimer(d time.Duration) {
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(d, 1)))}
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(p.timer), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0)
}

func (p *epoller) wake() {
	if p.asleep.Swap(false) {
		p.setTimer(0)
	}
}

func (*epoller) trace(f func()) { f() }

func (p *epoller) close() {
	_, _, _ = p.outerFile.Close(), unix.Close(p.sockets), unix.Close(p.timer)
}
