package conduct

import (
	"cmp"
	"errors"
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/record"
	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/virtual"
)

// Model is the relay of a virtual run.
type Model struct {
	name    string
	hub     relay.Config
	machine *virtual.Machine // nil if the relay takes no time
}

// NewModel sets up the hub's rules with that profile and the WEALD_RELAY_* variables that setting returns.
// With a calibration the relay takes time, on that many cores, or on as many as were measured if cores is 0.
func NewModel(profile string, setting func(name string) string, calibration *results.Capacity, cores int) (m Model, err error) {
	timing := ", in virtual time"
	if c := calibration; c != nil {
		if c.Costs == nil || cores < 0 {
			return m, errors.New("--calibration needs a capacity search that fitted costs, and --cores a number above zero")
		}
		if err := c.Costs.Check(); err != nil {
			return m, fmt.Errorf("--calibration: %w", err)
		}
		m.machine = &virtual.Machine{Costs: *c.Costs, Cores: max(cmp.Or(cores, c.Costs.Cores), 1)}
		if c.Costs.Database != (results.ProcessCosts{}) {
			profile = cmp.Or(profile, "wealdrelay") // only the real relay has a database
		}
		timing = fmt.Sprintf(" with the costs of %s (cores: %d), in virtual time", c.Target, m.machine.Cores)
	}
	profile = cmp.Or(profile, "reference")
	m.name = "the hub's " + profile + " profile" + timing
	m.hub, err = relay.ReadSettings(profile, setting)
	return m, err
}

// explain has the record say what the model leaves out, and what the modelled relay used.
func (m Model) explain(rec *record.Record) {
	if m.machine == nil {
		rec.Note("With no --calibration the relay takes no time, so latencies are those of the links alone.")
		return
	}
	rec.Note(virtual.Omissions)
	rec.Annotate(func(r *results.Result) {
		describeModel(r, m.machine)
		if r.Summary.Extrapolated {
			rec.Note("These figures are extrapolated: the run has more load, or more cores, than the calibration measured.")
		}
	})
}

// describeModel adds up what the modelled relay used, and says whether the run asked more of it than was measured.
func describeModel(r *results.Result, m *virtual.Machine) {
	s := &r.Summary
	relay, database := results.Usage{Cores: m.Cores}, results.Usage{}
	for _, p := range r.Series.Points {
		if p.Second < 0 || float64(p.Second) >= s.Duration {
			continue
		}
		step := float64(r.Series.Step)
		relay.CPUSeconds += step * p.Gauges[results.RelayCPU]
		relay.PeakRSS = max(relay.PeakRSS, int64(p.Gauges[results.RelayMemory]))
		database.CPUSeconds += step * p.Gauges[results.DatabaseCPU]
		database.PeakRSS = max(database.PeakRSS, int64(p.Gauges[results.DatabaseMemory]))
	}
	s.Relay = &relay
	if database.PeakRSS > 0 {
		s.Database = &database
	}
	s.Extrapolated = m.Cores > m.Costs.Cores || s.Work().Beyond(m.Costs.Measured)
}
