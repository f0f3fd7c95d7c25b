package results

import (
	"cmp"
	"slices"
)

// Cell is one probe that stopped reading: what filled its queue, what happened meanwhile, and how it came out.
type Cell struct {
	// Among and Meanwhile are as a stall-probe event has them. Meanwhile is empty if nothing was tried.
	Among     string `json:"among"`
	Meanwhile string `json:"meanwhile"`
	// State is empty if the probe could not be run to its end.
	State CellState `json:"state"`
	// Verdict is Pass if the promises allow that state, Fail if they do not, and NotExercised if the probe proved nothing.
	Verdict Verdict `json:"verdict"`
	// Check is the one that the cell counts for.
	Check CheckName `json:"check"`
	// Detail says why it failed, or why it proved nothing.
	Detail  string   `json:"detail,omitempty"`
	Witness *Witness `json:"witness,omitempty"`
}

// SortedCells returns the cells row by row, each in the order in which it was probed.
func SortedCells(cells []Cell) []Cell {
	return slices.SortedStableFunc(slices.Values(cells), func(a, b Cell) int { return cmp.Compare(a.Among, b.Among) })
}

// CellState is how a probe stood once it had read all that was queued for it.
type CellState string

// The states.
const (
	Whole        CellState = "whole"        // it had all that may not be shed
	Told         CellState = "told"         // it was downgraded, and fetched what it had missed
	Disconnected CellState = "disconnected" // the relay ended its connection
	Untold       CellState = "untold"       // it was connected, lacked something, and had had no word of that
)

// Outcome is the cell in a word or two. A nil cell was not probed.
func (c *Cell) Outcome() string {
	switch {
	case c == nil:
		return "-"
	case c.Verdict == Fail:
		return "FAIL: " + string(c.State)
	case c.Verdict != Pass:
		return "unproven"
	}
	return string(c.State)
}
