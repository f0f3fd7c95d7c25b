package plan

import (
	"fmt"
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func (p *Plan) has(kind scenarios.Kind) bool {
	return slices.ContainsFunc(p.Scenario.Events, func(e scenarios.Event) bool { return e.Do == kind })
}

func (p *Plan) stalls(among scenarios.Flood, trials ...scenarios.Trial) bool {
	return slices.ContainsFunc(p.Scenario.Events, func(e scenarios.Event) bool {
		return e.Do == scenarios.StallProbe && e.Among == among && slices.Contains(trials, e.Meanwhile)
	})
}

// Lacks says what the scenario would need to exercise a check, or nothing if it can.
func (p *Plan) Lacks(check results.CheckName) string {
	s := p.Scenario
	var can bool
	var needs string
	switch check {
	case results.NoSilentLoss:
		can, needs = (s.Writers.Share > 0 && s.Writers.Rate > 0) || len(s.Events) > 0, "writers"
	case results.SheddingNoDowngrade:
		can, needs = p.stalls(scenarios.AmongBeats, ""), "a stall-probe among beats"
	case results.NoStarvation:
		can, needs = p.has(scenarios.BeatBurst) && p.has(scenarios.SpendBudget), "a beat-burst and a spend-budget event"
	case results.DowngradeIsTold:
		can, needs = p.stalls(scenarios.AmongEnvelopes, ""), "a stall-probe among envelopes"
	case results.PresenceIsAuthentic:
		can, needs = bool(s.Relay.Presence), "presence on"
	case results.BeatsReachReaders:
		can, needs = bool(s.Relay.Presence) && p.timeIn(results.Calm) > 0, "presence on, and some time clear of events"
	case results.NoDisplacement:
		can, needs = p.stalls(scenarios.AmongBeats, scenarios.ReceiveEnvelope, scenarios.SendEnvelope), "a stall-probe that receives or sends an envelope meanwhile"
	case results.RefusalKeepsOpen:
		can = p.has(scenarios.ProbeRefusals) || p.has(scenarios.SpendBudget) || p.stalls(scenarios.AmongBeats, scenarios.SendOversizeBeat)
		needs = "a probe-refusals event"
	case results.BeatsLeaveNoTrace:
		can, needs = p.has(scenarios.ProbeTrace), "a probe-trace event"
	case results.SlowIsIsolated:
		can, needs = p.stalls(scenarios.AmongEnvelopes, ""), "a stall-probe among envelopes"
	case results.LimitsHold:
		can, needs = p.has(scenarios.ProbeLimits), "a probe-limits event"
	case results.UnavailableIsApart:
		can, needs = !bool(s.Relay.Presence) || s.Population.Version1 > 0, "presence off, or version 1 devices"
	}
	if can {
		return ""
	}
	return needs
}

func (p *Plan) checkRequirements() error {
	for _, check := range p.Scenario.Require {
		if needs := p.Lacks(check); needs != "" {
			return fmt.Errorf("the scenario requires %s, which needs %s", check, needs)
		}
	}
	return nil
}
