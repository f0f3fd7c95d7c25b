package display

import (
	"fmt"
	"slices"

	"wealdsim/results"
)

// Square is the cells of the table of refusals that get one request wrong in one family of ways.
type Square []results.RefusalCell

func (s Square) count(is func(results.RefusalCell) bool) (n int) {
	for _, c := range s {
		if is(c) {
			n++
		}
	}
	return n
}

func (s Square) failed() int {
	return s.count(func(c results.RefusalCell) bool { return c.Verdict == results.Fail })
}

func (s Square) held() int {
	return s.count(func(c results.RefusalCell) bool { return c.Verdict == results.Pass })
}

// Verdict is that of its worst cell. Those that were skipped count only if all were.
func (s Square) Verdict() results.Verdict {
	switch skipped := s.count(func(c results.RefusalCell) bool { return c.Skipped }); {
	case s.failed() > 0:
		return results.Fail
	case s.held()+skipped < len(s):
		return results.Inconclusive
	case s.held() > 0:
		return results.Pass
	}
	return results.NotExercised
}

// Outcome is the square in a word or two: how many of its cells failed, or else how many held.
func (s Square) Outcome() string {
	switch {
	case len(s) == 0:
		return ""
	case s.failed() > 0:
		return fmt.Sprintf("%d FAIL", s.failed())
	case s.Verdict() == results.Inconclusive:
		return fmt.Sprintf("%d/%d ?", s.held(), len(s))
	case s.held() < len(s):
		return fmt.Sprintf("%d/%d", s.held(), len(s))
	}
	return fmt.Sprint(len(s))
}

// RefusalGrid arranges cells as a table: a row for each request, and a column for each way of being wrong that was tried.
func RefusalGrid(cells []results.RefusalCell) (requests []string, ways []results.Way, grid [][]Square) {
	for _, c := range cells {
		requests = append(requests, c.Request)
	}
	slices.Sort(requests)
	requests = slices.Compact(requests)
	ways = slices.DeleteFunc(results.Ways(), func(way results.Way) bool {
		return !slices.ContainsFunc(cells, func(c results.RefusalCell) bool { return c.Way == way })
	})
	for range requests {
		grid = append(grid, make([]Square, len(ways)))
	}
	for _, c := range cells {
		if column := slices.Index(ways, c.Way); column >= 0 {
			square := &grid[slices.Index(requests, c.Request)][column]
			*square = append(*square, c)
		}
	}
	return requests, ways, grid
}

// refusals lists the cells that failed or proved nothing. The whole grid is too wide for a terminal, and is on the page.
func refusals(cells []results.RefusalCell) Block {
	b := Block{Head: []string{"Cell of the table of refusals", "Outcome"}, Prose: true, Medium: TerminalOnly}
	alike := map[string]int{}
	for _, c := range cells {
		if c.Verdict == results.NotExercised && !c.Skipped {
			alike[c.Detail]++
		}
	}
	for _, c := range cells {
		switch n := alike[c.Detail]; {
		case c.Verdict == results.Fail:
			b.Add(c.Name, "FAIL: "+c.Detail)
		case n > 1:
			b.Add(fmt.Sprintf("%s, and %d more", c.Name, n-1), "unproven: "+c.Detail)
		case n == 1:
			b.Add(c.Name, "unproven: "+c.Detail)
		}
		delete(alike, c.Detail)
	}
	return b
}
