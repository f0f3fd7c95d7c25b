package traffic

import (
	"math/rand/v2"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

// Model is what a kind declares about itself beyond results.Kind, because it needs a scenario or a frame.
// Forecasts, sizing, virtual time and explore read it, and name no kind themselves. Only Name and Steady must be set.
type Model struct {
	// Name is that of its results.Kind.
	Name string
	// Unattended says that a connected device sends it whether or not anybody is using that device.
	Unattended bool

	// Steady is its work in a second with no event on, and During is what an event adds to such a second.
	Steady func(demand.Shape) demand.Stretch
	During func(demand.Shape, scenarios.Event) demand.Stretch
	// Once is the work that an event makes in one go, and Connecting that which it adds when every device connects.
	Once       func(demand.Shape, scenarios.Event) demand.Stretch
	Connecting func(demand.Shape) demand.Stretch

	// Describe says in a sentence what a scenario has of it, or returns "".
	Describe func(scenarios.Scenario) string
	// CostRuns returns scenarios that consist mostly of this kind, if it has costs that the everyday runs do not measure.
	CostRuns func(Bench) []scenarios.Scenario

	// Charge says what work a frame from a device is for a modelled relay, if the frame is of this
	// kind. Assumes is a clause that states any guess which Charge makes.
	Charge  func(frame []byte) (Charge, bool)
	Assumes string

	// Invent adds it to some of explore's scenarios.
	Invent func(Dice, *scenarios.Scenario)
	// Frames are the frames of this kind that a probe can test. Stakes are the actions (values of
	// `meanwhile`) that put at risk a frame of this kind which a relay may not shed.
	Frames []scenarios.Frames
	Stakes []scenarios.Action
	// Omit takes it out of a scenario. It is nil for a kind that every scenario has.
	Omit func(*scenarios.Scenario)
	// Simpler holds functions that each make the kind's settings one step simpler. They must replace a section
	// of the scenario, never change it in place, since copies of the scenario share it.
	Simpler []func(*scenarios.Scenario)
}

// Bench is what a cost run is made from.
type Bench struct {
	// Quiet returns a run of that name in workspaces of that size, with only so many beats a second and hardly an envelope.
	Quiet   func(name string, size, beats float64) scenarios.Scenario
	Devices float64
	// Deliveries and Writes are how many of either, each second, would take the CPU that the run aims at.
	Deliveries, Writes float64
	// CanAge says that a history can be written to the relay.
	CanAge bool
}

// Charge is the work of one frame for a modelled relay.
type Charge struct {
	Route machine.Route
	// Group is where it fans out, if it does.
	Group wire.ID
	// Work leaves out the frame's bytes and its fan-out.
	Work results.Work
}

// Dice draws the settings of an invented scenario.
type Dice struct{ *rand.Rand }

// Pick draws one of the choices.
func Pick[T any](d Dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// Seconds draws a time, to a tenth of a second.
func (d Dice) Seconds(least, most float64) scenarios.Duration {
	return scenarios.Duration(time.Duration((least + d.Float64()*(most-least)) * float64(time.Second)).Truncate(100 * time.Millisecond))
}
