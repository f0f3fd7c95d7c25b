package socket

import (
	"net"
	"time"
)

// poller is how a loop waits for its sockets and reads them. Only wake may be called from another goroutine.
type poller interface {
	// adopt takes a socket over, and closes it if that fails.
	adopt(*net.TCPConn, *conn) (port, error)
	// poll gives some of the sockets that are ready their turn. more says that others are waiting for theirs.
	poll() (read int, more bool)
	// wait returns after that long at most. It returns sooner if the loop is woken or, with sockets set, one of them is ready.
	wait(d time.Duration, sockets bool)
	wake()
	// trace has the loop call f after the same hand-offs that a frame goes through, so that the measured lag includes them.
	trace(f func())
	close()
}

// port is a socket that a poller has adopted.
type port interface {
	// write never waits. What the socket does not take at once is copied, and is the backlog.
	write([]byte)
	backlog() int
	hold(bool)
	close(reset bool)
}
