// Package chaos carries out a scenario's events on the population. A kind of event is its settings in package scenarios and one function here.
package chaos

import (
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/protocol/wire"
)

// Hit is one event falling on one device.
type Hit struct {
	scenarios.Event
	Device *device.Device
	Link   *Link
	Home   *traffic.Workspace
	// Start is when the event begins, on the clock.
	Start time.Duration
	// Place spreads the devices that the event hits evenly from 0 to 1.
	Place float64
	// Group is the channel that the event aims at, or 0 if it aims at none.
	Group int
	// Foreign is a group of another workspace.
	Foreign wire.ID
}

var faults = map[scenarios.Kind]func(Hit){
	scenarios.BeatBurst:     beatBurst,
	scenarios.EnvelopeBurst: envelopeBurst,
	scenarios.CommitBurst:   commitBurst,
	scenarios.FileBurst:     fileBurst,
	scenarios.CallBurst:     callBurst,
	scenarios.SubBurst:      subBurst,
	scenarios.ReconBurst:    reconBurst,
	scenarios.TypingBurst:   typingBurst,
	scenarios.BeatsAtOnce:   beatsAtOnce,

	scenarios.Latency:   latency,
	scenarios.Throttle:  throttle,
	scenarios.Stall:     stall,
	scenarios.Blackhole: blackhole,
	scenarios.Reset:     reset,
	scenarios.Partition: partition,

	scenarios.RampUp: rampUp,
	scenarios.Churn:  churn,
	scenarios.Drop:   drop,
	scenarios.Sleep:  sleep,

	scenarios.OverBudget:    overBudget,
	scenarios.OversizeBeats: oversizeBeats,
	scenarios.ReplayBeats:   replayBeats,
	scenarios.ForgeBeats:    forgeBeats,
	scenarios.ExpiredCert:   expiredCertificate,
	scenarios.ForeignBeats:  foreignBeats,
	scenarios.SkewClock:     skewClock,
	scenarios.YearTTL:       yearTTL,

	scenarios.KillRelay:       forWorkspace(restart),
	scenarios.RestartRelay:    forWorkspace(restart),
	scenarios.Outage:          forWorkspace(outage),
	scenarios.PauseRelay:      relayFault,
	scenarios.PauseDatabase:   relayFault,
	scenarios.RestartDatabase: relayFault,
	scenarios.FailWrites:      relayFault,
}

// Schedules reports whether events of that kind are carried out by Schedule.
func Schedules(k scenarios.Kind) bool { return faults[k] != nil }

// Schedule sets the timers that carry the event out.
func (h Hit) Schedule() { faults[h.Do](h) }

func (h Hit) end() time.Duration { return h.Start + h.For.D() }

// between calls begin at start, and at end calls the function that begin returned.
func (h Hit) between(start, end time.Duration, begin func() (undo func())) {
	h.Home.Clock.At(start, func() { h.Home.Clock.At(end, begin()) })
}

// impair runs a fault from start to end, as between does, and emits FaultBegan and FaultEnded. Package excuse decides what the fault excuses.
func (h Hit) impair(start, end time.Duration, begin func() (undo func())) {
	began := observe.FaultBegan{Device: h.Device.Index, OfRelay: h.Do.Family() == scenarios.RelayFault, OnlyDelays: h.Do == scenarios.Latency}
	if began.Adds = h.Delay.D() + h.Jitter.D(); h.Direction == scenarios.Both {
		began.Adds *= 2
	}
	h.between(start, end, func() func() {
		observe.Emit(h.Home.Stream, began)
		undo := begin()
		return func() {
			observe.Emit(h.Home.Stream, observe.FaultEnded{Device: h.Device.Index, OfRelay: began.OfRelay, OnlyDelays: began.OnlyDelays})
			undo()
		}
	})
}

// absent counts the reasons why the device's user is not at work.
func (h Hit) absent() *int16 { return &h.Home.Absent[h.Device.Index] }

// repeat calls send at the event's rate for as long as it lasts.
func (h Hit) repeat(send func(due time.Duration)) {
	load := clock.Load{Start: h.Start, End: h.end(), Rate: float64(h.Rate), RampTo: float64(h.RampTo), Offset: h.Place}
	h.Home.Clock.Pace(load, func(due time.Duration) bool {
		send(due)
		return !h.Home.Halted
	})
}

func (h Hit) repeatBeat(s beats.Style) {
	m := beats.Of(h.Home)
	s.Group = h.Group
	h.repeat(func(due time.Duration) { m.Send(h.Device, s, due) })
}
