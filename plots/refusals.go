package plots

import (
	"fmt"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// refusalGrid is the table of refusals as the page shows it.
type refusalGrid struct {
	Ways []results.Way
	Rows []refusalRow
	// Failed are the cells that failed. The grid links to the first in each square.
	Failed []failedRefusal
	Cells  int
}

type refusalRow struct {
	Request string
	Squares []refusalSquare
}

type refusalSquare struct {
	display.Square
	// Link is where a click on the square leads, and Anchor names the square's place in the list of all cells.
	Link, Anchor string
}

type failedRefusal struct {
	results.RefusalCell
	Anchor string
	Frames display.Block
}

func newRefusalGrid(s results.Summary) refusalGrid {
	requests, ways, squares := display.RefusalGrid(s.RefusalCells)
	g := refusalGrid{Ways: ways, Cells: len(s.RefusalCells)}
	for i, request := range requests {
		row := refusalRow{Request: request}
		for j, square := range squares[i] {
			shown := refusalSquare{Square: square, Anchor: fmt.Sprintf("refusals-%d-%d", i, j)}
			shown.Link = shown.Anchor
			for _, c := range square {
				if c.Witness == nil {
					continue
				}
				failed := failedRefusal{c, fmt.Sprintf("refusal-%d", len(g.Failed)), frameTable(s, *c.Witness)}
				if g.Failed = append(g.Failed, failed); shown.Link == shown.Anchor {
					shown.Link = failed.Anchor
				}
			}
			row.Squares = append(row.Squares, shown)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}
