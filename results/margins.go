package results

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// The service levels, as a scenario names them.
const (
	AckLevel      = "ack"
	DeliveryLevel = "delivery"
	WorstLevel    = "worst"
	BeatLevel     = "beat"
	SoundLevel    = "sound"
	ReturnLevel   = "return"
)

// Unit is what a margin is in.
type Unit string

// The units.
const (
	InMillis  Unit = "ms"
	InBytes   Unit = "bytes"
	InPercent Unit = "%"
	InNumber  Unit = "count"
)

// Margin is an upper limit, and how close a run came to it.
type Margin struct {
	Limit float64 `json:"limit"`
	// Measured is nil if the run had nothing that the limit applies to.
	Measured *float64 `json:"measured"`
	Unit     Unit     `json:"unit"`
	// Of is the latency that was measured. Where a level covers several, it is the slowest of them.
	Of Measure `json:"of,omitempty"`
}

// Used is the share of the limit that was used, or -1 if nothing was measured.
func (m Margin) Used() float64 {
	if m.Measured == nil || m.Limit <= 0 {
		return -1
	}
	return *m.Measured / m.Limit
}

// Margins has each service level by its name, and each threshold with a maximum above zero by its figure.
type Margins map[string]Margin

// Ranked names those that were measured, the tightest first.
func (all Margins) Ranked() []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].Used() < 0 })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(all[b].Used(), all[a].Used()) })
	return names
}

// InForce is the lowest limit, in milliseconds, that the p99 of a latency had to keep to. It is 0 if there was none.
func (all Margins) InForce(m Measure) (ms float64) {
	for _, name := range []string{m.Spec().Level, string(m) + ".p99", string(m) + ".max"} {
		if limit := all[name].Limit; limit > 0 && (ms == 0 || limit < ms) {
			ms = limit
		}
	}
	return ms
}

// StackCores is how many cores the relay and what serves it had, or 0 if that is not known. shared says that the generator used them too.
func (s Summary) StackCores() (cores float64, shared bool) {
	limits, unlimited, remote := 0.0, false, false
	for _, u := range s.Usages() {
		if u != nil {
			limits, unlimited, remote = limits+u.CPULimit, unlimited || u.CPULimit == 0, remote || u.Remote
		}
	}
	pinned, _ := strconv.Atoi(s.Setup["relay_cores"]) // it is absent unless the stack was held to some
	switch {
	case s.Relay == nil:
	case s.Relay.Cores+pinned > 0:
		return float64(cmp.Or(s.Relay.Cores, pinned)), false
	case !unlimited:
		return limits, false
	case !remote:
		return s.Machine.Usable(), true
	}
	return 0, false
}
