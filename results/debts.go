package results

import (
	"maps"
	"slices"
	"strings"
)

// The debts that belong to no one kind of traffic.
const (
	OwedAnswers Debt = "answers"
	OwedReturns Debt = "returns"
)

// DebtSpec declares a debt. Means is a sentence that says what one of them is.
type DebtSpec struct {
	Debt  Debt
	Means string
}

var generalDebts = []DebtSpec{
	{OwedAnswers, "Each SUB and each RECON is answered."},
	{OwedReturns, "A newcomer, or a device after a fault, is connected and has caught up."},
}

// Debts lists the ledger's debts in the order of a report. Those that only a later release knows come last, with no sentence.
func (l Ledger) Debts() (all []DebtSpec) {
	rest := maps.Clone(l)
	for _, k := range append(Kinds(), Kind{Debts: generalDebts}) {
		for _, d := range k.Debts {
			if _, owed := l[d.Debt]; owed {
				all = append(all, d)
				delete(rest, d.Debt)
			}
		}
	}
	for _, debt := range slices.Sorted(maps.Keys(rest)) {
		all = append(all, DebtSpec{Debt: debt})
	}
	return all
}

// Words is the failure as a headline gives it, such as "too slow".
func (f Failure) Words() string { return strings.ReplaceAll(string(f), "-", " ") }
