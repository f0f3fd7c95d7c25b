package plots

import (
	"wealdsim/internal/words"
	"wealdsim/results"
)

// balance is a row of the ledger.
type balance struct {
	results.DebtSpec
	Sums []sum
}

type sum struct {
	Text     string
	Alarming bool
}

func balances(l results.Ledger) (rows []balance) {
	plain := func(n int64) sum { return sum{Text: words.Count(n)} }
	alarming := func(n int64) sum { return sum{words.Count(n), n != 0} }
	for _, d := range l.Debts() {
		b := l[d.Debt]
		rows = append(rows, balance{d, []sum{plain(b.Owed), plain(b.Paid), alarming(b.Late), plain(b.Released), alarming(b.Broken), plain(b.Unowed)}})
	}
	return rows
}
