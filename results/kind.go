package results

import "slices"

// Kind is what one kind of traffic declares about its results. Exports, thresholds, plots, pages and costs
// read these declarations, and name no kind themselves. Each is in a file of its own, named kind_*.go.
type Kind struct {
	Name string
	// Everyday marks a kind that every scenario has. It is shown even if a run had none of it, and before the others.
	Everyday bool
	// Stored marks a kind that a relay keeps. The others only pass through, and may be shed.
	Stored bool

	Debts     []DebtSpec
	Counters  []CounterSpec
	Latencies []LatencySpec
	// Parts are those parts of Work that have a cost of their own. A kind may also add to those of another.
	Parts []*Part

	// Line is its line on a terminal, with a %s for each of the Readings.
	Line     string
	Readings []Reading
	// Table is a table of its own in a report, under TableNote. Most kinds have none.
	Table     []Reading
	TableNote string
	Chart     Chart
}

var kinds = []Kind{beats, envelopes, commits, calls, cursors, files, attestations, membership, restores, compaction}

// Kinds lists the kinds of traffic in the order of a report.
func Kinds() []Kind { return slices.Clone(kinds) }

// Chart is a kind's plot over time.
type Chart struct {
	Title, Caption string
	// Absent says why an everyday kind's plot is left out of a run that had none of it.
	Absent string
	Panels []Panel
}

// Panel draws its Rates in that Unit each second, or else the percentiles of its Latency, or else when its Marks were counted.
type Panel struct {
	Title, Unit string
	Rates       []Curve
	Latency     Measure
	Marks       Curve
}

// Curve is a counter as it is drawn.
type Curve struct {
	Label   string
	Ink     Ink
	Counter Counter
}

// Ink names a colour of the palette that the plots and the dashboard share.
type Ink string

const (
	blue   Ink = "blue"
	green  Ink = "green"
	orange Ink = "orange"
	purple Ink = "purple"
	red    Ink = "red"
)
