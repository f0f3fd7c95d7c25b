package size

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/model/calibration"
)

// This file puts a size into words.

// Write writes the answer for a terminal.
func (a *Answer) Write(w io.Writer) { terminal.Answer(w, a.describe()) }

// describe has a verdict only if a proof did not pass, since a size is not a judgement of a relay.
func (a *Answer) describe() display.Answer {
	d := display.Answer{
		Name: a.Scenario + ": size", Verdict: results.Pass, Unjudged: true, Modelled: a.proof == nil, Leads: true,
		Headline: "Rent " + a.String() + ".", About: a.about(),
	}
	if !a.Held {
		d.Headline = fmt.Sprintf("No machine holds %s devices %s.", words.Count(a.Devices), a.when())
	}
	d.Blocks = append([]display.Block{a.weekLines()}, a.machineTables()...)
	if p := a.proof; p != nil {
		d.Verdict, d.Unjudged, d.Reasons = p.verdict, p.verdict == results.Pass, p.reasons
		d.Blocks = append(d.Blocks, p.table())
	}
	walls := display.Block{Title: "Walls, which no machine moves"}
	for _, w := range a.Walls {
		walls.Lines = append(walls.Lines, fmt.Sprintf("After %s devices: %s.", words.Count(w.Devices), w.Says))
	}
	settings := display.Block{Title: "Settings", Medium: display.PagesOnly, Note: "They take effect in docker-compose.override.yml, and not in .env."}
	for _, name := range slices.Sorted(maps.Keys(a.Settings)) {
		settings.Lines = append(settings.Lines, name+"="+a.Settings[name])
	}
	d.Blocks = append(d.Blocks, a.unknownLines(), a.adviceLines(), walls, a.details(), settings,
		display.Block{Title: "Assumptions", Lines: a.Assumptions, Medium: display.PagesOnly})
	return d
}

// timeText words a time in seconds, minutes or hours, rounded up.
func timeText(seconds float64) string {
	switch seconds = math.Ceil(seconds); {
	case seconds > 2*3600:
		return words.Number(math.Ceil(seconds/3600)) + " h"
	case seconds > 600 || (seconds > 60 && math.Mod(seconds, 60) == 0):
		return words.Number(math.Ceil(seconds/60)) + " min"
	}
	return words.Number(seconds) + " s"
}

func ageText(age scenarios.Duration) string {
	n, unit := float64(age)/float64(scenarios.Day), "day"
	if age%scenarios.Month == 0 {
		n, unit = float64(age/scenarios.Month), "month"
	}
	if n != 1 {
		unit += "s"
	}
	return words.Number(n) + " " + unit
}

func (a *Answer) when() string {
	switch {
	case a.After > 0:
		return "for " + ageText(a.After)
	case a.fleet.load.Rows > 0:
		return "with the scenario's history"
	}
	return "on the relay's first day"
}

func (a *Answer) about() (lines []string) {
	add := func(format string, figures ...any) { lines = append(lines, fmt.Sprintf(format, figures...)) }
	if a.Held {
		add("That holds %s devices %s with %s free, and has them back within %s of a restart.", words.Count(a.Devices), a.when(), a.fleet.Headroom, timeText(a.Recovery))
	}
	if a.For != "" {
		lines[0] += " The vCPUs are for " + a.For + "."
	}
	if g := a.Grown; g != nil {
		add("Grown to %s devices, they need %s.", words.Count(g.Devices), g.rental)
	}
	if w := a.Wall; w != nil {
		add("The first wall comes after %s devices, and is %s.", words.Count(w.Devices), w.Says)
	}
	if a.InOne != nil {
		add("This is for %s separate workspaces. A self-hosted relay has only one, in which the same devices need %s.", words.Count(a.Workspaces), a.InOne.rental)
	}
	if h := a.Holds; h != nil {
		add("As far as you gave it, your machine holds %s devices %s. The limit is %s.", words.Count(h.Devices), a.when(), h.Says)
	}
	if a.Lasts != nil && a.Held {
		o := a.yours()
		add("With %s devices, %s, %s and %s of disk, it %s.", words.Count(a.Devices), vCPUs(o.Cores), memoryText(o.Memory), diskText(o.Disk), a.Lasts.text())
	}
	lines = append(lines, a.Manifests.lines()...)
	lines = append(lines, a.groundLines()...)
	if a.Held && a.Backup.Takes != nil {
		lines = append(lines, a.backupText())
	}
	if len(a.lacks) > 0 {
		add("That search did not measure: %s.", strings.Join(a.lacks, "; "))
	}
	switch {
	case a.proof != nil:
		return append(lines, a.proof.text()...)
	case a.Held && a.Extrapolated:
		add("This is modelled, and extrapolated from what %s carried. --prove tests it on the machine at hand.", vCPUs(float64(a.fleet.costs.Cores)))
	case a.Held:
		add("This is modelled. --prove tests it on the machine at hand.")
	}
	return lines
}

