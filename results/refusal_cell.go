package results

import (
	"cmp"
	"slices"
)

// Way is a family of ways in which a request can be wrong.
type Way string

// The ways.
const (
	TooEarly       Way = "too early"
	OutOfTurn      Way = "out of turn"
	Unproved       Way = "key not proved"
	OtherWorkspace Way = "other workspace"
	NotPermitted   Way = "not permitted"
	UnknownGroup   Way = "unknown group"
	BadEncoding    Way = "encoding"
	BadContents    Way = "contents"
	OverSize       Way = "size"
	PastBudget     Way = "budget"
	PastDeadline   Way = "deadline"
)

// Ways lists every way in the order of a report.
func Ways() []Way {
	return []Way{TooEarly, OutOfTurn, Unproved, OtherWorkspace, NotPermitted, UnknownGroup, BadEncoding, BadContents, OverSize, PastBudget, PastDeadline}
}

// RefusalCell is one cell of the table of refusals: a request, one way of getting it wrong, and how that came out.
type RefusalCell struct {
	// Name is short and stable, so that an allowance can name the cell.
	Name    string `json:"name"`
	Request string `json:"request"`
	Way     Way    `json:"way"`
	// Tries says what is sent, and Wants what the relay must do about it.
	Tries string `json:"tries"`
	Wants string `json:"wants,omitempty"`
	// Check is the one that the cell counts for.
	Check CheckName `json:"check"`
	// Verdict is Pass, Fail, or NotExercised if the cell proved nothing.
	Verdict Verdict `json:"verdict"`
	// Skipped says that the run's own settings ruled the cell out. Unlike any other that proved nothing, it does not keep its check from passing.
	Skipped bool `json:"skipped,omitempty"`
	// Detail says why it failed or proved nothing, or what figure it found.
	Detail  string   `json:"detail,omitempty"`
	Witness *Witness `json:"witness,omitempty"`
}

// SortedRefusalCells returns the cells in the order of their names, since they end in no fixed order.
func SortedRefusalCells(cells []RefusalCell) []RefusalCell {
	return slices.SortedStableFunc(slices.Values(cells), func(a, b RefusalCell) int { return cmp.Compare(a.Name, b.Name) })
}
