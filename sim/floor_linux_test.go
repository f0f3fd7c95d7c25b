package sim

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/coder/websocket"
	"golang.org/x/sys/unix"

	"wealdsim/sim/internal/engine/framing"
)

func init() { readers["floor"] = floorReader }

// floorReader is a plain epoll loop that reads each socket as soon as it is ready, and parses nothing.
func floorReader(url string, devices, group int, frames *atomic.Int64) {
	epoll := must(unix.EpollCreate1(0))
	var socket net.Conn
	dial := func(_ context.Context, network, address string) (_ net.Conn, err error) {
		socket, err = net.Dial(network, address)
		return socket, err
	}
	how := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}}}
	for i := range devices {
		ws := must(joinHub(url, i/group, true, how))
		must(0, must(socket.(*net.TCPConn).SyscallConn()).Control(func(fd uintptr) {
			own := must(unix.Dup(int(fd)))
			must(0, unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, own, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(own)}))
		}))
		must(0, ws.CloseNow())
	}
	go func() {
		events, buffer, size := make([]unix.EpollEvent, 256), make([]byte, 64<<10), len(framing.Append(nil, bareBeat(0)))
		for total := 0; ; frames.Store(int64(total / size)) {
			ready, _ := unix.EpollWait(epoll, events, -1) // a signal gives -1
			for _, e := range events[:max(ready, 0)] {
				n, _ := unix.Read(int(e.Fd), buffer)
				total += max(n, 0)
			}
		}
	}()
}
