package plots

import (
	"cmp"
	"fmt"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// grid is the table of probes as the page shows it.
type grid struct {
	Floods []string
	Rows   []gridRow
	// Explained are the cells that failed or proved nothing. The grid links to each.
	Explained []gridCell
}

type gridRow struct {
	Meanwhile string
	Cells     []gridCell
}

type gridCell struct {
	*results.Cell
	Class  results.Verdict
	Anchor string
	Title  string
	Frames display.Block
}

func newGrid(s results.Summary) (g grid) {
	floods, actions, cells := display.Grid(s.Cells)
	g.Floods = floods
	for i, action := range actions {
		row := gridRow{Meanwhile: cmp.Or(action, "nothing")}
		for j, c := range cells[i] {
			shown := gridCell{Cell: c, Class: results.NotExercised}
			if c != nil {
				shown.Class = c.Verdict
			}
			if c != nil && c.Verdict != results.Pass {
				shown.Anchor, shown.Title = fmt.Sprintf("cell-%d-%d", i, j), fmt.Sprintf("Among %s, %s", c.Among, row.Meanwhile)
				if c.Witness != nil {
					shown.Frames = frameTable(s, *c.Witness)
				}
				g.Explained = append(g.Explained, shown)
			}
			row.Cells = append(row.Cells, shown)
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}
