package server

import "time"

const (
	// writeEvery is the least mean time between writes. If they would come faster, the hub rests, so that frames gather and each write carries more.
	writeEvery = 40 * time.Microsecond
	// burst is how much idle time the hub may save up, so that it can write a few fan-outs in a row without resting.
	burst = 100 * time.Millisecond
	// maxRest is the most that gathering adds to a frame's wait. Checks allow a busy relay 50 ms over a calm one.
	maxRest = 30 * time.Millisecond
	// crowd is how many connections must be waiting before an ack is moved ahead of them.
	crowd = 256
)

// outbound decides which connection is written next. It works in rounds, each of which serves the connections
// that were waiting when it began, in order. A write costs far more than a frame in it, so when
// writes come faster than writeEvery it rests between rounds, and the next round's writes carry more.
type outbound struct {
	waiting line
	// A connection in hurried is written before the round goes on, and one in pressing even during a rest. Both also keep their places in waiting.
	hurried, pressing line

	round int       // turns left in this round
	due   time.Time // when the next round may begin
}

// next returns the connection whose turn it is. If it returns nil while some are waiting, they must wait until due.
func (o *outbound) next(clock func() time.Time) *conn {
	if o.hurried.len() > 0 {
		return o.hurried.pop()
	}
	if o.round == 0 && o.waiting.len() > 0 {
		o.begin(clock())
	}
	if o.round > 0 {
		o.round--
		if o.round == 0 {
			if latest := clock().Add(maxRest); o.due.After(latest) {
				o.due = latest
			}
		}
		c := o.waiting.pop()
		c.waiting = false
		return c
	}
	for o.pressing.len() > 0 {
		c := o.pressing.pop()
		c.pressing = false
		if c.cannotRest() {
			return c
		}
	}
	return nil
}

// begin starts a round if one is due.
func (o *outbound) begin(now time.Time) {
	if now.Before(o.due) {
		return
	}
	if earliest := now.Add(-burst); o.due.Before(earliest) {
		o.due = earliest
	}
	o.round = o.waiting.len()
	o.due = o.due.Add(time.Duration(o.round) * writeEvery)
}

// add notes that a connection has something to send, and reports whether it was newly put in a line.
func (o *outbound) add(c *conn) (placed bool) {
	if !c.waiting {
		c.waiting, placed = true, true
		o.waiting.push(c)
	}
	if !c.pressing && c.cannotRest() {
		c.pressing, placed = true, true
		o.pressing.push(c)
	}
	return placed
}

// hurry moves a connection ahead of a long round, so that its ack does not wait for every other connection's beats.
func (o *outbound) hurry(c *conn) {
	if c.waiting && o.waiting.len() > crowd {
		o.hurried.push(c)
	}
}

// cannotRest reports whether a connection must be written even during a rest: it waits for an answer, or its queue is filling up.
func (c *conn) cannotRest() bool { return c.answered || c.rules.Filling() }

// line is a first-in, first-out queue of connections.
type line struct {
	conns []*conn
	head  int
}

func (l *line) len() int { return len(l.conns) - l.head }

func (l *line) push(c *conn) {
	if len(l.conns) == cap(l.conns) && l.head > l.len() {
		n := copy(l.conns, l.conns[l.head:])
		clear(l.conns[n:])
		l.conns, l.head = l.conns[:n], 0
	}
	l.conns = append(l.conns, c)
}

func (l *line) pop() *conn {
	c := l.conns[l.head]
	l.conns[l.head] = nil
	l.head++
	return c
}
