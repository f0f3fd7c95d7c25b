package results

// Change is the verdict on one figure of a comparison.
type Change string

// The changes.
const (
	Better     Change = "better"
	Same       Change = "same"
	Worse      Change = "worse"
	TooFewRuns Change = "too few runs"
	// Undecided means that no worsening was shown, and that a large one was not ruled out either.
	Undecided Change = "undecided"
)

// Comparison is two sets of runs of one scenario, side by side.
type Comparison struct {
	Format   int     `json:"format"`
	Scenario string  `json:"scenario"`
	Engine   string  `json:"engine"`
	Verdict  Verdict `json:"verdict"`
	// Base and New name the two relays. Paired says that they ran at the same time.
	Base   string `json:"base,omitempty"`
	New    string `json:"new,omitempty"`
	Paired bool   `json:"paired,omitempty"`
	// Reasons say why the verdict is not a pass. Warnings decide nothing.
	Reasons  []string `json:"reasons,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Tolerance is the share by which a figure may change and still be the same.
	Tolerance float64  `json:"tolerance"`
	Figures   []Figure `json:"figures"`
	// Faults are the checks, thresholds and breakdowns that failed in some run.
	Faults []Recurrence `json:"faults,omitempty"`
}

// Recurrence is one fault on both sides.
type Recurrence struct {
	Name string `json:"name"`
	// Detail is from the first run that had it, a new one if any did.
	Detail string `json:"detail"`
	// Base and New hold a verdict for each run: Fail, Pass, or Inconclusive if the run could not tell.
	Base    []Verdict `json:"base"`
	New     []Verdict `json:"new"`
	Verdict Change    `json:"verdict"`
}

// Figure is one figure on both sides. For all of them, less is better.
type Figure struct {
	Name  string `json:"name"`
	Unit  string `json:"unit"`
	Gates bool   `json:"gates"`
	// Lenient marks a gate that fails the comparison if it is worse, but need not be decided for a pass.
	Lenient bool `json:"lenient,omitempty"`
	// Subject is set if the figure is the cost of one kind of work, and names that work.
	Subject string `json:"subject,omitempty"`
	// Base and New hold a value for each run.
	Base    []float64 `json:"base"`
	New     []float64 `json:"new"`
	Verdict Change    `json:"verdict"`
	// Change is that of the geometric mean, as a share, and Low and High bound it.
	// Detectable is the smallest worsening that these runs would have shown nineteen times in twenty.
	Change     float64 `json:"change"`
	Low        float64 `json:"change_low"`
	High       float64 `json:"change_high"`
	Detectable float64 `json:"detectable"`
	// CouldHide is the largest worsening that the runs do not rule out, as a share. Unlike High, it counts the spoiled runs in.
	CouldHide float64 `json:"could_hide,omitempty"`
	// Clouded says that the spoiled runs may hide a worsening which the others do not show.
	Clouded bool `json:"clouded,omitempty"`
	// Tolerance is the share by which this figure may change, with any floor counted in.
	Tolerance float64 `json:"tolerance,omitempty"`
	// RunsNeeded is about how many runs a side would decide a figure that is undecided.
	RunsNeeded int `json:"runs_needed,omitempty"`
}
