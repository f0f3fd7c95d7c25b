package socket

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Most of what a frame costs is the kernel's work for one read, which sends a TCP ack. So a busy socket is read for several frames
// at a time. Each arrival is still noticed at once, and asking how many bytes wait, which is cheap, gives every byte its time.
const (
	// batchFor is how long bytes may wait for more, and overdueAfter how long if no more come.
	batchFor, overdueAfter = 180 * time.Millisecond, 200 * time.Millisecond
	// quietAfter is the longest gap between a socket's frames at which they still wait for each other.
	quietAfter = 75 * time.Millisecond
	// These keep what waits to a small part of the socket's buffer, so that the relay never finds its window closing.
	batchBytes, batchArrivals = 16 << 10, 36
	// A workspace's sockets get the same frames, so with equal limits all would be read in one long pass.
	// Each takes its own share of batchFor and batchArrivals instead, from leastShare to wholeShare.
	leastShare, wholeShare = 24, 36
	// promptFor is how long a device that has sent something is read at once, since it may have to act on the answer.
	promptFor = 300 * time.Millisecond
)

// batch is the bytes that wait in one socket.
type batch struct {
	arrivals []arrival
	// readyAt is when the socket last had something new, and wroteAt when it was last written to.
	readyAt, wroteAt time.Duration
}

// arrival says that so many bytes were waiting at that time.
type arrival struct {
	bytes int
	at    time.Duration
}

// waiting is a socket that has had bytes waiting since that time, unless it has been read meanwhile.
type waiting struct {
	port  *fdPort
	since time.Duration
}

// full reports whether a socket's batch has reached its limit of arrivals or of time.
func (s *fdPort) full(now time.Duration) bool {
	share := leastShare + s.fd%(wholeShare-leastShare+1)
	return len(s.arrivals) >= batchArrivals*share/wholeShare ||
		(len(s.arrivals) > 0 && now-s.arrivals[0].at >= batchFor*time.Duration(share)/wholeShare)
}

// postpone notes when a socket's new bytes arrived, and reports whether reading them can wait until more have come.
func (s *fdPort) postpone() bool {
	p := s.poller
	now, before := p.loop.engine.Now(), s.readyAt
	s.readyAt = now
	if s.full(now) || now-before > quietAfter || now-s.wroteAt < promptFor || s.conn.transport.probing {
		return false
	}
	var bytes int32
	_, _, failed := unix.RawSyscall(unix.SYS_IOCTL, uintptr(s.fd), unix.SIOCINQ, uintptr(unsafe.Pointer(&bytes)))
	if failed != 0 || bytes == 0 || bytes > batchBytes {
		return false
	}
	if len(s.arrivals) == 0 {
		p.postponed = append(p.postponed, waiting{s, now})
	}
	s.arrivals = append(s.arrivals, arrival{int(bytes), now})
	return true
}

// hand gives the connection the bytes of one read, cut up by the times at which they arrived. The last byte arrived at since.
func (s *fdPort) hand(data []byte, since time.Duration) {
	l, done := s.poller.loop, 0
	l.setClock(l.engine.Now())
	for _, a := range s.arrivals {
		if end := min(a.bytes, len(data)); end > done {
			l.received(s.conn, data[done:end], min(a.at, since))
			done = end
		}
	}
	if s.arrivals = s.arrivals[:0]; done < len(data) {
		l.received(s.conn, data[done:], since)
	}
}

// readOverdue reads the sockets whose bytes have waited long enough, and to which no more have come.
func (p *epoller) readOverdue(now time.Duration) {
	for ; len(p.postponed) > 0 && now-p.postponed[0].since > overdueAfter; p.postponed = p.postponed[1:] {
		w := p.postponed[0]
		if s := w.port; len(s.arrivals) > 0 && s.arrivals[0].at == w.since && !s.held {
			s.read(false)
		}
	}
}
