// Package store keeps a hub's envelopes, in memory or on disk.
package store

import (
	"slices"

	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/wire"
)

// Memory is a store for virtual time, where it outlives a crash of the hub as a disk would.
// It is not safe for concurrent use.
type Memory struct {
	groups map[wire.ID]*memoryLog
	// listed is the history that Items last made up. Reconciliation looks for those hashes next.
	listed wire.Items
}

type memoryLog struct {
	// The first base envelopes are history, which takes no memory since old makes it when it is asked for.
	base   uint64
	old    func(seq uint64) wire.Envelope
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

// Age gives an empty group that many envelopes, from seq 1 on. old must always return the same one for a seq.
func (m *Memory) Age(group wire.ID, envelopes int, old func(seq uint64) wire.Envelope) {
	l := m.log(group)
	l.base, l.old = uint64(envelopes), old
}

// Append implements relay.Store.
func (m *Memory) Append(writes []*relay.Write) error {
	for _, w := range writes {
		e := &w.Envelope
		l := m.log(e.Group)
		if e.Seq = l.seqs[e.Hash]; e.Seq == 0 {
			w.Number(m.Head(e.Group) + 1)
			l.items, l.frames, l.seqs[e.Hash] = append(l.items, wire.Item{Seq: e.Seq, Hash: e.Hash}), append(l.frames, w.Frame), e.Seq
		}
	}
	return nil
}

// Head implements relay.Store.
func (m *Memory) Head(group wire.ID) uint64 {
	l := m.log(group)
	return l.base + uint64(len(l.items))
}

// Seq implements relay.Store.
func (m *Memory) Seq(group, hash wire.ID) uint64 {
	l := m.log(group)
	if seq := l.seqs[hash]; seq != 0 {
		return seq
	}
	for _, item := range m.listed {
		if item.Hash == hash && item.Seq <= l.base && l.old(item.Seq).Hash == hash {
			return item.Seq
		}
	}
	for seq := l.base; seq > 0; seq-- {
		if l.old(seq).Hash == hash {
			return seq
		}
	}
	return 0
}

// Items implements relay.Store.
func (m *Memory) Items(group wire.ID, lower, upper uint64) wire.Items {
	l := m.log(group)
	written := l.items.Between(lower, max(lower, upper))
	if max(lower, 1) > l.base {
		return written
	}
	m.listed = nil
	for seq := max(lower, 1); seq < upper && seq <= l.base; seq++ {
		m.listed = append(m.listed, wire.Item{Seq: seq, Hash: l.old(seq).Hash})
	}
	return slices.Concat(m.listed, written)
}

// Frame implements relay.Store.
func (m *Memory) Frame(group wire.ID, seq uint64) []byte {
	switch l := m.log(group); {
	case seq == 0 || seq > m.Head(group):
		return nil
	case seq <= l.base:
		return l.old(seq).PushFrame()
	default:
		return l.frames[seq-l.base-1]
	}
}
