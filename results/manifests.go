package results

import (
	"maps"
	"slices"
)

// Lists is what a run measured of manifests.
type Lists struct {
	// Longest is the most files that an accepted one listed.
	Longest int `json:"longest,omitempty"`
	// Times are those from sending one until it was accepted, with no fault on, by its length to one significant figure.
	Times map[int]Histogram `json:"times,omitempty"`
}

// Add counts other lists in.
func (l *Lists) Add(o Lists) {
	l.Longest = max(l.Longest, o.Longest)
	mergeAll(&l.Times, o.Times)
}

// Costs lists the times, for the shortest lists first.
func (l Lists) Costs() (all []ManifestCost) {
	for _, files := range slices.Sorted(maps.Keys(l.Times)) {
		all = append(all, ManifestCost{files, l.Times[files].Latency()})
	}
	return all
}

// ManifestCost is how long the relay took to accept manifests of about so many files. The sender's other frames wait meanwhile.
type ManifestCost struct {
	Files int `json:"files"`
	Latency
}

// FileUpkeep is the operator's answer about files.
type FileUpkeep struct {
	Costs []ManifestCost `json:"manifests,omitempty"`
	// Longest is the longest list that the relay accepted, and Limit the longest that the protocol allows.
	Longest int `json:"longest_list"`
	Limit   int `json:"list_limit"`
	// Refused counts the files whose manifest was refused for being longer than that.
	Refused int64 `json:"refused_as_full"`
	// Busiest is how many files the busiest group has been sent at the scenario's age, and FullInMonth when its list is full, or 0 for never.
	// Both follow from the scenario's rates, and are not measured.
	Busiest     int `json:"busiest_group_files"`
	FullInMonth int `json:"full_in_month,omitempty"`
	// Janitor is nil unless the scenario tests it.
	Janitor *Janitor `json:"janitor,omitempty"`
}

// Janitor is what a run saw of the relay's janitor.
type Janitor struct {
	Interval float64 `json:"interval_s"`
	// Collected says that an upload which nobody had claimed went, and Outlasted that a claimed file was served whole after that.
	Collected bool `json:"unclaimed_collected"`
	Outlasted bool `json:"claimed_outlasted"`
}
