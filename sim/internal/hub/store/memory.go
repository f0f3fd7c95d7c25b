// Package store keeps a hub's envelopes, in memory or on disk.
package store

import (
	"cmp"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// Memory is a store for virtual time, where it outlives a crash of the hub as a disk would.
// It is not safe for concurrent use.
type Memory struct{ groups map[wire.ID]*memoryLog }

type memoryLog struct {
	past   *derived
	items  wire.Items
	frames [][]byte
	seqs   map[wire.ID]uint64
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{groups: map[wire.ID]*memoryLog{}} }

func (m *Memory) log(group wire.ID) *memoryLog {
	l := m.groups[group]
	if l == nil {
		l = &memoryLog{seqs: map[wire.ID]uint64{}}
		m.groups[group] = l
	}
	return l
}

// Age gives empty groups the envelopes that they are to hold before the run.
func (m *Memory) Age(pasts []Past) error {
	for _, p := range pasts {
		m.log(p.Group).past = derive(p)
	}
	return nil
}

// Append implements relay.Store.
func (m *Memory) Append(writes []*relay.Write) error {
	for _, w := range writes {
		e := &w.Envelope
		l := m.log(e.Group)
		if e.Seq = l.seqs[e.Hash]; e.Seq <= w.Deleted {
			w.Number(m.Head(e.Group) + 1)
			l.items, l.frames, l.seqs[e.Hash] = append(l.items, wire.Item{Seq: e.Seq, Hash: e.Hash}), append(l.frames, w.Frame), e.Seq
		}
	}
	return nil
}

// Head implements relay.Store.
func (m *Memory) Head(group wire.ID) uint64 {
	l := m.log(group)
	return l.past.head() + uint64(len(l.items))
}

// Removed implements relay.Store.
func (m *Memory) Removed(group wire.ID) uint64 { return m.log(group).past.held().Removed }

// Seq implements relay.Store.
func (m *Memory) Seq(group, hash wire.ID) uint64 {
	l := m.log(group)
	return cmp.Or(l.seqs[hash], l.past.seq(hash))
}

// Items implements relay.Store.
func (m *Memory) Items(group wire.ID, lower, upper uint64) wire.Items {
	l := m.log(group)
	return l.past.before(l.items.Between(lower, max(lower, upper)), lower, upper)
}

// Frame implements relay.Store.
func (m *Memory) Frame(group wire.ID, seq uint64) []byte {
	switch l := m.log(group); {
	case seq > m.Head(group):
		return nil
	case seq <= l.past.head():
		return l.past.frame(seq)
	default:
		return l.frames[seq-l.past.head()-1]
	}
}
