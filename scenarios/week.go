package scenarios

import (
	"fmt"
	"strconv"
	"time"
)

// Week is what `learn` saw of a relay's last seven days. Only a size reads it.
type Week struct {
	Ends     string    `yaml:"ends" doc:"The date on which the relay had the scenario's age, such as 2026-03-31."`
	Busiest  string    `yaml:"busiest,omitempty" doc:"When the hour with the most envelopes began, in words."`
	Online   Share     `yaml:"online,omitempty" doc:"The most devices that were connected at once. The default is all."`
	Arrival  *Arrival  `yaml:"arrival,omitempty" doc:"The steepest arrival. By default all devices connect within half an hour."`
	Relay    *Measured `yaml:"relay,omitempty" doc:"The relay's CPU, as Prometheus had it."`
	Database *Measured `yaml:"database,omitempty" doc:"The same for its database."`
	Unseen   []string  `yaml:"unseen,omitempty" doc:"What could not be seen, in sentences that a size repeats."`
}

// Arrival is some devices connecting at an even pace.
type Arrival struct {
	At      string   `yaml:"at,omitempty" doc:"When it began, in words."`
	Devices Share    `yaml:"devices" doc:"Share of all devices that connected."`
	Within  Duration `yaml:"within" doc:"The time in which they did."`
}

// Measured is the CPU that one process took in a week.
type Measured struct {
	Steady     Number `yaml:"steady,omitempty" doc:"How many times the built-in costs its steady work took."`
	Connecting Number `yaml:"connecting,omitempty" doc:"The same for the work of connecting."`
	Peak       Number `yaml:"peak,omitempty" doc:"The cores that it used in its busiest five minutes."`
	PeakAt     string `yaml:"peak_at,omitempty" doc:"When those began, in words."`
	Limit      Number `yaml:"limit,omitempty" doc:"The cores that it may use."`
}

// MostCorrection is the greatest factor by which a measurement may raise or lower a cost.
const MostCorrection = 50

// Number has no unit, and is written 1.5.
type Number float64

// UnmarshalText reads a decimal number.
func (n *Number) UnmarshalText(text []byte) error {
	v, err := strconv.ParseFloat(tidy(text), 64)
	if *n = Number(v); err != nil {
		return fmt.Errorf("%.40q is not a number, such as 1.5", text)
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (n Number) MarshalText() ([]byte, error) { return []byte(decimal(float64(n))), nil }

func (s Scenario) validateWeek(p *problems) {
	w := s.Week
	if w == nil {
		return
	}
	_, err := time.Parse(time.DateOnly, w.Ends)
	p.when(err != nil && w.Ends != "", "week.ends", "must be a date, such as 2026-03-31")
	p.note("week.online", within(w.Online, 0, 1))
	if a := w.Arrival; a != nil {
		p.note("week.arrival.devices", within(a.Devices, 0.01, 1))
		p.note("week.arrival.within", within(a.Within, second, Day))
	}
	for i, m := range []*Measured{w.Relay, w.Database} {
		if key := []string{"week.relay.", "week.database."}[i]; m != nil {
			p.note(key+"steady", optional(m.Steady, 1.0/MostCorrection, MostCorrection))
			p.note(key+"connecting", optional(m.Connecting, 1.0/MostCorrection, MostCorrection))
			p.note(key+"peak", within(m.Peak, 0, 100_000))
			p.note(key+"limit", within(m.Limit, 0, 100_000))
		}
	}
}
