package terminal

import (
	"io"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/results"
)

// ledger writes what the relay owed, and how those debts ended. Results from early releases have no ledger.
func ledger(w io.Writer, s results.Summary) {
	if len(s.Ledger) == 0 {
		return
	}
	alarming := func(n int64) string {
		if n == 0 {
			return "0"
		}
		return words.Count(n) + " !"
	}
	rows := [][]string{{heading(s, "LEDGER"), "OWED", "PAID", "LATE", "RELEASED", "BROKEN", "UNOWED"}}
	for _, d := range s.Ledger.Debts() {
		b := s.Ledger[d.Debt]
		rows = append(rows, []string{
			string(d.Debt), words.Count(b.Owed), words.Count(b.Paid), alarming(b.Late), words.Count(b.Released), alarming(b.Broken), words.Count(b.Unowed),
		})
	}
	Table(w, append(rows, []string{display.LedgerColumns}))
}
