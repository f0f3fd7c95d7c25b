package learn

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/display"
	"wealdsim/internal/words"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
)

// Recorded holds each gauge's figures, under the Unix time at which their Step ends.
type Recorded = map[results.Gauge]map[int64]float64

// Week is the time for which Study takes recorded figures.
func (f Facts) Week() (start, end time.Time) {
	return time.UnixMilli(f.weekEnd - weekLength), time.UnixMilli(f.weekEnd)
}

// Study is a scenario with its relay's last week.
type Study struct {
	draft
	*shape
	processes []*process
	// found and unknown are sentences on what the week showed, and on what it did not.
	found, unknown []string
	plot           plots.Week
}

// Study adds the last week to the scenario, with its times in that zone. recorded may be empty.
func (f Facts) Study(zone *time.Location, recorded Recorded) (*Study, error) {
	text, err := f.Scenario()
	if err != nil {
		return nil, err
	}
	sc, err := scenarios.Parse("the learned scenario", text)
	if err != nil {
		return nil, err
	}
	s := &Study{draft: draft{usage: f.usage(), text: text}}
	s.shape = newShape(s.usage, f.weekEnd, zone)
	s.unknown = s.unseen(s.usage, f.hasSizes)
	s.writeShape(float64(sc.Population.Devices))
	periods := s.periods(sc)
	s.takeRecorded(recorded, periods)
	s.compare(periods)
	if len(s.unknown) > 0 {
		s.say("  unseen:")
	}
	for _, line := range s.unknown {
		s.say(fmt.Sprintf("    - %q", line))
	}
	_, err = scenarios.Parse("the learned scenario", s.text)
	return s, err
}

// File is the scenario file.
func (s *Study) File() []byte { return s.text }

const neverSeen = "The database does not show beats, calls, a few devices that connect again, or those that stay for under 15 minutes."

func (s *Study) writeShape(devices float64) {
	end := s.at(len(s.envelopes))
	s.say("\n# " + neverSeen)
	if s.busiestEnvelopes > 0 {
		s.say("# Envelopes in each hour of the week up to " + end.Format("Monday 2 January 15:04 MST") + ":")
		s.say("#   " + strings.Join(s.sketch(), "\n#   "))
	}
	s.say("week:")
	s.set("  ends: "+end.Format(time.DateOnly), "measured")
	if s.busiestEnvelopes > 0 {
		s.set(fmt.Sprintf("  busiest: %q", s.when(s.busiestFrom)), "measured: "+about(s.busiestEnvelopes)+" envelopes in the hour from then")
		s.found = append(s.found, fmt.Sprintf("The busiest hour begins on %s, and has %s envelopes.", s.when(s.busiestFrom), about(s.busiestEnvelopes)))
	}
	share := func(n float64) string { return fmt.Sprintf("%.0f%%", min(max(100*n/devices, 1), 100)) }
	if most := slices.Max(s.online); most > 0 {
		s.set("  online: "+share(most), "measured: "+about(most)+" devices at most; GUESS: that each attests every 15 minutes")
	}
	if s.arrived > 0 {
		s.say("  arrival:")
		s.set(fmt.Sprintf("    at: %q", s.when(s.arrivalFrom)), "measured: the steepest of the week, by the attestations of connecting devices")
		s.set("    devices: "+share(s.arrived), "measured: "+about(s.arrived)+" devices")
		s.set(fmt.Sprintf("    within: %dmin", s.arrivalLength), "measured")
		s.found = append(s.found, fmt.Sprintf("The steepest arrival is of %s devices within %d min from %s.", about(s.arrived), s.arrivalLength, s.when(s.arrivalFrom)))
	}
}

// takeRecorded finds each process's peak and limit. The limit is the newest, since the machine may have been changed during the week.
func (s *Study) takeRecorded(recorded Recorded, periods []period) {
	const overLimit = 1.25
	for i, limit := range []results.Gauge{results.RelayCPULimit, results.DatabaseCPULimit} {
		of, p := results.Stack()[i], &process{index: i}
		if bytes := recorded[of.Memory]; len(bytes) > 0 {
			s.found = append(s.found, fmt.Sprintf("The %s took %s of memory at most.", of.Name, words.Bytes(slices.Max(slices.Collect(maps.Values(bytes))))))
			s.say("  # measured: " + s.found[len(s.found)-1])
		}
		if limits := recorded[limit]; len(limits) > 0 {
			p.Limit = scenarios.Number(limits[slices.Max(slices.Collect(maps.Keys(limits)))])
		}
		over := false
		for t := 0; t < len(s.envelopes); t += stepMinutes {
			end := s.at(t + stepMinutes).Unix()
			cores, measured := recorded[of.CPU][end]
			if !measured {
				cores = math.NaN()
			} else if cores > float64(p.Peak) && !periods[t/stepMinutes].restart {
				p.Peak, p.PeakAt = scenarios.Number(cores), s.when(t)
			}
			p.cores, over = append(p.cores, cores), over || (recorded[limit][end] > 0 && cores > overLimit*recorded[limit][end])
		}
		switch {
		case over || max(p.Peak, p.Limit) > 100_000:
			s.unknown = append(s.unknown, "The "+of.Name+"'s CPU is left out, since its queries give more cores than it may use.")
		case p.Peak > 0:
			s.processes = append(s.processes, p)
		case len(recorded) > 0:
			s.unknown = append(s.unknown, "The "+of.Name+"'s CPU was not measured.")
		}
	}
}

