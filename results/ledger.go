package results

// Debt names one kind of thing that a relay owes, such as the acks of envelopes or the copies of beats.
type Debt string

// Balance is how the debts of one kind ended. Each debt is one frame for one device, and ends in exactly one way.
type Balance struct {
	Owed int64 `json:"owed"`
	// Paid came intact, in order and in time, and Late came after the service level.
	Paid int64 `json:"paid"`
	Late int64 `json:"late"`
	// Released had a cause that the run can show to have touched that very sender or reader. Broken is all the rest.
	Released int64 `json:"released"`
	Broken   int64 `json:"broken"`
	// Unowed counts the frames of this kind that arrived and paid no debt, such as duplicates.
	Unowed int64 `json:"unowed"`
}

// Open is how many debts have not ended yet. It is 0 at the end of every run.
func (b Balance) Open() int64 { return b.Owed - b.Paid - b.Late - b.Released - b.Broken }

// Plus returns b with o added that many times.
func (b Balance) Plus(o Balance, n int64) Balance {
	return Balance{b.Owed + n*o.Owed, b.Paid + n*o.Paid, b.Late + n*o.Late, b.Released + n*o.Released, b.Broken + n*o.Broken, b.Unowed + n*o.Unowed}
}

// Ledger has a balance for each kind of debt that a run gave rise to.
type Ledger map[Debt]Balance

// Add counts in the ledger of another part of the run.
func (l *Ledger) Add(o Ledger) {
	if *l == nil && len(o) > 0 {
		*l = Ledger{}
	}
	for debt, b := range o {
		(*l)[debt] = (*l)[debt].Plus(b, 1)
	}
}

// Failure says in which way a run failed. Where several apply, it is the first of them.
type Failure string

// The failures.
const (
	BrokeARule    Failure = "broke-a-rule"
	TooSlow       Failure = "too-slow"
	OverThreshold Failure = "over-a-threshold"
)