func (l lifetime) text() string {
	switch {
	case l.Month == nil:
		return "lasts ten years and more"
	case *l.Month == 0:
		return "is too small from the first day: the limit is " + l.Why
	}
	return fmt.Sprintf("runs short in month %d: the limit is %s", *l.Month, l.Why)
}

// machineTables has a column for each machine. A terminal leaves out all but the first few of a scenario's backlogs.
func (a *Answer) machineTables() []display.Block {
	if len(a.Machines) == 0 {
		return nil
	}
	table := func(medium display.Medium, mostBacklogs int) display.Block {
		var rows [][]string
		row := func(name string, cell func(candidate) string) {
			rows = append(rows, []string{name})
			for _, c := range a.Machines {
				rows[len(rows)-1] = append(rows[len(rows)-1], cell(c))
			}
		}
		percent := func(share float64) string { return words.Number(math.Ceil(100*share)) + "%" }
		row("Machine", candidate.title)
		row("busy in the working day", func(c candidate) string { return percent(c.Day) })
		row("busy in "+a.fleet.busiest(1e-9).name, func(c candidate) string { return percent(c.Peak) })
		row("a restart takes", func(c candidate) string { return a.took(c.Restart, c.RestartWait) })
		for i, b := range a.Machines[0].Backlogs[:min(mostBacklogs, len(a.Machines[0].Backlogs))] {
			row(b.Name+" takes", func(c candidate) string { return a.took(c.Backlogs[i].Seconds, c.Backlogs[i].Wait) })
		}
		passes := "`run` passes"
		if a.written.Aged() != a.After {
			passes += " at its own age"
		}
		row(passes, func(c candidate) string { return map[bool]string{true: "yes", false: "no"}[c.Passes] })
		row("runs short of", candidate.shortage)
		b := display.Table("This machine and its neighbours", rows)
		b.Medium = medium
		return b
	}
	return []display.Block{table(display.TerminalOnly, 3), table(display.PagesOnly, math.MaxInt)}
}

func (c candidate) title() string {
	switch {
	case c.Named:
		return vCPUs(c.Cores) + " (rent)"
	case c.Yours:
		return vCPUs(c.Cores) + " (yours)"
	}
	return vCPUs(c.Cores)
}

func (c candidate) shortage() string {
	if c.Month == nil {
		return "nothing in ten years"
	}
	what := strings.TrimPrefix(strings.Replace(string(c.Limit), "cpu", "CPU", 1), "relay-")
	if *c.Month == 0 {
		return what + " from the start"
	}
	return fmt.Sprintf("%s in month %d", what, *c.Month)
}

// took words a backlog's time, and the wait meanwhile if people would notice that.
func (a *Answer) took(seconds, wait *float64) string {
	switch {
	case seconds == nil || wait == nil:
		return "for ever"
	case *wait <= a.fleet.prompt:
		return timeText(*seconds)
	}
	return timeText(*seconds) + "; writes wait " + timeText(*wait)
}

func (a *Answer) unknownLines() display.Block {
	b := display.Block{Title: "What is not known, of which the first moves the answer most"}
	for _, u := range a.Unknowns {
		line := u.Name + ":"
		for _, r := range []*reading{u.Low, u.High} {
			if r != nil {
				line += fmt.Sprintf(" If %s, %s.", r.If, r.against(a.rental))
			}
		}
		b.Lines = append(b.Lines, line)
	}
	return b
}

