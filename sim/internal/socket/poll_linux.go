package socket

import (
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// poller reads many descriptors from one goroutine. That spares each a goroutine of its own,
// a wake-up for every frame, and the second read with which Go finds a socket empty.
type poller struct {
	file *os.File
	raw  syscall.RawConn

	mu      sync.Mutex
	sources map[int32]*source
	last    int32
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	// Go's own poller then does the waiting, so that no second thread is woken.
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, os.NewSyscallError("fcntl", err)
	}
	p := &poller{file: os.NewFile(uintptr(fd), "epoll"), sources: map[int32]*source{}}
	p.raw, err = p.file.SyscallConn()
	return p, err
}

func (p *poller) control(op int, s *source) (done bool) {
	_ = p.raw.Control(func(epoll uintptr) {
		_ = s.raw.Control(func(fd uintptr) {
			done = unix.EpollCtl(int(epoll), op, int(fd), &unix.EpollEvent{Events: unix.EPOLLIN, Fd: s.id}) == nil
		})
	})
	return done
}

// watch reports whether the poller will read the source.
func (p *poller) watch(s *source) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last++
	if s.id = p.last; !p.control(unix.EPOLL_CTL_ADD, s) {
		return false
	}
	p.sources[s.id] = s
	return true
}

// forget does not wait for a read that is under way.
func (p *poller) forget(s *source) {
	p.control(unix.EPOLL_CTL_DEL, s)
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.sources, s.id)
}

// run returns once the poller is closed. Its system calls never block, so the scheduler is not told of them.
func (p *poller) run() {
	events, buffer := make([]unix.EpollEvent, 256), make([]byte, 64<<10)
	var got uintptr
	var failed syscall.Errno
	read := func(fd uintptr) {
		got, _, failed = unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)))
	}
	var ready []unix.EpollEvent
	wait := func(epoll uintptr) bool {
		n, _, err := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, epoll, uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
		if err != 0 {
			n = 0
		}
		ready = events[:n]
		return n > 0 || err != 0
	}
	for p.raw.Read(wait) == nil {
		for _, e := range ready {
			p.mu.Lock()
			s := p.sources[e.Fd]
			p.mu.Unlock()
			if s == nil || !s.reading.TryLock() {
				continue
			}
			if err := s.raw.Control(read); err == nil && failed == 0 {
				s.take(buffer[:got], nil)
			} else if err != nil {
				s.take(nil, err)
			} else if failed != unix.EAGAIN && failed != unix.EINTR {
				s.take(nil, os.NewSyscallError("read", failed))
			}
			s.reading.Unlock()
		}
	}
}

func (p *poller) close() { _ = p.file.Close() }
