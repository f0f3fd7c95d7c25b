package results

import (
	"cmp"
	"maps"
	"slices"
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
	level := map[Measure]string{Ack: AckLevel, Delivery: DeliveryLevel, Commit: DeliveryLevel, Beat: BeatLevel, Cursor: BeatLevel, Media: SoundLevel}[m]
	for _, name := range []string{level, string(m) + ".p99", string(m) + ".max"} {
		if limit := all[name].Limit; limit > 0 && (ms == 0 || limit < ms) {
			ms = limit
		}
	}
	return ms
}
