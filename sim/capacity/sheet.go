package capacity

import (
	"fmt"
	"io"
	"math"

	"wealdsim/internal/terminal"
	"wealdsim/internal/words"
)

func (r Range) format(one func(float64) string) string { return one(r.Low) + " to " + one(r.High) }

// Write writes the sheet for a terminal.
func (s *Sheet) Write(w io.Writer) {
	f, c := s.Fleet, s.from.Costs
	cores := func(v float64) string { return fmt.Sprintf("%.2f", v) }
	seconds := func(v float64) string { return fmt.Sprintf("%.0f s", math.Ceil(v)) }
	megabits := func(bytes float64) string { return fmt.Sprintf("%.1f Mbit/s", bytes*8/1e6) }
	mark, coreMark := "", ""
	if s.Extrapolated {
		mark = " (extrapolated)"
	}
	if s.Extrapolated || s.Cores > c.Cores {
		coreMark = " (extrapolated)"
	}
	terminal.Lines(w,
		fmt.Sprintf("%s devices in groups of %d, beating every %s; %s write %s envelopes of %s.",
			words.Count(f.Devices), f.GroupSize, f.BeatEvery, f.Writers.Share, f.Writers.Rate, f.Writers.Size),
		fmt.Sprintf("Costs are those of %s on %s, measured on %d of its cores "+
			"with up to %s connections, %s beats, %s deliveries and %s envelopes a second.",
			s.from.Target, s.from.Machine.CPU, c.Cores, words.Number(c.Measured.Connections), words.Number(math.Round(c.Measured.Beats)),
			words.Number(math.Round(c.Measured.Deliveries)), words.Number(math.Round(c.Measured.Envelopes))), "")
	terminal.Table(w, [][]string{
		{"cores", fmt.Sprintf("%d, which leaves %s free at the high end%s", s.Cores, f.Headroom, coreMark)},
		{"cores in use", s.CoresUsed.format(cores) + ", relay and database together" + mark},
		{"with WEALD_RELAY_LIVE=off", fmt.Sprintf("%s: presence is %.0f%% of the CPU%s",
			s.CoresWithoutPresence.format(cores), 100*(1-s.CoresWithoutPresence.High/s.CoresUsed.High), mark)},
		{"memory, typical", s.Memory.format(words.Bytes) + mark},
		{"memory to provide", fmt.Sprintf(
			"%s: %s of readers stalled, each with a full queue and 4 MiB of kernel socket memory, and %s free%s",
			words.Bytes(s.StalledMemory/(1-float64(f.Headroom))), f.Stalled, f.Headroom, mark)},
		{"memory, worst case", words.Bytes(s.WorstMemory) + ", if every reader stalled with a full queue"},
		{"bandwidth", fmt.Sprintf("%s in, %s out, before TLS", megabits(s.BytesIn), megabits(s.BytesOut))},
		{"storage growth", s.DailyStorage.format(words.Bytes) + " a day, if that rate of writing lasts all day"},
		{"reconnect storm", s.StormSeconds.format(seconds) +
			" until all are back, and one beat more until rosters are full" + coreMark},
	})
	terminal.Lines(w,
		"Settings:",
		fmt.Sprintf("WEALD_RELAY_MAX_CONNECTIONS=%d", max(256, int(math.Ceil(float64(f.Devices)/(1-float64(f.Headroom)))))),
		fmt.Sprintf("WEALD_RELAY_DB_POOL_SIZE=%d", min(max(8, 4*s.Cores), 64)),
		"WEALD_RELAY_LIVE=on",
		"WEALD_RELAY_LIVE_FANOUT=process",
		"",
		"The relay's limit on open files must be above its connection cap. "+
			"Set WEALD_RELAY_IMAGE_DIGEST too: without it, every handshake hashes the executable.",
		"More relay processes do not scale presence: beats fan out within one process, "+
			"so a larger fleet needs a larger machine, or workspaces split among separate relays.")
}
