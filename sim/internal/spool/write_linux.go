package spool

import (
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
