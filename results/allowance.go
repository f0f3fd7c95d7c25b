package results

import (
	"path"
	"slices"
	"strings"
)

// Allowances name the faults that a run may find and still pass. A fault is a check's failure in one cell, which is one thing that the
// run did on purpose, and is written CHECK:CELL. An allowance is one of three things:
//
//   - a fault, in which * stands for any one part of the cell between slashes;
//   - a release of the relay, for all of its known faults;
//   - a check alone, for its known faults in the newest release that has any.
type Allowances []CheckName

// In names the check's fault in that cell.
func (c CheckName) In(cell string) CheckName { return c + ":" + CheckName(cell) }

// Split returns the check and the cell of a fault. The cell is empty if the name is not a fault's.
func (c CheckName) Split() (check CheckName, cell string) {
	name, cell, _ := strings.Cut(string(c), ":")
	return CheckName(name), cell
}

// Cells returns the patterns of the cells in which that check may fail.
func (a Allowances) Cells(check CheckName) (patterns []string) {
	for _, allowance := range a {
		if name, cell := allowance.Split(); name == check && cell != "" {
			patterns = append(patterns, cell)
			continue
		}
		for _, release := range knownFaults {
			if known := release.cells[check]; allowance == release.name || (allowance == check && len(known) > 0) {
				patterns = append(patterns, known...)
				break
			}
		}
	}
	return patterns
}

// Lacking returns those of the faults that are not allowed.
func (a Allowances) Lacking(faults []CheckName) []CheckName {
	return slices.DeleteFunc(slices.Clone(faults), func(fault CheckName) bool {
		check, cell := fault.Split()
		return slices.ContainsFunc(a.Cells(check), func(pattern string) bool {
			matches, _ := path.Match(pattern, cell) // a pattern that cannot be read allows nothing
			return matches
		})
	})
}

// AllowancesFor returns what would let all the failed checks of a run pass, beside its own allowances: a release if one is known to have
// all those faults, and otherwise the faults themselves. It returns nil if a failure cannot be allowed.
func (s Summary) AllowancesFor() Allowances {
	var faults []CheckName
	for _, c := range s.Checks {
		if c.Verdict == Fail && !c.Allowed {
			if len(c.Faults) == 0 {
				return nil
			}
			faults = append(faults, c.Faults...)
		}
	}
	for _, release := range Releases() {
		if one := (Allowances{release}); len(faults) > 0 && len(one.Lacking(faults)) == 0 {
			return one
		}
	}
	return faults
}

// String lists the allowances as --allow-fail takes them.
func (a Allowances) String() string {
	names := make([]string, len(a))
	for i, name := range a {
		names[i] = string(name)
	}
	return strings.Join(names, ",")
}
