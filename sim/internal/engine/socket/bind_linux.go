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

// narrow gives a probe's connection the small segments of a real network. The relay's kernel sizes its
// buffer by them, and on loopback it would otherwise take in megabytes before the relay's queue began to fill.
func narrow(_, _ string, c syscall.RawConn) error {
	return c.Control(func(fd uintptr) {
		// Without these, the flood may fail to fill the queue, and the check says so.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_MAXSEG, 1200)
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF, probeBuffer)
	})
}
