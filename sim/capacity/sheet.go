package capacity

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/traffic/kinds"
)

// This file puts a sizing into words.

func (r span) format(one func(float64) string) string {
	return strings.Join(slices.Compact([]string{one(r.Low), one(r.High)}), " to ")
}

func coresText(n int) string {
	if n == 1 {
		return "1 core"
	}
	return words.Count(n) + " cores"
}

func needs(s *sheet) string {
	if !s.Held {
		return "more than any machine gives"
	}
	return coresText(s.Cores) + " and " + words.Bytes(s.provide())
}

func (s *sheet) when() string {
	switch age := s.scenario.Aged(); {
	case age == scenarios.Day:
		return " after a day"
	case age > scenarios.Day && age%scenarios.Month != 0:
		return " after " + words.Number(float64(age)/float64(scenarios.Day)) + " days"
	case age > 0:
		return " after " + age.String()
	case s.fleet.all.Stored > 0:
		return " with the scenario's history"
	}
	return " on the relay's first day"
}

// firstWall is the nearest that lies below a fleet which no machine holds, or nil.
func (a *Answer) firstWall(s *sheet) *wall {
	if s == nil || s.Held || len(a.walls) == 0 {
		return nil
	}
	return &a.walls[0]
}

func (a *Answer) wallText(s *sheet) string {
	if w := a.firstWall(s); w != nil && w.Devices < s.devices {
		return fmt.Sprintf("The first wall comes after %s devices, and is %s.", words.Count(w.Devices), w.Says)
	}
	return "No one wall is reached, but together they leave too little time for the service level."
}

// headline is the answer in a few sentences. If the fleet was taken to be many workspaces, that comes first.
func (a *Answer) headline() (lines []string) {
	now := a.now
	if now.fleet.workspaces > 1 {
		lines = append(lines, fmt.Sprintf("This takes the fleet to be %s separate workspaces of up to %s devices. A self-hosted relay has only one.",
			words.Count(now.fleet.workspaces), words.Count(now.fleet.largest)))
	}
	if one := a.inOne; one != nil && one.fleet.workspaces == 1 {
		lines[0] += " In one workspace the same devices need " + needs(one) + "."
	} else if one != nil {
		lines[0] += " One holds " + workspaceLimit(*one.scenario) + " at most."
	}
	if now.Held {
		lines = append(lines, fmt.Sprintf("%s devices need %s%s.", words.Count(now.devices), needs(now), now.when()))
	} else {
		lines = append(lines, fmt.Sprintf("No machine holds this: %s devices%s. %s", words.Count(now.devices), now.when(), a.wallText(now)))
	}
	if g := a.grown; g != nil && g.Held {
		lines = append(lines, fmt.Sprintf("Grown to %s devices, they need %s. There is no wall on the way.", words.Count(g.devices), needs(g)))
	} else if g != nil {
		lines = append(lines, fmt.Sprintf("No machine holds them once they have grown to %s. %s", words.Count(g.devices), a.wallText(g)))
	}
	if a.lasts == nil {
		return lines
	}
	if h := a.holds; h != nil {
		lines = append(lines, fmt.Sprintf("Your machine holds %s devices%s, with %s free. The limit is %s.", words.Count(h.Devices), now.when(), now.headroom, h.Says))
	} else {
		lines = append(lines, "Your machine holds over 100,000,000 devices.")
	}
	return append(lines, a.lasts.text(now.devices))
}

func (l *lifetime) text(devices int) string {
	text := "With " + words.Count(devices) + " devices it "
	switch {
	case l.Month == nil:
		return text + "meets the service level for ten years and more."
	case *l.Month == 0:
		return text + "misses the service level from the first day: " + l.Why + "."
	}
	text += fmt.Sprintf("stops meeting the service level in month %d: %s. ", *l.Month, l.Why)
	switch days := l.Retention / scenarios.Day; {
	case days == 0:
		return text + "No retention policy would put that off."
	case l.RetainedUntil == mostMonths:
		return text + fmt.Sprintf("With a retention policy of %d days it lasts ten years and more.", days)
	default:
		return text + fmt.Sprintf("With a retention policy of %d days it lasts %d months, since commits are never removed.", days, l.RetainedUntil)
	}
}

func megabits(bytes float64) string { return fmt.Sprintf("%.1f", bytes*8/1e6) }

// The bases on which a line of the answer can rest.
const (
	modelled = "modelled"
	scaled   = "scaled"
	measured = "measured"
)

