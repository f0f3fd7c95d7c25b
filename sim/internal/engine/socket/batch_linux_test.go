package socket

import (
	"context"
	"net"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"wealdsim/sim/internal/engine/framing"
)

// dater keeps the time on the loop's clock at which each frame came.
type dater struct {
	listener
	dates []time.Duration
}

func (*dater) Opened()          {}
func (d *dater) Receive([]byte) { d.dates = append(d.dates, d.loop.clock.Now) }

func TestFramesThatAreReadTogetherKeepTheirOwnTimes(t *testing.T) {
	door, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer door.Close()
	ours, _ := net.Dial("tcp", door.Addr().String())
	theirs, _ := door.Accept()
	defer theirs.Close()
	// The test turns the loop by hand.
	l := (&Engine{epoch: time.Now().Add(-time.Second), ctx: context.Background()}).newLoop()
	l.poller, _ = newPoller(l)
	defer l.poller.close()
	d := &dater{}
	d.transport = &transport{loop: l, peer: d}
	d.conn = &conn{transport: d.transport}
	d.conn.open(newStream(ours))
	defer d.conn.end(true)
	port := d.conn.port.(*fdPort)

	var noticed []time.Duration
	for len(noticed) < 3 {
		_, _ = theirs.Write(framing.Append(nil, []byte{1}))
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(port.poller.sockets), Events: unix.POLLIN}}, -1)
		port.readyAt = l.engine.Now() // as if frames had been coming all along
		if l.awake = port.readyAt; port.postpone() {
			noticed = append(noticed, port.readyAt)
			continue
		}
		port.read(false) // a busy machine has held the test up, so it starts again
		noticed, d.dates = nil, nil
	}
	if len(d.dates) > 0 {
		t.Fatal("a frame was read at once")
	}
	port.poller.readOverdue(l.engine.Now() + time.Second)
	tooOld := l.engine.Now()-noticed[0] > longestCredit
	if len(d.dates) != 3 || (!tooOld && !slices.Equal(d.dates, noticed)) {
		t.Errorf("frames that were noticed at %v are dated %v", noticed, d.dates)
	}
}

func TestSocketsWithTheSameFramesAreNotAllReadInOnePass(t *testing.T) {
	for _, gap := range []time.Duration{time.Millisecond, 7 * time.Millisecond} {
		ports := make([]fdPort, 100)
		for now := time.Duration(0); now < time.Second; now += gap {
			read := 0
			for fd := range ports {
				s := &ports[fd]
				if s.fd = fd; s.full(now) {
					s.arrivals, read = nil, read+1
				} else if s.arrivals = append(s.arrivals, arrival{at: now}); len(s.arrivals) > batchArrivals || now-s.arrivals[0].at > batchFor {
					t.Fatalf("%d frames have waited %v", len(s.arrivals), now-s.arrivals[0].at)
				}
			}
			if read > len(ports)/2 {
				t.Fatalf("with a frame every %v, %d of %d sockets are read at %v", gap, read, len(ports), now)
			}
		}
	}
}
