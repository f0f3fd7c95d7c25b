package socket

import (
	"bytes"
	"net"
	"sync/atomic"
	"time"

	"wealdsim/sim/internal/engine/spool"
)

// goroutines is the poller that works on any system. Each socket has a goroutine, which reads it and dates what it has read.
type goroutines struct {
	loop  *loop
	woken chan struct{}
	timer *time.Timer
}

func newGoroutines(l *loop) *goroutines {
	return &goroutines{loop: l, woken: make(chan struct{}, 1), timer: time.NewTimer(0)}
}

func (*goroutines) poll() (read int, more bool) { return 0, false }

func (g *goroutines) wait(d time.Duration, _ bool) {
	g.timer.Reset(d)
	select {
	case <-g.woken:
	case <-g.timer.C:
	}
}

func (g *goroutines) wake() {
	select {
	case g.woken <- struct{}{}:
	default:
	}
}

func (g *goroutines) trace(f func()) {
	g.loop.engine.running.Go(func() { g.loop.post(event{do: f}) })
}

func (g *goroutines) close() { g.timer.Stop() }

// readerPort is a socket with a goroutine that reads it.
type readerPort struct {
	loop    *loop
	tcp     *net.TCPConn
	spool   *spool.Conn
	held    atomic.Pointer[chan struct{}] // set while reading is held
	counted int                           // its share of the loop's backlog
}

func (g *goroutines) adopt(tcp *net.TCPConn, c *conn) (port, error) {
	p := &readerPort{loop: g.loop, tcp: tcp, spool: spool.New(tcp, 2*maxBacklog)}
	g.loop.engine.running.Go(func() { p.read(c) })
	return p, nil
}

func (p *readerPort) read(c *conn) {
	for buffer := make([]byte, 4<<10); ; {
		n, err := p.spool.Read(buffer)
		if held := p.held.Load(); held != nil {
			<-*held
		}
		data := bytes.Clone(buffer[:n])
		posted := p.loop.post(event{do: func() {
			if c.take(data); err != nil {
				c.broke(hungUp(err))
			}
		}})
		if err != nil || !posted {
			return
		}
	}
}

func (p *readerPort) write(b []byte) {
	_, _ = p.spool.Write(b)
	p.backlog()
}

func (p *readerPort) backlog() int {
	n := p.spool.Backlog()
	p.loop.backlog, p.counted = p.loop.backlog+n-p.counted, n
	return n
}

func (p *readerPort) hold(held bool) {
	if held {
		p.held.Store(new(make(chan struct{})))
	} else if held := p.held.Swap(nil); held != nil {
		close(*held)
	}
}

func (p *readerPort) close(reset bool) {
	if reset {
		_ = p.tcp.SetLinger(0)
	}
	_ = p.tcp.Close()
	p.hold(false)
	p.loop.backlog -= p.counted
}
