package display

import (
	"slices"

	"wealdsim/results"
)

// Grid arranges cells as a table: a row for each thing that happened meanwhile, and a column for each flood.
// A place holds the worst cell that belongs there, or nil. The grid is empty unless some flood has several cells.
func Grid(cells []results.Cell) (floods, actions []string, grid [][]*results.Cell) {
	for _, c := range cells {
		if !slices.Contains(floods, c.Among) {
			floods = append(floods, c.Among)
		}
		if !slices.Contains(actions, c.Meanwhile) {
			actions = append(actions, c.Meanwhile)
		}
	}
	if len(actions) < 2 {
		return nil, nil, nil
	}
	for range actions {
		grid = append(grid, make([]*results.Cell, len(floods)))
	}
	for i, c := range cells {
		place := &grid[slices.Index(actions, c.Meanwhile)][slices.Index(floods, c.Among)]
		if *place == nil || (*place).Verdict == results.Pass || c.Verdict == results.Fail {
			*place = &cells[i]
		}
	}
	return floods, actions, grid
}
