package socket

import (
	"sync"

	"wealdsim/sim/internal/engine/feed"
)

// This file carries facts between the shards of a workspace: from loop to loop, and to and from other processes.

// mailbox is the facts that wait for a loop. It needs no limit, since the shards stop the load if one of them falls silent.
type mailbox struct {
	mu             sync.Mutex
	waiting, spare []feed.Fact
	// news says that the loop has taken facts since it last released the frames that waited for them.
	news bool
}

func (m *mailbox) put(facts ...feed.Fact) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting = append(m.waiting, facts...)
}

// publish gives a fact to the other loops and workers. It wakes no loop: each pulls its facts on every turn, and when an unknown frame arrives.
func (l *loop) publish(fact feed.Fact) {
	for _, other := range l.engine.loops {
		if other != l {
			other.mail.put(fact)
		}
	}
	if tell := l.engine.cfg.Tell; tell != nil {
		tell(fact)
	}
}

func (l *loop) pull() {
	m := &l.mail
	m.mu.Lock()
	facts := m.waiting
	m.waiting, m.spare = m.spare, nil
	m.mu.Unlock()
	for _, fact := range facts {
		l.fleet.Take(fact)
	}
	clear(facts)
	m.spare, m.news = facts[:0], m.news || len(facts) > 0
}

// Take hands over facts from another process, with their times on this engine's clock. Any goroutine may call it until Close.
func (e *Engine) Take(facts []feed.Fact) {
	for _, l := range e.loops {
		l.mail.put(facts...)
		l.poller.wake()
	}
}
