package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/tally"
)

// settling is how long after an event the run is not yet calm.
const settling = 2 * time.Second

// span is a stretch of one phase. Spans are in order and cover the load.
type span struct {
	end   time.Duration
	phase results.Phase
}

// background reports whether an event is too light or too steady to disturb the calm.
func background(e scenarios.Event) bool {
	return e.Do == scenarios.Churn || (e.Do.Family() == scenarios.Probe && e.For == 0)
}

func (p *Plan) layOutPhases() {
	duration := p.Scenario.Duration.D()
	events := slices.DeleteFunc(slices.Clone(p.Scenario.Events), background)
	edges := []time.Duration{duration}
	for _, e := range events {
		edges = append(edges, e.At.D(), e.End(), min(e.End()+settling, duration))
	}
	slices.Sort(edges)
	var start time.Duration
	for _, end := range slices.Compact(edges) {
		p.spans, start = append(p.spans, span{end, phaseAt(events, start)}), end
	}
}

// phaseAt returns the phase at a moment. That is Burst only if nothing but a beat burst could be the cause of a slow relay.
func phaseAt(events []scenarios.Event, at time.Duration) results.Phase {
	phase := results.Calm
	for _, e := range events {
		switch {
		case at < e.At.D() || at >= e.End()+settling:
		case e.Do != scenarios.BeatBurst:
			return results.Busy
		case at < e.End():
			phase = results.Burst
		case phase == results.Calm:
			phase = results.Busy
		}
	}
	return phase
}

// Phase is what is going on at a time from the start of the load.
func (p *Plan) Phase(at time.Duration) results.Phase {
	for _, s := range p.spans {
		if at >= 0 && at < s.end {
			return s.phase
		}
	}
	return results.Busy
}

// TimeIn is how long the load spends in a phase.
func (p *Plan) TimeIn(phase results.Phase) (total time.Duration) {
	var start time.Duration
	for _, s := range p.spans {
		if s.phase == phase {
			total += s.end - start
		}
		start = s.end
	}
	return total
}

// Timeline is the events as a report shows them.
func (p *Plan) Timeline() []results.Event {
	var timeline []results.Event
	for _, e := range p.Scenario.Events {
		label := strings.ReplaceAll(string(e.Do), "-", " ")
		switch {
		case e.Name != "":
			label = e.Name
		case e.Do == scenarios.StallProbe && e.Bandwidth > 0:
			label = "slow probe among " + string(e.Among)
		case e.Do == scenarios.StallProbe:
			label = "probe stalls among " + string(e.Among)
		case e.Do == scenarios.ProbeQueue:
			label = "table of probes"
		case e.Devices > 0 && e.Devices < 1:
			label += fmt.Sprintf(" (%s)", e.Devices)
		case e.Count > 0:
			label += fmt.Sprintf(" (%s)", e.Count)
		}
		timeline = append(timeline, results.Event{
			Kind: string(e.Do), Name: e.Name, Label: label, Start: e.At.D().Seconds(), End: e.End().Seconds(), Fault: e.Recovers(),
		})
	}
	return timeline
}

// Windows returns, for each named event, the stretch of the load that its line in the report covers.
func (p *Plan) Windows() (windows []tally.Window) {
	for n, e := range p.Scenario.Events {
		if e.Do.Copies() {
			windows = append(windows, tally.Window{Event: n}) // It opens when the engine says.
		} else if e.Name != "" {
			windows = append(windows, tally.Window{Event: n, From: e.At.D(), To: p.WindowEnd(e)})
		}
	}
	return windows
}

// WindowEnd is when an event's window closes, by the scenario's times. For a fault, or an event that takes no time,
// that is a while after its end, since the relay's work follows it.
func (p *Plan) WindowEnd(e scenarios.Event) time.Duration {
	return min(e.End()+p.Aftermath(e), p.Scenario.Duration.D())
}

// Aftermath is how long an event's window stays open after its end.
func (p *Plan) Aftermath(e scenarios.Event) time.Duration {
	if (e.For == 0 && e.Do != scenarios.BackUp) || e.Recovers() {
		return 5 * time.Second
	}
	return 0
}
