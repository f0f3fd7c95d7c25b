//go:build linux

package spool

import (
	"io"
	"syscall"
	"unsafe"
)

// writeNow returns how much the socket took without waiting. As it never blocks, the
// scheduler is not told of it: that would wake Go's monitor thread for each burst of writes.
func writeNow(fd uintptr, b []byte) int {
	n, _, err := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
	if err != 0 {
		return 0
	}
	return int(n)
}

// Read waits in Go's poller, and for the same reason does not tell the scheduler of the read itself.
func (s *Conn) Read(b []byte) (int, error) {
	if s.raw == nil || len(b) == 0 {
		return s.Conn.Read(b)
	}
	var n uintptr
	var failed syscall.Errno
	err := s.raw.Read(func(fd uintptr) bool {
		n, _, failed = syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
		return failed != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case failed != 0:
		return 0, failed
	case n == 0:
		return 0, io.EOF
	}
	return int(n), nil
}