// rows has a column for the fleet, one for its growth, and last what the fleet's figure rests on.
func (a *Answer) rows() (rows [][]string) {
	cores := func(v float64) string { return fmt.Sprintf("%.2f", v) }
	both := func(bytes [2]float64) string { return megabits(bytes[0]) + " in, " + megabits(bytes[1]) + " out" }
	row := func(name, basis string, cell func(*sheet) string) {
		r := []string{name, cell(a.now)}
		if a.grown != nil {
			r = append(r, cell(a.grown))
		}
		rows = append(rows, append(r, basis))
	}
	ofCPU, ofMemory := a.proof.bases()
	row("devices", "", func(s *sheet) string { return words.Count(s.devices) })
	row("deliveries a second", modelled, func(s *sheet) string { return words.Count(int(math.Round(s.arrivals()))) })
	row("cores", modelled, func(s *sheet) string {
		switch {
		case !s.Held:
			return "no number is enough"
		case s.extrapolatesCores():
			return words.Count(s.Cores) + " (extrapolated)"
		}
		return words.Count(s.Cores)
	})
	row("cores in use", modelled, func(s *sheet) string { return s.around(s.costs.CoresUsed(s.Work)).format(cores) })
	if a.now.Peak != a.now.Work {
		row("cores in use at the peak", modelled, func(s *sheet) string { return s.around(s.costs.CoresUsed(s.Peak)).format(cores) })
	}
	row("cores in use over the scenario", ofCPU, func(s *sheet) string { return cores(s.meanCores()) })
	row("with WEALD_RELAY_LIVE=off", modelled, func(s *sheet) string {
		return s.around(s.costs.CoresUsed(describe(withoutPresence(*s.scenario)).all.Steady.Work)).format(cores)
	})
	row("memory to provide", modelled, func(s *sheet) string { return words.Bytes(s.provide()) })
	row("memory, typical", modelled, func(s *sheet) string { return s.memory().format(words.Bytes) })
	row("of relay, database, proxy, storage", ofMemory, func(s *sheet) string {
		var each []string
		for _, bytes := range s.typicalMemory() {
			each = append(each, words.Bytes(bytes))
		}
		return strings.Join(each, ", ")
	})
	row("memory, worst case", modelled, func(s *sheet) string { return words.Bytes(s.worstMemory()) })
	row("bandwidth, Mbit/s", modelled, func(s *sheet) string { mean, _ := s.bandwidth(); return both(mean) })
	row("bandwidth at the peak", modelled, func(s *sheet) string { _, peak := s.bandwidth(); return both(peak) })
	row("database on disk", modelled, func(s *sheet) string { database, _ := s.disk(s.scenario.Aged()); return database.format(words.Bytes) })
	if a.now.scenario.Files != nil {
		row("files on disk", modelled, func(s *sheet) string { _, files := s.disk(s.scenario.Aged()); return words.Bytes(files) })
	}
	row("growth in the next month", modelled, func(s *sheet) string { return s.monthlyGrowth().format(words.Bytes) })
	if most := a.now.costs.WorkspaceWrites; most > 0 {
		row("a workspace's writes a second", modelled, func(s *sheet) string { return fmt.Sprintf("%.1f, of %.0f possible", s.writes(), most) })
	}
	row("all are back from a drop after", modelled, func(s *sheet) string { return fmt.Sprintf("%.0f s", math.Ceil(s.storm(a.coresFor(s)))) })
	return rows
}

// coresFor is the cores of the machine that was named, or else those that a fleet needs.
func (a *Answer) coresFor(s *sheet) float64 {
	if a.question.Cores > 0 {
		return a.question.Cores
	}
	return float64(s.Cores)
}

