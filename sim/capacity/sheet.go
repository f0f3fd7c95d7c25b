package capacity

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/traffic/kinds"
)

// This file puts a sizing into words, which the terminal and size.md share.

func (r span) format(one func(float64) string) string { return one(r.Low) + " to " + one(r.High) }

func coresText(n int) string {
	if n == 1 {
		return "1 core"
	}
	return words.Count(n) + " cores"
}

// headline is the answer in a sentence or two. If the fleet was taken to be many workspaces, that comes first.
func (a *Answer) headline() (lines []string) {
	now := a.now
	needs := func(s *sheet) string { return coresText(s.Cores) + " and " + words.Bytes(s.provide()) }
	if now.workspaces > 1 {
		lines = append(lines, fmt.Sprintf("This takes the fleet to be %s separate workspaces of up to %s devices. A self-hosted relay has only one.",
			words.Count(now.workspaces), words.Count(now.largest)))
	}
	if one := a.inOne; one != nil && one.workspaces == 1 {
		lines[0] += " In one workspace the same devices need " + needs(one) + "."
	} else if one != nil {
		lines[0] += fmt.Sprintf(" One holds %s at most; as %s full ones they need %s in all.",
			workspaceLimit(*one.scenario), words.Count(one.workspaces), needs(one))
	}
	lines = append(lines, fmt.Sprintf("%s devices need %s.", words.Count(now.devices), needs(now)))
	if most := now.costs.WorkspaceWrites; most > 0 && now.writes > most*(1-float64(now.headroom)) {
		lines = append(lines, fmt.Sprintf("More cores will not be enough: one workspace would write %.0f times a second, "+
			"and the one database row that those writes queue on was measured to take %.0f.", now.writes, most))
	}
	if a.grown != nil {
		text := fmt.Sprintf("Grown to %s devices, they need %s", words.Count(a.grown.devices), needs(a.grown))
		if now.workspaces == 1 && a.grown.workspaces > 1 {
			text += fmt.Sprintf(", shared among %d workspaces", a.grown.workspaces)
		}
		if a.wall == nil {
			text += ". There is no wall on the way."
		} else {
			text += fmt.Sprintf(". The first wall comes after %s devices, and is %s.", words.Count(a.wall.Devices), a.wall.Says)
		}
		lines = append(lines, text)
	}
	if h := a.holds; h != nil {
		lines = append(lines, fmt.Sprintf("Your machine holds %s devices, with %s free. The limit is %s.", words.Count(h.Devices), now.headroom, h.Says))
	} else if a.question.Cores > 0 || a.question.Memory > 0 {
		lines = append(lines, "Your machine holds over 100,000,000 devices.")
	}
	return lines
}

// rows has a column for the fleet, and one for its growth.
func (a *Answer) rows() [][]string {
	cores := func(v float64) string { return fmt.Sprintf("%.2f", v) }
	seconds := func(v float64) string { return fmt.Sprintf("%.0f s", math.Ceil(v)) }
	megabits := func(bytes float64) string { return fmt.Sprintf("%.1f", bytes*8/1e6) }
	var rows [][]string
	row := func(name string, cell func(*sheet) string) {
		r := []string{name, cell(a.now)}
		if a.grown != nil {
			r = append(r, cell(a.grown))
		}
		rows = append(rows, r)
	}
	row("devices", func(s *sheet) string { return words.Count(s.devices) })
	row("deliveries a second", func(s *sheet) string { return words.Count(int(math.Round(s.arrivals()))) })
	row("cores", func(s *sheet) string {
		if s.extrapolatesCores() {
			return words.Count(s.Cores) + " (extrapolated)"
		}
		return words.Count(s.Cores)
	})
	row("cores in use", func(s *sheet) string { return s.CoresUsed.format(cores) })
	if a.now.Peak != a.now.Work {
		row("cores in use at the peak", func(s *sheet) string { return s.CoresAtPeak.format(cores) })
	}
	row("with WEALD_RELAY_LIVE=off", func(s *sheet) string { return s.CoresWithoutPresence.format(cores) })
	row("memory to provide", func(s *sheet) string { return words.Bytes(s.provide()) })
	row("memory, typical", func(s *sheet) string { return s.Memory.format(words.Bytes) })
	row("of relay, database, proxy", func(s *sheet) string {
		m := s.typicalMemory()
		return strings.Join([]string{words.Bytes(m.Relay), words.Bytes(m.Database), words.Bytes(m.Proxy)}, ", ")
	})
	row("memory, worst case", func(s *sheet) string { return words.Bytes(s.WorstMemory) })
	row("bandwidth, Mbit/s", func(s *sheet) string { return megabits(s.BytesIn) + " in, " + megabits(s.BytesOut) + " out" })
	row("storage growth a day", func(s *sheet) string { return s.DailyStorage.format(words.Bytes) })
	if most := a.now.costs.WorkspaceWrites; most > 0 {
		row("a workspace's writes a second", func(s *sheet) string { return fmt.Sprintf("%.1f, of %.0f possible", s.writes, most) })
	}
	row("reconnect storm", func(s *sheet) string { return s.StormSeconds.format(seconds) })
	return rows
}

