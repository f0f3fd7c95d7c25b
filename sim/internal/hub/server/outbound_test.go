package server

import (
	"testing"
	"time"

	"wealdsim/sim/internal/hub/relay"
)

// bench is an outbound with its connections, on a clock that only the test moves.
type bench struct {
	outbound
	hub   *relay.Hub
	conns []*conn
	now   time.Time
}

func newBench(devices int) *bench {
	b := &bench{hub: relay.New(relay.Config{}), now: time.Unix(1e9, 0)}
	for range devices {
		c := &conn{}
		c.rules = b.hub.Open(func() { b.add(c) })
		b.conns = append(b.conns, c)
	}
	return b
}

func (b *bench) fanOut() {
	for _, c := range b.conns {
		c.rules.ReplyWith([]byte{0})
	}
}

// write empties the queues of all whose turn has come, and returns them in order.
func (b *bench) write() (order []*conn) {
	clock := func() time.Time { return b.now }
	for c := b.next(clock); c != nil; c = b.next(clock) {
		for b.hub.Next(c.rules) != nil {
		}
		c.answered, order = false, append(order, c)
	}
	return order
}

// resting returns a bench at the start of its longest rest, with a frame queued for everyone.
func resting() *bench {
	b := newBench(int((burst + 2*maxRest) / writeEvery))
	b.fanOut()
	b.write()
	b.fanOut()
	return b
}

func TestAnAckGoesAheadOfACrowdAndKeepsItsOwnTurn(t *testing.T) {
	const many = 1000
	b := newBench(many)
	b.fanOut()
	author := b.conns[many-1]
	b.hurry(author)
	if order := b.write(); len(order) != many+1 || order[0] != author || order[many] != author || author.waiting {
		t.Errorf("%d turns; the author is first: %v", len(order), order[0] == author)
	}
}

func TestALightLoadNeverWaits(t *testing.T) {
	const devices = 500
	b := newBench(devices)
	for i := range 100 {
		if i%4 == 0 {
			b.now = b.now.Add(100 * time.Millisecond)
		}
		b.fanOut()
		if n := len(b.write()); n != devices {
			t.Fatalf("fan-out %d reached %d devices at once", i, n)
		}
	}
}

func TestAHeavyLoadGathersUntilTheRestEnds(t *testing.T) {
	b := resting()
	b.now = b.now.Add(maxRest - 1)
	b.fanOut()
	if n := len(b.write()); n != 0 {
		t.Errorf("%d writes during the rest", n)
	}
	b.now = b.now.Add(1)
	if n := len(b.write()); n != len(b.conns) || b.hub.Stats.QueuedFrames != 0 {
		t.Errorf("%d writes after the rest left %d frames", n, b.hub.Stats.QueuedFrames)
	}
}

func TestARestHoldsBackNoAnswerAndFillsNoQueue(t *testing.T) {
	for name, press := range map[string]func(*bench, *conn){
		"an answer":     func(b *bench, c *conn) { c.answered = true; b.add(c) },
		"a large frame": func(_ *bench, c *conn) { c.rules.ReplyWith(make([]byte, 64<<10)) },
		"many frames": func(_ *bench, c *conn) {
			for range 31 {
				c.rules.ReplyWith([]byte{0})
			}
		},
	} {
		b := resting()
		c := b.conns[7]
		press(b, c)
		if order := b.write(); len(order) != 1 || order[0] != c {
			t.Errorf("%s: %d writes, want only that connection's", name, len(order))
		}
	}
}

// BenchmarkGathering counts the frames in a write for the fan-outs of one steady workspace, as if writing took no time.
func BenchmarkGathering(b *testing.B) {
	const devices, fanOuts, over = 3200, 2240, 10 * time.Second
	for b.Loop() {
		hub, writes := newBench(devices), 0
		for range fanOuts {
			hub.now = hub.now.Add(over / fanOuts)
			hub.fanOut()
			writes += len(hub.write())
		}
		b.ReportMetric(devices*fanOuts/float64(writes), "frames/write")
	}
}
