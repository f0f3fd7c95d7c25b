package commits

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
)

// This file is what becomes of commits in a restore. Those that the backup lacks are gone, since nothing has a device send one again, and
// their seqs go to later ones. A relay promises no more, so they are only counted.

// Rewound says that a group's commits from that seq on may be gone.
type Rewound struct {
	Group int
	From  uint64
}

func (d *debts) followRestores() {
	marks := make([]int, len(d.logs))
	observe.On(d.Stream, func(observe.BackingUp) {
		for g, l := range d.logs {
			marks[g] = len(l.entries)
		}
	})
	observe.On(d.Stream, func(observe.Restored) { d.rewind(marks) })
	observe.On(d.Stream, func(o observe.Ending) {
		for g, l := range d.logs {
			if d.Auditor(g) != nil && o.Flushed {
				d.Tally.Count(results.CommitsUndone, len(l.former))
			}
		}
	})
}

func (d *debts) rewind(marks []int) {
	undone := func(e *ledger.Entry) bool { return e.Frame.(*Commit).Seq >= uint64(marks[e.Group]) }
	for _, device := range d.Local() {
		for _, g := range d.Groups.Of(device.Index) {
			s := d.subscription(device.Index, int(g))
			s.next, s.ahead = min(s.next, uint64(marks[g])), nil
		}
		d.copies.Release(device.Index, results.InjectedFault, func(e *ledger.Entry) bool {
			if undone(e) && d.copies.Expired(e, device.Index) {
				d.copies.Break(e, device.Index, ledger.Lost)
			}
			return undone(e)
		})
	}
	for g := range d.logs {
		l := &d.logs[g]
		if l.former == nil {
			l.former = map[uint64]uint64{}
		}
		for seq := marks[g]; seq < len(l.entries); seq++ {
			if c := d.open[l.entries[seq].sum]; c != nil {
				c.Numbered = false // Its author has had no echo, and so sends it again as after any crash.
			} else if sum := l.entries[seq].sum; sum != 0 {
				l.former[sum] = uint64(seq)
			}
		}
		l.entries = l.entries[:marks[g]]
		observe.Emit(d.Stream, Rewound{g, uint64(marks[g])})
	}
}

// survived reports whether a commit is one that the backup may have lacked, and has come back under its own seq.
func (l *log) survived(sum, seq uint64) bool {
	was, known := l.former[sum]
	if known && was == seq {
		delete(l.former, sum)
	}
	return known && was == seq
}
