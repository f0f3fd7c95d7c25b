package learn

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

// These are guessed, since the database does not show them.
const writerShare, channelPeople, envelopeSize = 0.2, 12, 512

// The limits of a scenario, to which the figures are held.
const (
	mostDevicesEach, mostGroupsEach = 16, 250
	leastRate, mostRate             = 1.0 / (7 * 24 * 3600), 1000
	mostAge                         = 3650 * day
)

const header = `# Each figure is marked as measured or as a GUESS. Check the guesses.
# Rates are means over the time that devices were online. GUESS: that is ten hours on five days a week, or all of a life of under a day.
name: learned
description: A relay that is in use.
duration: 60s
`

// Scenario writes the facts as a scenario file, in which each figure is marked as measured or guessed. Study adds the week to that.
func (f Facts) Scenario() ([]byte, error) {
	u := f.usage()
	if u.devices < 2 && f.ours > 0 {
		return nil, errors.New("the relay holds only workspaces that wealdsim made, so there is nothing to learn")
	} else if u.devices < 2 {
		return nil, errors.New("the relay has admitted fewer than two devices, so there is nothing to learn yet")
	}
	// What a scenario's age may leave has limits, so a history past them is shortened until it fits.
	for part := 1.0; ; part *= 0.8 {
		d := draft{usage: u, facts: f, text: []byte(header)}
		d.writeAge(part)
		d.writePopulation()
		d.writeWriters()
		d.writeAttestations()
		d.writeCommits(part)
		d.writeFiles()
		d.writeBusiestHour()
		d.say("# Calls and cursors leave no trace. Add them if your people use them.")
		s, err := scenarios.Parse("the learned scenario", d.text)
		if err != nil {
			return nil, err
		}
		if _, err := plan.New(s); err == nil || part < 1e-12 {
			return d.text, err
		}
	}
}

// draft is a scenario file while it is being written.
type draft struct {
	usage
	facts Facts
	text  []byte
	// copies is how many workspaces the scenario has, writers how many writers, and groups how many groups.
	copies, writers, groups float64
}

func (d *draft) say(line string) { d.text = append(append(d.text, line...), '\n') }

func (d *draft) set(setting, comment string) { d.say(fmt.Sprintf("%-52s # %s", setting, comment)) }

// rough keeps three digits.
func rough(n float64) float64 {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64)
	return n
}

func about(n float64) string { return words.Count(int(math.Round(rough(n)))) }

// perHour writes a rate as a person would, within a scenario's limits.
func perHour(perSecond float64) string {
	if perSecond < leastRate/2 {
		return "0/h"
	}
	return strconv.FormatFloat(rough(min(max(perSecond*3600, 0.006), mostRate*3600)), 'f', -1, 64) + "/h"
}

// atLeastWeekly is perHour for a rate that must not be 0. The note says so if it had to be raised.
func atLeastWeekly(perSecond float64) (rate, note string) {
	if perSecond < leastRate {
		return perHour(leastRate), "; raised to the lowest rate that a scenario can have"
	}
	return perHour(perSecond), ""
}

// duration writes milliseconds in the largest unit that keeps them to within a fiftieth.
func duration(ms float64) string {
	for _, unit := range []struct {
		name string
		ms   float64
	}{{"mo", float64(scenarios.Month.D().Milliseconds())}, {"d", day}, {"h", hour}, {"min", float64(time.Minute.Milliseconds())}} {
		if n := math.Round(ms / unit.ms); math.Abs(n*unit.ms-ms) <= ms/50 {
			return fmt.Sprintf("%.0f%s", n, unit.name)
		}
	}
	return fmt.Sprintf("%.0fs", max(ms/1000, 1))
}

func size(bytes, least, most float64) string {
	return scenarios.Size(math.Round(min(max(bytes, least), most))).String()
}

func (d *draft) writeAge(part float64) {
	if len(d.writes)+len(d.attestations)+len(d.commits) == 0 {
		return
	}
	age, comment := d.age, "measured: the time that the rows span"
	switch {
	case age < day:
		age, comment = age/onlineShare, "measured: the rows span "+duration(age)+", and a scenario leaves as many in this time"
	case d.removed && age > d.commits.span():
		comment = "GUESS: that the envelopes which are gone came as fast as the rest"
	}
	if part < 1 || age > mostAge {
		comment = "measured as " + duration(age) + ", which is more history than a scenario can have"
	}
	d.set("age: "+duration(min(age, mostAge)*part), comment)
	if d.removed {
		d.set("retention: "+duration(min(d.kept, mostAge)), "measured: older envelopes are gone")
	}
}

