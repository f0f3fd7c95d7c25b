package socket

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// portAtConnect leaves the choice of a source port until connect, which finds one in constant time.
func portAtConnect(_, _ string, c syscall.RawConn) error {
	return c.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1) // only speed depends on it
	})
}
