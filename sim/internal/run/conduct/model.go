package conduct

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/run/record"
)

// Model is the relay of a virtual run.
type Model struct {
	name    string
	hub     relay.Config
	machine *machine.Spec // nil without a calibration
	lacks   []string
}

// NewModel sets up the hub's rules with that profile and the WEALD_RELAY_* variables that setting returns.
// With a calibration the relay takes time, on that many cores, or on as many as were measured if cores is 0.
func NewModel(profile string, setting func(name string) string, from *results.Capacity, cores int) (m Model, err error) {
	timing := ", in virtual time"
	if c := from; c != nil {
		if c.Costs == nil || cores < 0 {
			return m, errors.New("--calibration needs a capacity search that fitted costs, and --cores a number above zero")
		}
		m.machine = &machine.Spec{Cores: float64(max(cmp.Or(cores, c.Costs.Cores), 1))}
		m.machine.Pool, _ = strconv.Atoi(setting("WEALD_RELAY_DB_POOL_SIZE"))
		if m.machine.Costs, m.lacks, err = calibration.Costs(c); err != nil || m.machine.Pool < 0 {
			return m, fmt.Errorf("--calibration: %w", cmp.Or(err, errors.New("WEALD_RELAY_DB_POOL_SIZE must be above zero")))
		}
		if c.Costs.Database != (results.ProcessCosts{}) {
			profile = cmp.Or(profile, "wealdrelay") // only the real relay has a database
		}
		timing = fmt.Sprintf(" with the costs of %s (cores: %g), in virtual time", c.Target, m.machine.Cores)
	}
	profile = cmp.Or(profile, "reference")
	m.name = "the hub's " + profile + " profile" + timing
	m.hub, err = relay.ReadSettings(profile, setting)
	return m, err
}

// on is the relay on that machine, or nil if it takes no time.
func (m Model) on(on scenarios.Machine) *machine.Spec {
	switch {
	case m.machine != nil:
		spec := *m.machine
		spec.On = on
		return &spec
	case on.Waits():
		return new(machine.Ideal(on))
	}
	return nil
}

// explain has the record say what the model leaves out, and what the modelled relay used.
func (m Model) explain(rec *record.Record) {
	if m.machine == nil {
		rec.Note("With no --calibration the relay takes no CPU and no memory, so latencies are those of the links and of any `machine` alone.")
		return
	}
	rec.Note(virtual.Omissions)
	if len(m.lacks) > 0 {
		rec.Note("The calibration did not measure: " + strings.Join(m.lacks, "; ") + ".")
	}
	rec.Annotate(func(r *results.Result) {
		describeModel(r, m.machine, forecast.Of(rec.Plan.Scenario))
		if r.Summary.Extrapolated {
			rec.Note("These figures are extrapolated: the run has more load, or more cores, than the calibration measured.")
		}
	})
}

// describeModel adds up what the modelled relay used, and says whether the run asked more of it than was measured.
func describeModel(r *results.Result, m *machine.Spec, load forecast.Load) {
	s := &r.Summary
	for i, to := range []**results.Usage{&s.Relay, &s.Database, &s.Proxy, &s.Storage} {
		process, used := results.Stack()[i], results.Usage{PeakRSS: int64(cost.Memory(m.Costs.Processes()[i], load.Footprint(load.Seconds)))}
		for _, p := range r.Series.Points {
			if p.Second >= 0 && float64(p.Second) < s.Duration {
				used.CPUSeconds += float64(r.Series.Step) * p.Gauges[process.CPU]
				used.PeakRSS = max(used.PeakRSS, int64(p.Gauges[process.Memory]))
			}
		}
		if i == 0 || used.PeakRSS > 0 {
			*to = &used
		}
	}
	s.Relay.Cores = int(m.Cores)
	s.Extrapolated = s.Relay.Cores > m.Costs.Cores || m.Costs.Extrapolates(s.Work())
}