// compare corrects the costs, writes each process's figures, and fills in the plot.
func (s *Study) compare(periods []period) {
	s.plot = plots.Week{Start: s.start, Step: Step, First: s.first / stepMinutes}
	for t := 0; t < len(s.envelopes); t += stepMinutes {
		mean := func(of []float64) float64 { return sum(of[t:t+stepMinutes]) / float64(stepMinutes) }
		s.plot.Writes = append(s.plot.Writes, mean(s.writes))
		s.plot.Online, s.plot.Arrivals = append(s.plot.Online, mean(s.online)), append(s.plot.Arrivals, mean(s.arrivals))
	}
	if slices.Max(s.online) == 0 {
		s.plot.Online = nil
	}
	if len(s.attestations) == 0 {
		s.plot.Arrivals = nil
	}
	if s.busiestEnvelopes > 0 {
		s.plot.Spans = append(s.plot.Spans, plots.Span{From: s.at(s.busiestFrom), Length: time.Hour, Label: "busiest hour"})
	}
	if s.arrived > 0 {
		s.plot.Spans = append(s.plot.Spans, plots.Span{From: s.at(s.arrivalFrom), Length: time.Duration(s.arrivalLength) * time.Minute, Label: "steepest arrival"})
	}
	corrected := correct(s.processes, periods)
	for _, p := range s.processes {
		cpu := plots.CPU{Of: p.name(), Measured: p.cores, Modelled: p.modelled(new(calibration.BuiltIn()), periods), Corrected: p.modelled(corrected, periods)}
		for i := range cpu.Corrected {
			cpu.Corrected[i] += p.idle
		}
		s.plot.CPU = append(s.plot.CPU, cpu)
		s.unknown = append(s.unknown, slices.DeleteFunc(p.unseen(s.shape), func(line string) bool { return slices.Contains(s.unknown, line) })...)
		s.writeProcess(p, cpu)
	}
}

func (s *Study) writeProcess(p *process, cpu plots.CPU) {
	number := func(key string, n scenarios.Number, comment string) {
		if n > 0 {
			s.set(fmt.Sprintf("    %s: %g", key, rough(float64(n))), "measured: "+comment)
		}
	}
	at := slices.Index(cpu.Measured, float64(p.Peak))
	beside := fmt.Sprintf("the model had %.2g cores then, and has %.2g once corrected", cpu.Modelled[at], cpu.Corrected[at])
	s.say("  " + p.name() + ":")
	number("steady", p.Steady, "times the model's cost of the working day")
	if p.sawArrival {
		number("connecting", p.Connecting, "times the model's cost of connecting")
	} else if p.Connecting > 0 {
		s.set(fmt.Sprintf("    connecting: %g", rough(float64(p.Connecting))), "GUESS: the same as for the working day")
	}
	number("peak", p.Peak, "cores in the busiest five minutes; "+beside)
	s.set(fmt.Sprintf("    peak_at: %q", p.PeakAt), "measured")
	number("limit", p.Limit, "cores")
	s.found = append(s.found, fmt.Sprintf("The %s used %.2g cores at most, on %s; %s.", p.name(), p.Peak, p.PeakAt, beside))
}

// Draw writes report.html into dir, with plots/week.
func (s *Study) Draw(dir string) error {
	return plots.LastWeek(dir, display.Answer{
		Name: "learned", Verdict: results.Pass, Unjudged: true, About: s.found,
		Headline: "The week up to " + s.at(len(s.envelopes)).Format("Monday 2 January 2006, 15:04 MST") + ".",
		Blocks:   []display.Block{{Title: "What could not be seen", Lines: append(s.unknown, neverSeen)}},
	}, s.plot)
}
