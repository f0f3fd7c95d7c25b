package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/nats-io/nats.go"

	"wealdsim/sim/internal/engine/feed"
)

// This file carries the feed between workers that share a workspace.

const (
	// stampEvery is how often a worker sends a batch even if it has no facts, so that the others can bound its clock.
	stampEvery = 50 * time.Millisecond
	// mostFacts keeps a batch within the payload that a NATS server allows by default.
	mostFacts = 128
)

// batch is one message on the feed: some facts of one worker, with what the others need to translate their times.
type batch struct {
	Part, Number int
	// At is the time on the sender's clock. Behind is, by part, the most that each worker's clock can be behind the sender's.
	At     time.Duration
	Behind []time.Duration
	Facts  []feed.Fact
}

// bridge is one worker's end of the feed. NATS bounds what waits in either direction, and a batch that it drops ends the job.
type bridge struct {
	part    int
	wake    chan struct{}
	stopped chan struct{}
	running sync.WaitGroup

	mu      sync.Mutex
	waiting []feed.Fact
	peers   []peer
	err     error
	closed  bool
}

// peer is another worker: the number of its next batch, and how its clock stands to ours.
type peer struct {
	next int
	offset
}

func newBridge(part, parts int) *bridge {
	b := &bridge{part: part, wake: make(chan struct{}, 1), stopped: make(chan struct{}), peers: make([]peer, parts)}
	for i := range b.peers {
		b.peers[i].offset = newOffset()
	}
	return b
}

// tell may be called from any goroutine, and does not block.
func (b *bridge) tell(fact feed.Fact) {
	b.mu.Lock()
	b.waiting = append(b.waiting, fact)
	b.mu.Unlock()
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// open starts to carry facts. now is this worker's clock, and take is given the others' facts on that clock.
func (b *bridge) open(conn *nats.Conn, subject string, now func() time.Duration, take func([]feed.Fact)) (closeBridge func(), err error) {
	sub, err := conn.Subscribe(subject, func(m *nats.Msg) { b.hear(m.Data, now(), take) })
	if err != nil {
		return nil, err
	}
	b.running.Go(func() {
		tick := time.NewTicker(stampEvery)
		defer tick.Stop()
		for number := 1; ; {
			select {
			case <-b.stopped:
				return
			case <-b.wake:
			case <-tick.C:
			}
			for _, next := range b.batches() {
				next.Number, next.At, number = number, now(), number+1
				encoded, err := cbor.Marshal(next)
				b.fail(cmp.Or(err, conn.Publish(subject, encoded)))
			}
		}
	})
	return func() {
		close(b.stopped)
		b.running.Wait()
		_ = sub.Unsubscribe() // the connection may be gone
		b.mu.Lock()
		defer b.mu.Unlock()
		b.closed = true
	}, nil
}

// batches takes all the facts that wait, and returns at least one batch.
func (b *bridge) batches() []batch {
	b.mu.Lock()
	defer b.mu.Unlock()
	empty := batch{Part: b.part}
	for _, p := range b.peers {
		empty.Behind = append(empty.Behind, p.behind())
	}
	all := []batch{empty}
	if len(b.waiting) > 0 {
		all = nil
	}
	for facts := range slices.Chunk(b.waiting, mostFacts) {
		empty.Facts = facts
		all = append(all, empty)
	}
	b.waiting = nil
	return all
}

func (b *bridge) hear(data []byte, now time.Duration, take func([]feed.Fact)) {
	var heard batch
	if cbor.Unmarshal(data, &heard) != nil || heard.Part < 0 || heard.Part >= len(b.peers) || len(heard.Behind) != len(b.peers) {
		b.fail(errors.New("the feed held something that no worker sent"))
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	p := &b.peers[heard.Part]
	if p.next != 0 && heard.Number != p.next {
		b.err = cmp.Or(b.err, fmt.Errorf("NATS lost some of worker %d's news of its devices", heard.Part+1))
	}
	if heard.Part == b.part || b.err != nil || b.closed {
		return
	}
	p.next = heard.Number + 1
	p.note(heard.At, now)
	for i := range heard.Facts {
		heard.Facts[i].When = p.translate(heard.Facts[i].When.Earliest, heard.Behind[b.part])
	}
	if len(heard.Facts) > 0 {
		take(heard.Facts)
	}
}

func (b *bridge) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.err = cmp.Or(b.err, err)
}

// failure says why the feed can no longer be trusted, or returns nil.
func (b *bridge) failure() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}
