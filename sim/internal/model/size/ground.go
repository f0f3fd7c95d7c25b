package size

import (
	"cmp"
	"fmt"
	"math"
	"sort"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/machine"
)

// This file says what a size assumes of the disk, the distances and a shared processor, and how much worse each may be.

// usualBaseline is the share of a vCPU that a burstable plan is taken to be held to once its credit is spent, unless --cores gives another.
const usualBaseline = 0.25

// ground is what a machine is beside its cores, with every time in seconds.
type ground struct {
	Flush       float64 `json:"flush_seconds"`
	DatabaseRTT float64 `json:"database_rtt_seconds"`
	DeviceRTT   float64 `json:"device_rtt_seconds"`
	// MostWrites is with the relay's default pool, and AtRow with one that is large enough.
	MostWrites float64 `json:"most_workspace_writes_per_second,omitempty"`
	AtRow      float64 `json:"most_workspace_writes_per_second_with_any_pool,omitempty"`
	// Each of these two is the most with which the machine still holds the fleet, if the other stays as it is. It is nil if none is little enough.
	SlowestFlush     *float64 `json:"slowest_flush_seconds"`
	FarthestDatabase *float64 `json:"farthest_database_seconds"`
	// RelayMemory is what the relay needs by itself. It is set if the database is elsewhere.
	RelayMemory int64 `json:"relay_memory_bytes,omitempty"`
	// Shared is set if one vCPU is enough.
	Shared *shared `json:"shared_vcpu,omitempty"`
}

// shared is how the fleet fares on a vCPU that it has only a share of.
type shared struct {
	Sustain  float64 `json:"must_sustain"`
	Baseline float64 `json:"baseline"`
	// Restart is how long one takes at the baseline. It is nil if the day leaves nothing of that.
	Restart *float64 `json:"restart_seconds"`
}

func (f *form) ground() ground {
	m, day := f.scenario.Machine, f.inLargest.Steady
	cores, held := f.cores()
	if !held {
		cores = mostCores
	}
	g := ground{
		Flush: m.Flush.D().Seconds(), DatabaseRTT: m.DatabaseRTT.D().Seconds(), DeviceRTT: f.scenario.Population.RTT.D().Seconds(),
		SlowestFlush:     f.longest(cores, func(m *scenarios.Machine) *scenarios.Duration { return &m.Flush }),
		FarthestDatabase: f.longest(cores, func(m *scenarios.Machine) *scenarios.Duration { return &m.DatabaseRTT }),
	}
	if row := f.spec().AtRow(day.Writes(), day.OneGroup); row > 0 {
		g.AtRow = math.Floor(day.Writes() / row)
		// A write also keeps its connection while it waits for the row, which is for about one other write.
		g.MostWrites = min(g.AtRow, math.Floor(machine.DefaultPool/(f.spec().Pooled(results.Work{Envelopes: 1})+1/g.AtRow)))
	}
	if m.DatabaseRTT > 0 {
		g.RelayMemory = roundUp(f.ownMemory(cores), 32<<20)
	}
	if cores == 1 {
		baseline := usualBaseline
		if f.Cores > 0 && f.Cores < 1 {
			baseline = f.Cores
		}
		// Credit is spent by the CPU that is really used, which is more for each frame on a processor with time to spare.
		g.Shared = &shared{min(f.inUse(f.rates[1].work.Work, 1)/(1-float64(f.Headroom)), 1), baseline, tenths(f.restart.seconds(baseline))}
	}
	return g
}

// longest is the most seconds that one of the machine's waits may take, with so many cores still enough.
func (f *form) longest(cores int, wait func(*scenarios.Machine) *scenarios.Duration) *float64 {
	const step = scenarios.Duration(100 * time.Microsecond)
	steps := sort.Search(int(scenarios.LongestWait/step)+1, func(n int) bool {
		s := f.scenario
		*wait(&s.Machine) = scenarios.Duration(n) * step
		then := f.of(s)
		return then.wall() != nil || then.tooMuch(float64(cores)) != ""
	}) - 1
	if steps < 0 {
		return nil
	} else if steps > 100 {
		steps -= steps % 10
	}
	return new((scenarios.Duration(steps) * step).D().Seconds())
}

func (a *Answer) groundLines() (lines []string) {
	g := a.Ground
	add := func(format string, figures ...any) { lines = append(lines, fmt.Sprintf(format, figures...)) }
	ms := func(seconds float64) string { return words.Number(1000*seconds) + " ms" }
	either := func(seconds float64, format, otherwise string) string {
		if seconds == 0 {
			return otherwise
		}
		return fmt.Sprintf(format, ms(seconds))
	}
	add("It assumes %s, %s and %s.", either(g.Flush, "a disk that flushes in %s", "a fast local disk"),
		either(g.DatabaseRTT, "a database %s away", "the database on the same machine"), either(g.DeviceRTT, "devices %s away", "devices close by"))
	var would []string
	if g.SlowestFlush != nil {
		would = append(would, either(*g.SlowestFlush, "a flush of up to %s", "a fast local disk"))
	}
	if g.FarthestDatabase != nil {
		would = append(would, either(*g.FarthestDatabase, "a database up to %s away", "the database on the same machine"))
	}
	if len(would) > 0 {
		lines[0] += " It would do with " + strings.Join(would, ", or else with ") + "."
	}
	if g.MostWrites > 0 && a.fleet.scenario.Machine.Waits() {
		most := words.Number(g.MostWrites) + " a second"
		if g.AtRow > g.MostWrites {
			most += fmt.Sprintf(" (%s with a larger pool)", words.Number(g.AtRow))
		}
		add("A workspace can write %s there, and this one writes %s.", most, words.Number(a.Writes))
	}
	if g.RelayMemory > 0 {
		add("The figures to rent are for the whole stack. Of the memory, the relay alone needs %s.", words.Bytes(g.RelayMemory))
	}
	if s := g.Shared; s != nil {
		takes := "never ends"
		if s.Restart != nil {
			takes = "takes " + timeText(*s.Restart)
		}
		add("A shared or burstable vCPU must sustain %s%%. Held to %s%%, with its credit spent, a restart %s.",
			words.Number(cmp.Or(math.Ceil(100*s.Sustain), 1)), words.Number(100*s.Baseline), takes)
	}
	return lines
}