// monthlyGrowth is that of the database and the files together.
func (s *sheet) monthlyGrowth() span {
	before, filesBefore := s.disk(s.scenario.Aged())
	after, files := s.disk(s.scenario.Aged() + scenarios.Month)
	return span{after.Low - before.Low + files - filesBefore, after.High - before.High + files - filesBefore}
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
	s, m, level := a.now, a.now.costs.Measured, levelOf(*a.now.scenario)
	whole := func(v float64) string { return words.Count(int(math.Round(v))) }
	lines := []string{
		describeTraffic(*s.scenario),
		fmt.Sprintf("With %s of the machine free, 99%% of writes are acknowledged and delivered within %s, none takes over %s, "+
			"and a device is back from the scenario's faults within %s.", s.headroom, level.usual, level.worst, level.back),
		fmt.Sprintf("The memory to provide has %s for the system, and leaves %s free while %s of the readers have stalled with full queues. "+
			"In the worst case all of them have.", words.Bytes(int64(systemMemory)), s.headroom, s.stalled),
		"What is stored comes from devices that are online for ten hours on five days of each week.",
		fmt.Sprintf("Costs are those of %s on %s, measured on %s with up to %s connections, and %s beats, %s deliveries and %s envelopes a second.",
			s.from.Target, s.from.Machine.CPU, coresText(s.costs.Cores), whole(m.Connections), whole(m.Beats), whole(m.Deliveries), whole(m.Envelopes)),
		"More relay processes do not scale presence, since beats fan out within one.",
	}
	if len(s.scenario.Events) == 0 {
		lines = append(lines, "The scenario has no event, so the cores do not allow for a morning on which everyone connects.")
	}
	if a.proof == nil && (s.extrapolatesCores() || (a.grown != nil && a.grown.extrapolatesCores())) {
		lines = append(lines, "An extrapolated answer goes beyond that work or those cores. Test it with --prove before you rely on it.")
	}
	lines = append(lines, "A fleet of another size has as many channels and calls for each person.")
	if len(a.lacks) > 0 {
		lines = append(lines, "That search did not measure: "+strings.Join(a.lacks, "; ")+".")
	}
	return lines
}

// sections are those that follow the table.
func (a *Answer) sections() []display.Block {
	help, walls := display.Block{Title: "What would help most"}, display.Block{Title: "Walls, which a larger machine does not move"}
	readings := display.Block{Title: "What the vendor has not published"}
	for _, v := range a.savings {
		if a.now.Held {
			help.Lines = append(help.Lines, fmt.Sprintf("%.0f%% less CPU, and %s: %s.", 100*v.Share, coresText(v.Cores), v.Change))
		} else {
			help.Title, help.Lines = "What would hold it", append(help.Lines, fmt.Sprintf("%s: %s.", coresText(v.Cores), v.Change))
		}
	}
	for _, w := range a.walls {
		walls.Lines = append(walls.Lines, fmt.Sprintf("After %s devices: %s.", words.Count(w.Devices), w.Says))
	}
	for _, v := range a.readings {
		answer := "no machine holds it"
		if v.Held {
			answer = "it needs " + coresText(v.Cores)
		}
		readings.Lines = append(readings.Lines, fmt.Sprintf("If %s, %s, and the peak takes %.1f times the CPU.", v.Change, answer, 1-v.Share))
	}
	settings := display.Block{
		Title: "Settings", Note: "The vendor's compose file ignores these in .env. They take effect in docker-compose.override.yml, which --out writes.",
	}
	for _, s := range a.now.settings() {
		settings.Lines = append(settings.Lines, s.name+"="+s.value)
	}
	return []display.Block{help, walls, readings, {Title: "Assumptions", Lines: a.assumptions()}, settings}
}

// describe has a verdict only if a proof did not pass, since a size is not a judgement of a relay.
func (a *Answer) describe() display.Answer {
	lines, head := a.headline(), []string{"Figure", "Now", "Rests on"}
	if a.grown != nil {
		head = slices.Insert(head, 2, "Grown")
	}
	d := display.Answer{
		Name: a.now.scenario.Name + ": size", Verdict: results.Pass, Unjudged: true, Modelled: a.proof == nil, Headline: lines[0], Leads: true, About: lines[1:],
		Blocks: []display.Block{display.Table("The figures", append([][]string{head}, a.rows()...))},
	}
	if p := a.proof; p != nil {
		run := display.Table("The proof", p.rows())
		run.Lines, d.Verdict, d.Unjudged = p.text(), p.summary.Verdict, p.summary.Verdict == results.Pass
		if d.Blocks = append(d.Blocks, run); !d.Unjudged {
			d.About = append(d.About, "The run that was to prove this did not pass.")
		}
	}
	d.Blocks = append(d.Blocks, a.sections()...)
	return d
}

// Write writes the answer for a terminal.
func (a *Answer) Write(w io.Writer) { terminal.Answer(w, a.describe()) }

// byProcess has a figure for each process of the stack, under its name.
func byProcess(figures [results.Processes]float64) map[string]int64 {
	named := map[string]int64{}
	for i, p := range results.Stack() {
		named[p.Name] = int64(figures[i])
	}
	return named
}