func (s *sheet) extrapolatesCores() bool { return s.Extrapolated || s.Cores > s.costs.Cores }

// describeTraffic says what a scenario's devices do.
func describeTraffic(s scenarios.Scenario) string {
	var sentences []string
	for _, m := range kinds.Models {
		if m.Describe != nil && m.Describe(s) != "" {
			sentences = append(sentences, m.Describe(s))
		}
	}
	channels := 0
	for _, c := range s.Population.Channels {
		channels += int(c.Count)
	}
	if channels > 0 {
		sentences = append(sentences, fmt.Sprintf("A workspace has %s channels.", words.Count(channels)))
	}
	return strings.Join(sentences, " ")
}

func (a *Answer) assumptions() []string {
	s, m := a.now, a.now.costs.Measured
	whole := func(v float64) string { return words.Count(int(math.Round(v))) }
	lines := []string{
		describeTraffic(*s.scenario),
		fmt.Sprintf("The cores cover the busiest moment at the high end of the range, and leave %s free. So does the memory to provide, "+
			"while %s of the readers have stalled with full queues. In the worst case all of them have.", s.headroom, s.stalled),
		fmt.Sprintf("Costs are those of %s on %s, measured on %s with up to %s connections, and %s beats, %s deliveries and %s envelopes a second.",
			s.from.Target, s.from.Machine.CPU, coresText(s.costs.Cores), whole(m.Connections), whole(m.Beats), whole(m.Deliveries), whole(m.Envelopes)),
	}
	lines = append(lines, "More relay processes do not scale presence, since beats fan out within one. A larger fleet needs a larger machine.")
	if s.extrapolatesCores() || (a.grown != nil && a.grown.extrapolatesCores()) {
		lines = append(lines, "An extrapolated answer goes beyond that work or those cores. Test it with `wealdsim run` before you rely on it.")
	}
	if a.grown != nil || a.holds != nil {
		lines = append(lines, "A fleet of another size has as many channels and calls for each person.")
	}
	if len(a.lacks) > 0 {
		lines = append(lines, "That search did not measure: "+strings.Join(a.lacks, "; ")+".")
	}
	return lines
}

func (a *Answer) advice() (lines []string) {
	for _, s := range a.savings {
		lines = append(lines, fmt.Sprintf("%.0f%% less CPU, and %s: %s.", 100*s.Share, coresText(s.Cores), s.Change))
	}
	return lines
}

const aboutSettings = "The vendor's compose file ignores these in .env. They take effect in docker-compose.override.yml, which --out writes."

// Write writes the answer for a terminal.
func (a *Answer) Write(w io.Writer) {
	terminal.Lines(w, append(a.headline(), "")...)
	terminal.Table(w, a.rows())
	if advice := a.advice(); len(advice) > 0 {
		terminal.Lines(w, slices.Concat([]string{"What would help most:"}, advice, []string{""})...)
	}
	terminal.Lines(w, slices.Concat([]string{"Assumptions:"}, a.assumptions(), []string{"", "Settings:"})...)
	for _, s := range a.now.settings() {
		terminal.Lines(w, s.name+"="+s.value)
	}
	terminal.Lines(w, aboutSettings)
}
