package stack

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wealdsim/sim/internal/stack/child"
)

// parseCPUs reads a list of processors such as 0,2-3.
func parseCPUs(text string) (cpus []int, err error) {
	if text == "" {
		return nil, nil
	}
	available := child.Processors()
	for part := range strings.SplitSeq(strings.ReplaceAll(text, " ", ""), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil || last < first {
			return nil, fmt.Errorf("--relay-cpus %.40q cannot be read; write processor numbers, like 0 or 0,2-3", text)
		}
		for cpu := first; cpu <= last; cpu++ {
			if !slices.Contains(available, cpu) {
				return nil, fmt.Errorf("--relay-cpus names processor %d, and those that can be chosen here are %v", cpu, available)
			}
			cpus = append(cpus, cpu)
		}
	}
	slices.Sort(cpus)
	return slices.Compact(cpus), nil
}

// Cores is how many processors the relay is held to, or 0 if it is not.
func (s Spec) Cores() int {
	cpus, _ := parseCPUs(s.CPUs)
	return len(cpus)
}
