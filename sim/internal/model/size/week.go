package size

import (
	"cmp"
	"fmt"
	"math"
	"sort"
	"time"

	"wealdsim/internal/display"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/cost"
)

// This file sizes a relay that is in production, by the week that `learn` saw of it.

// arrivalOf is how quickly the devices connect in the morning.
func arrivalOf(s scenarios.Scenario) scenarios.Arrival {
	if s.Week != nil && s.Week.Arrival != nil {
		return *s.Week.Arrival
	}
	return scenarios.Arrival{Devices: 1, Within: scenarios.Duration(30 * time.Minute)}
}

// arriving is the share of the devices that connect in each second of the morning.
func (f *form) arriving() float64 {
	a := arrivalOf(f.scenario)
	return float64(a.Devices) / a.Within.D().Seconds()
}

func (f *form) arrivalText() string {
	a := arrivalOf(f.scenario)
	return fmt.Sprintf("%s connect within %s each morning", a.Devices, timeText(a.Within.D().Seconds()))
}

// byWeek reports whether the scenario's week corrects the costs. Its factors are of the built-in costs, so they say nothing of another search's.
func (a *Answer) byWeek() bool {
	corrects := func(m *scenarios.Measured) bool { return m != nil && m.Steady+m.Connecting > 0 }
	w := a.written.Week
	return w != nil && a.from.BuiltIn && (corrects(w.Relay) || corrects(w.Database))
}

func (a *Answer) weekCosts(costs *cost.Model) *cost.Model {
	if !a.byWeek() {
		return costs
	}
	return costs.Corrected(a.written.Week.Relay, a.written.Week.Database)
}

// room is how much CPU is left at the busiest time of the week, at the scenario's own age.
type room struct {
	// Of is the relay or the database, each against its own limit, or the whole stack against a machine.
	Of    string  `json:"of"`
	Cores float64 `json:"cores"`
	InUse float64 `json:"cores_in_use"`
	Free  float64 `json:"free_share"`
	At    string  `json:"at"`
	// Short is in how many months from the week's end less than the headroom is free, and Full in how many nothing is. Each is nil beyond ten years.
	Short *int `json:"short_in_months"`
	Full  *int `json:"full_in_months"`
}

// rooms has an entry for each process whose limit is known, and one for the machine if it was asked about or there is no other.
func (a *Answer) rooms() (all []room) {
	w := a.written.Week
	if w == nil {
		return nil
	}
	for i, m := range []*scenarios.Measured{w.Relay, w.Database} {
		if m != nil && m.Limit > 0 {
			all = append(all, a.room(results.Stack()[i].Name, float64(m.Limit), i, i+1))
		}
	}
	if a.fleet.Cores > 0 || (all == nil && a.Held) {
		all = append(all, a.room("stack", a.yours().Cores, 0, results.Processes))
	}
	return all
}

// room is for the processes from first up to end. What they were measured to use beyond the model is taken to stay as it is.
func (a *Answer) room(name string, cores float64, first, end int) room {
	w, age := a.written.Week, float64(a.written.Aged())/float64(scenarios.Month)
	peak := func(months, first, end int) (most float64, at string) {
		f := a.fleet.of(aged(a.fleet.scenario, age+float64(months)))
		absent := f.load.Steady.Plus(f.load.With(float64(cmp.Or(w.Online, 1)), 0), -1)
		for i, r := range f.rates {
			used := 0.0
			for p := first; p < end; p++ {
				steady, connecting := f.costs.UsedBy(p, r.work.Plus(absent, -1))
				used += steady + connecting
			}
			if used <= most {
				continue
			}
			if most, at = used, cmp.Or(w.Busiest, r.name); i == 1 {
				at = cmp.Or(arrivalOf(f.scenario).At, r.name)
			}
		}
		return most, at
	}
	r, beyond, highest := room{Of: name, Cores: cores}, 0.0, 0.0
	r.InUse, r.At = peak(0, first, end)
	for i, m := range []*scenarios.Measured{w.Relay, w.Database} {
		if m == nil || i < first || i >= end {
			continue
		}
		modelled, _ := peak(0, i, i+1)
		if beyond += max(float64(m.Peak)-modelled, 0); float64(m.Peak) > max(modelled, highest) {
			highest, r.At = float64(m.Peak), cmp.Or(m.PeakAt, r.At)
		}
	}
	passes := func(share float64) *int {
		month := sort.Search(mostMonths+1, func(months int) bool { used, _ := peak(months, first, end); return used+beyond > share*cores })
		if month > mostMonths {
			return nil
		}
		return &month
	}
	r.InUse += beyond
	r.Free, r.Short, r.Full = max(1-r.InUse/cores, 0), passes(1-float64(a.fleet.Headroom)), passes(1)
	return r
}

// monthText names the month that is so many after the week's end.
func (a *Answer) monthText(months int) string {
	end, err := time.Parse(time.DateOnly, a.written.Week.Ends)
	if err != nil {
		return fmt.Sprintf("month %d from now", months)
	}
	return time.Date(end.Year(), end.Month()+time.Month(months), 1, 0, 0, 0, 0, time.UTC).Format("January 2006")
}

func (a *Answer) roomText(r room) string {
	text := fmt.Sprintf("The %s has %.0f%% of %s free at its busiest, which is %s, with %.2f cores in use.",
		r.Of, math.Floor(100*r.Free), vCPUs(r.Cores), r.At, r.InUse)
	switch {
	case r.Short == nil:
		return text + fmt.Sprintf(" It keeps %s free for ten years and more.", a.fleet.Headroom)
	case *r.Short > 0:
		text += fmt.Sprintf(" It keeps %s free until %s", a.fleet.Headroom, a.monthText(*r.Short))
	default:
		text += fmt.Sprintf(" That is under %s already", a.fleet.Headroom)
	}
	if r.Full != nil && *r.Full > 0 {
		text += ", and none is left in " + a.monthText(*r.Full)
	}
	return text + "."
}

// weekLines is empty for a scenario that has no week.
func (a *Answer) weekLines() display.Block {
	b, w := display.Block{Title: "Headroom of the CPU, as the history grows and the devices stay as many"}, a.written.Week
	if w == nil {
		return b
	}
	for _, r := range a.Rooms {
		if b.Lines = append(b.Lines, a.roomText(r)); r.Of == "stack" && a.fleet.Cores == 0 {
			b.Lines = append(b.Lines, "That is on the machine to rent. Give --cores for the one that you have.")
		}
	}
	basis := "The costs are not corrected, since `learn --prometheus` measured none."
	if a.byWeek() {
		basis = "The costs are corrected by the CPU that was measured."
	} else if !a.from.BuiltIn {
		basis = "The costs are those of --from, which the week does not correct."
	}
	b.Lines = append(append(b.Lines, "It is sized so that "+a.fleet.arrivalText()+". "+basis), w.Unseen...)
	return b
}