func (a *Answer) adviceLines() display.Block {
	b := display.Block{Title: "What would help"}
	for _, v := range a.Advice {
		line := fmt.Sprintf("%s (%s) needs %s", words.Capital(v.Change), strings.Join(v.Flags, " "), v.against(a.rental))
		if v.Lasts != nil {
			line += ", and what you gave of a machine " + v.Lasts.text()
		}
		b.Lines = append(b.Lines, line+". "+v.How)
	}
	// A log that has grown too long can no longer be compacted, so this is said up to a year before, even if no policy is needed yet.
	soon := a.Compaction.Month != nil && scenarios.Duration(*a.Compaction.Month)*scenarios.Month <= a.After+defaultAge
	if (soon && a.fleet.scenario.Retention == 0) || slices.ContainsFunc(a.Advice, func(v advice) bool { return v.retains }) {
		b.Lines = append(b.Lines, a.Compaction.String())
	}
	return b
}

// details has a column for the fleet, and one for its growth.
func (a *Answer) details() display.Block {
	b, sheets := display.Block{Title: "What goes into it", Head: []string{"Figure", "Now"}, Medium: display.PagesOnly}, []sheet{a.sheet}
	if a.Grown != nil {
		b.Head, sheets = append(b.Head, "Grown"), append(sheets, *a.Grown)
	}
	row := func(name string, cell func(sheet) string) {
		cells := []string{name}
		for _, s := range sheets {
			cells = append(cells, cell(s))
		}
		b.Add(cells...)
	}
	both := func(bytes [2]float64) string {
		return fmt.Sprintf("%s Mbit/s in, %s out", words.Number(bytes[0]*8/1e6), words.Number(bytes[1]*8/1e6))
	}
	row("devices", func(s sheet) string { return words.Count(s.Devices) })
	row("deliveries a second", func(s sheet) string { return words.Number(math.Round(s.Deliveries)) })
	row("a workspace's writes a second", func(s sheet) string { return words.Number(s.Writes) })
	row("the most that it can write", func(sheet) string { return words.Number(a.Ground.MostWrites) })
	row("cores in use", func(s sheet) string { return words.Number(s.CoresInUse) })
	row("cores at the peak", func(s sheet) string { return words.Number(s.CoresAtPeak) })
	for _, p := range results.Stack() {
		row("typical memory of the "+p.Name, func(s sheet) string { return words.Bytes(s.TypicalMemory[p.Name]) })
	}
	row("bandwidth", func(s sheet) string { return both(s.Bandwidth) })
	row("peak bandwidth", func(s sheet) string { return both(s.PeakBandwidth) })
	row("database on disk", func(s sheet) string { return diskText(s.Database[0]) + " to " + diskText(s.Database[1]) })
	row("files on disk", func(s sheet) string { return diskText(s.Files) })
	return b
}

func (a *Answer) assumptions() []string {
	f, m := a.fleet, a.fleet.costs.Measured
	var traffic []string
	for _, kind := range kinds.Models {
		if kind.Describe != nil && kind.Describe(f.scenario) != "" {
			traffic = append(traffic, kind.Describe(f.scenario))
		}
	}
	whole := func(v float64) string { return words.Number(math.Round(v)) }
	costs := fmt.Sprintf("Costs are those of %s on %s, measured on %s with up to %s connections, and %s beats, %s deliveries and %s envelopes a second.",
		a.from.Target, a.from.Machine.CPU, vCPUs(float64(f.costs.Cores)), whole(m.Connections), whole(m.Beats), whole(m.Deliveries), whole(m.Envelopes))
	if a.anyProcessor() {
		costs += fmt.Sprintf(" Another processor of that name was %g times as fast, and this size is for one midway between them.", calibration.Apart)
	}
	return []string{
		strings.Join(traffic, " "),
		"Devices are online for ten hours on five days of each week, and " + f.arrivalText() + ".",
		fmt.Sprintf("With %s of the machine free, 99%% of writes are acknowledged and delivered within %s s, in the working day and in each event that lasts.",
			f.Headroom, words.Number(f.prompt)),
		"A restart is timed from when the relay serves again. Caddy may take up to 10 s more to notice that it does.",
		fmt.Sprintf("The memory has %s for the system, and covers a restart during which %s of the readers have stalled with full queues.",
			words.Bytes(int64(systemMemory)), f.Stalled),
		fmt.Sprintf("The disk has %s for the system and 1 GiB for PostgreSQL's log, and room for one dump of the database. The transfer counts both ways, and no event.", diskText(systemDisk)),
		"A fleet of another size has as many channels for each person, and the same number of calls.",
		costs,
	}
}
