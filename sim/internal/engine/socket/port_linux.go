package socket

import (
	"bytes"
	"errors"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"wealdsim/sim/internal/engine/clock"
)

// fdPort is a bare descriptor in an epoller. It is edge-triggered, which spares the kernel a second look at each socket that was read.
type fdPort struct {
	poller  *epoller
	conn    *conn
	fd      int
	events  uint32 // that it is registered for, or 0
	held    bool
	pending *bytes.Buffer // nil if the socket has taken everything
	batch
}

// receipt is the room for one read, and for the time at which the kernel received its last byte.
type receipt struct {
	buffer [64 << 10]byte
	stamp  struct {
		header unix.Cmsghdr
		time   unix.Timespec
	}
	// epoch is the time of day at which the engine's clock was zero, in nanoseconds.
	epoch int64
}

func (p *epoller) adopt(tcp *net.TCPConn, c *conn) (port, error) {
	defer tcp.Close()
	s := &fdPort{poller: p, conn: c}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return nil, err
	}
	var notCopied error
	err = raw.Control(func(fd uintptr) { s.fd, notCopied = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err = errors.Join(err, notCopied); err != nil {
		return nil, err
	}
	_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) // without it, a frame is dated when it is read
	if s.fd >= len(p.ports) {
		p.ports = append(p.ports, make([]*fdPort, s.fd+1-len(p.ports))...)
	}
	if err := s.register(); err != nil {
		_ = unix.Close(s.fd)
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	p.ports[s.fd] = s
	return s, nil
}

// register asks epoll for the events that the port now needs. An event whose condition already holds is reported again.
func (s *fdPort) register() error {
	op, before := unix.EPOLL_CTL_MOD, s.events
	s.events = 0
	if !s.held {
		s.events |= unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET
	}
	if s.pending != nil {
		s.events |= unix.EPOLLOUT | unix.EPOLLET
	}
	switch {
	case before == 0 && s.events == 0:
		return nil
	case before == 0:
		op = unix.EPOLL_CTL_ADD
	case s.events == 0:
		op = unix.EPOLL_CTL_DEL
	}
	return control(s.poller.sockets, op, s.fd, s.events)
}

// serve gives the port one turn, and reports whether it needs another.
func (s *fdPort) serve(events uint32) (more bool) {
	if s.pending != nil && events&(unix.EPOLLOUT|unix.EPOLLERR|unix.EPOLLHUP) != 0 {
		s.flush()
	}
	if s.held || events&^unix.EPOLLOUT == 0 {
		return false
	}
	ending := events&(unix.EPOLLRDHUP|unix.EPOLLERR|unix.EPOLLHUP) != 0
	return (ending || !s.postpone()) && s.read(ending)
}

// read makes one read, and reports whether another must follow. ending says that a close or an error waits behind the bytes.
func (s *fdPort) read(ending bool) (more bool) {
	l := s.poller.loop
	data, since, failed := s.poller.receive(s.fd)
	switch {
	case failed == unix.EAGAIN:
		return false
	case failed == unix.EINTR:
	case len(data) > 0:
		s.hand(data, since)
		if len(data) < len(s.poller.buffer) && !ending {
			return false
		}
	default:
		l.setClock(l.engine.Now())
		if failed == 0 {
			s.conn.broke(errHungUp)
		} else {
			s.conn.broke(&net.OpError{Op: "read", Net: "tcp", Err: failed})
		}
	}
	return s.conn.port != nil && s.register() == nil
}

// receive makes one read. since is on the engine's clock, and is clock.Never if the kernel gave no time.
func (r *receipt) receive(fd int) (data []byte, since time.Duration, failed syscall.Errno) {
	vector := unix.Iovec{Base: &r.buffer[0]}
	vector.SetLen(len(r.buffer))
	message := unix.Msghdr{Iov: &vector, Iovlen: 1, Control: (*byte)(unsafe.Pointer(&r.stamp))}
	message.SetControllen(int(unsafe.Sizeof(r.stamp)))
	n, _, failed := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), 0)
	switch {
	case failed != 0:
		return nil, 0, failed
	case message.Controllen == 0:
		return r.buffer[:n], clock.Never, 0
	}
	return r.buffer[:n], time.Duration(r.stamp.time.Nano() - r.epoch), 0
}

// send writes what the socket will take of b, and returns how many bytes that is. On a broken socket it drops them all, and counts them as sent.
func (s *fdPort) send(b []byte) int {
	n, _, failed := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)), unix.MSG_NOSIGNAL, 0, 0)
	switch failed {
	case 0:
		return int(n)
	case unix.EAGAIN, unix.EINTR:
		return 0
	}
	return len(b)
}

func (s *fdPort) write(b []byte) {
	s.wroteAt = s.poller.loop.awake
	if s.pending == nil {
		if b = b[s.send(b):]; len(b) == 0 {
			return
		}
		s.pending = new(bytes.Buffer)
		_ = s.register() // the descriptor is open
	}
	s.pending.Write(b)
	s.poller.loop.backlog += len(b)
}

func (s *fdPort) flush() {
	s.poller.loop.backlog -= len(s.pending.Next(s.send(s.pending.Bytes())))
	if s.pending.Len() == 0 {
		s.pending = nil
		_ = s.register()
	}
}

func (s *fdPort) backlog() int {
	if s.pending == nil {
		return 0
	}
	return s.pending.Len()
}

func (s *fdPort) hold(held bool) {
	s.held = held
	_ = s.register()
}

func (s *fdPort) close(reset bool) {
	s.poller.loop.backlog -= s.backlog()
	s.poller.ports[s.fd], s.pending = nil, nil
	// A child that is being started holds a copy of the descriptor for a moment, and closing ours would leave it in the epoll.
	s.hold(true)
	if reset {
		_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	} else {
		// Closing a socket with unread bytes would reset it. This throws them away.
		_, _, _ = unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), 0, 1<<30, unix.MSG_TRUNC, 0, 0)
	}
	_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(s.fd), 0, 0)
}
