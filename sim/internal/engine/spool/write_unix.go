//go:build unix && !linux

package spool

import "syscall"

// writeNow returns how much the socket took without waiting.
func writeNow(fd uintptr, b []byte) int {
	n, _ := syscall.Write(int(fd), b)
	return max(n, 0)
}
