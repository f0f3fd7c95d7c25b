package learn

import (
	"errors"
	"fmt"
	"math"
	"time"

	"wealdsim/scenarios"
)

const (
	hour = int64(time.Hour / time.Millisecond)
	// These are the guesses.
	writerShare, channelPeople, envelopeSize = 0.2, 12, 512
)

// Busiest is the sixty minutes with the most writes.
func (w Writes) Busiest() (best Minute) {
	var count int64
	first := 0
	for _, m := range w.Minutes {
		for count += m.Count; m.Last/60000-w.Minutes[first].First/60000 >= 60; first++ {
			count -= w.Minutes[first].Count
		}
		if count > best.Count {
			best = Minute{count, w.Minutes[first].First, m.Last}
		}
	}
	return best
}

// rate is the writes a second of the busiest hour. A relay that has been written to for less than an hour is measured over that time.
func (w Writes) rate() float64 {
	busiest := w.Busiest()
	if busiest.Count < 2 {
		return float64(busiest.Count) / 3600
	}
	span := w.Minutes[len(w.Minutes)-1].Last - w.Minutes[0].First
	if span >= hour || span < 1000 {
		return float64(busiest.Count) / 3600
	}
	return float64(busiest.Count-1) * 1000 / float64(span)
}

func (w Writes) meanSize(least, most int64) scenarios.Size {
	return scenarios.Size(min(max(w.Bytes/max(w.Stored, 1), least), most))
}

// perHour rounds a rate to what a person would write, within a scenario's limits.
func perHour(perSecond float64) string {
	if perSecond == 0 {
		return "0/h"
	}
	n := min(max(perSecond*3600, 0.01), 3600_000)
	scale := math.Pow(10, max(2-math.Floor(math.Log10(n)), 0))
	return fmt.Sprintf("%.10g/h", math.Round(n*scale)/scale)
}

// Scenario writes the facts as a scenario file, in which each guess is marked.
func (f Facts) Scenario() ([]byte, error) {
	if f.Devices < 2 {
		return nil, errors.New("the relay has admitted fewer than two devices, so there is nothing to learn yet")
	}
	var b []byte
	line := func(setting, comment string) { b = fmt.Appendf(b, "%-44s # %s\n", setting, comment) }
	b = append(b, "# A relay sees counts, sizes and times, and not who is in which channel. Check each line that is marked GUESS.\n"+
		"name: learned\ndescription: The busiest hour of a relay that is in use.\nduration: 60s\n\npopulation:\n"...)
	line(fmt.Sprintf("  devices: %d", f.Devices), "all that are admitted; GUESS: that all are connected at once")
	size := (f.Devices + f.Workspaces - 1) / f.Workspaces
	if f.Workspaces == 1 {
		b = append(b, "  one_workspace: yes\n"...)
	} else {
		line(fmt.Sprintf("  workspace_size: %d", max(size, 2)), fmt.Sprintf("GUESS: that the %d workspaces are of one size", f.Workspaces))
	}
	line("  devices_per_person: 1", "GUESS")
	groups := max((f.Groups+f.Workspaces/2)/f.Workspaces, 1)
	if channels := min(groups-1, 255*size/2); channels > 0 {
		// A writer who is in no channel writes to everyone, so the channels are made large enough to seat each person three times.
		people := max(min(max(channelPeople, 3*size/channels), size, 255*size/channels), 2)
		b = append(b, "  channels:\n"...)
		line(fmt.Sprintf("    - {count: %d, size: %d}", channels, people), "the groups in use, less the root group; GUESS: their size")
	}
	line("beats: {every: 20s, in: root}", "GUESS: beats leave no trace")

	writers := float64(f.Workspaces) * max(math.Round(writerShare*float64(size)), 1)
	b = append(b, "writers:\n"...)
	line("  share: 20%", "GUESS: an envelope does not name its author")
	line("  rate: "+perHour(f.Envelopes.rate()/writers), fmt.Sprintf("%.3g envelopes a second in all, in the busiest hour", f.Envelopes.rate()))
	if f.Envelopes.Bytes > 0 && f.Envelopes.Stored > 0 {
		line("  size: "+f.Envelopes.meanSize(140, 1<<20).String(), "the mean of all that are stored")
	} else {
		line("  size: "+scenarios.Size(envelopeSize).String(), "GUESS")
	}
	if c, all := f.Commits, int64(groups*f.Workspaces); c.Stored > 0 {
		mean := c.meanSize(64, 512<<10)
		b = append(b, "commits:\n"...)
		line("  rate: "+perHour(c.rate()/float64(all)), "for each group, in their busiest hour")
		line("  size: "+mean.String(), "the mean of all that are stored")
		line(fmt.Sprintf("  history: %d", min(c.Stored/all, 100_000, 256<<20/int64(mean))), "the mean for each group; set it to 0 to run with --key")
	}
	b = append(b, "# Calls and cursors leave no trace either. Add them if your people use them.\n"...)
	_, err := scenarios.Parse("the learned scenario", b)
	return b, err
}