func (d *draft) writeWriters() {
	d.set("beats: {every: 20s, in: root}", "GUESS: beats leave no trace")
	d.say("writers:")
	d.set("  share: 20%", "GUESS: an envelope does not name its author")
	among := func(devices int) float64 {
		return max(math.Round(writerShare*float64(devices)), float64(min(devices, 1)))
	}
	d.writers = float64(d.devices/d.size)*among(d.size) + among(d.devices%d.size)
	d.set("  rate: "+perHour(d.writeRate(d.rootWrites.count())/d.writers),
		"measured: "+about(d.rootWrites.count())+" envelopes in the root group, beside those of the channels")
	switch mean := d.writes.size(); {
	case mean > 0:
		d.set("  size: "+size(mean, 140, 1<<20), "measured: the mean, without the largest and the smallest")
	case d.facts.storedBytes > 0 && len(d.writes) > 0:
		d.set("  size: "+size(d.facts.storedBytes/d.writes.count(), 140, 1<<20), "GUESS: the relay's sum of all sizes, shared evenly")
	default:
		d.set("  size: "+size(envelopeSize, 140, 1<<20), "GUESS")
	}
}

func (d *draft) writeAttestations() {
	switch {
	case !d.facts.hasSizes:
		d.say("# This role may not read the length of relay_envelope.ct, so any attestations are counted as writes.")
	case len(d.attestations) == 0:
		d.say("# No envelopes stand out as attestations, so any that there are count as writes.")
	default:
		// A device also attests on connecting, which it is taken to do once a day.
		n := d.attestations.count()
		every := 1000 / max(n/float64(d.devices)/online(d.kept)-1/workday, 1000.0/day)
		d.say("attestations:")
		d.set("  every: "+duration(every), "measured: "+about(n)+" envelopes, shared among all devices")
		d.set("  size: "+size(d.attestations.size(), 140, 1<<20), "measured; GUESS: that envelopes of this size, which stands out, are attestations")
	}
}

func (d *draft) writeCommits(part float64) {
	if len(d.commits) < few {
		return
	}
	each, mean := d.commits.count()/d.groups, min(max(d.commits.size(), 64), 512<<10)
	rate := each / online(d.age)
	d.say("commits:")
	if rate >= leastRate {
		// The age cannot go below a second. If that still leaves too many commits, their rate is lowered.
		d.set("  rate: "+perHour(min(rate, mostRate)*min(part*d.age/1000, 1)), "measured: "+about(each)+" in each group")
	} else {
		d.set("  rate: 0/h", "measured: under one a week in each group")
		d.set(fmt.Sprintf("  history: %.0f", math.Floor(part*min(each, 255<<20/mean))), "measured: "+about(each)+" in each group")
	}
	d.set("  size: "+size(mean, 64, 512<<10), "measured")
}

func (d *draft) writeFiles() {
	if d.fileRate == 0 {
		return
	}
	d.say("files:")
	rate, note := atLeastWeekly(d.fileRate / float64(d.devices))
	d.set("  rate: "+rate, "measured: "+about(d.files.count())+" files"+note)
	d.set("  size: "+size(d.files.size(), 1, 1<<30), "measured: the mean, without the largest and the smallest")
	d.set("  readers: 30%", "GUESS: downloads leave no trace")
}

// writeBusiestHour adds it as an event, since higher rates would also make a longer history than the relay has.
func (d *draft) writeBusiestHour() {
	mean, busiest := d.writes.count()/online(d.kept), d.busiestHour/3600
	if extra := (busiest - mean) / d.writers; busiest > 1.25*mean && d.busiestHour >= 5*evidence && extra >= leastRate {
		d.say("events:")
		d.say("  # measured: " + about(d.busiestHour) + " writes in the busiest hour of the last month; GUESS: the groups that the extra ones go to")
		d.say("  - {name: busiest-hour, at: 0s, for: 60s, do: envelope-burst, rate: " + perHour(extra) + "}")
	}
}
