package files

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
)

// A file that was shared since a backup began may be gone after its restore. Nothing has a device upload one again, and a relay
// promises no more. So its sender asks for it once, and it is only counted.

func (m *Module) followRestores() {
	observe.On(m.Stream, func(observe.BackingUp) { m.sinceBackup = []*File{} })
	observe.On(m.Stream, func(observe.Restored) {
		for _, f := range m.sinceBackup {
			if sender := m.Devices[f.Sender]; !f.doubtful && sender != nil && !sender.Departed() {
				m.client(sender).download(f)
			}
			f.doubtful = true
		}
	})
}

// shared notes that an envelope names a file.
func (m *Module) shared(f *File) {
	if m.sinceBackup != nil {
		m.sinceBackup = append(m.sinceBackup, f)
	}
}

// undone ends the download of a file that the relay does not have, if a restore may have taken it away, and reports whether it has.
func (a *attempt) undone() bool {
	f, me := a.job.File, a.device.Index
	if !f.doubtful {
		return false
	}
	if f.Sender == me && !f.counted {
		f.counted = true
		a.Tally.Count(results.FilesUndone, 1)
	}
	a.account.Release(me, results.InjectedFault, func(e *ledger.Entry) bool { return e == &a.debt })
	a.finish()
	return true
}
