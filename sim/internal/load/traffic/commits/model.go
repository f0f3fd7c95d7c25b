package commits

import (
	"cmp"
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

var model = traffic.Model{
	Name: "commits",
	Steady: func(w demand.Shape) demand.Stretch {
		if w.Scenario.Commits == nil {
			return demand.Stretch{}
		}
		return forecast(w, w.Groups*float64(w.Scenario.Commits.Rate), w.Subscriptions/w.Groups-1, 0)
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		hit, fanOut := w.Aim(e)
		switch n := hit * float64(e.Rate); e.Do {
		case scenarios.CommitBurst:
			return forecast(w, n, fanOut, e.Size)
		case scenarios.SubBurst:
			return replays(w, n)
		default:
			return demand.Stretch{}
		}
	},
	Connecting: func(w demand.Shape) demand.Stretch { return replays(w, w.Subscriptions) },
	Describe: func(s scenarios.Scenario) string {
		if s.Commits == nil {
			return ""
		}
		return fmt.Sprintf("Each group makes %s commits, and holds %s.", s.Commits.Rate, words.Count(plan.OldCommits(s)))
	},
	// What replays cost shows while the devices connect.
	CostRuns: func(b traffic.Bench) []scenarios.Scenario {
		s := b.Quiet("cost-commits", 2, 5)
		s.Commits = &scenarios.Commits{Rate: scenarios.Rate(min(2*b.Writes/b.Devices, 3)), Size: 1 << 10}
		if b.CanAge {
			s.Commits.History = 1000
		}
		return []scenarios.Scenario{s}
	},
	Charge: func(frame []byte) (traffic.Charge, bool) {
		f, ok := wire.As[wire.Handshake](frame)
		return traffic.Charge{Route: machine.Stored, Group: f.Group, Work: results.Work{Commits: 1}}, ok
	},
	Invent: func(d traffic.Dice, s *scenarios.Scenario) {
		if d.IntN(3) == 0 {
			s.Commits = &scenarios.Commits{
				Rate: traffic.Pick[scenarios.Rate](d, 0.05, 0.5), Size: traffic.Pick[scenarios.Size](d, 64, 1024),
				History: traffic.Pick[scenarios.Count](d, 0, 0, 3, 300),
			}
		}
	},
	Frames: []scenarios.Frames{scenarios.OfCommits},
	Stakes: []scenarios.Action{scenarios.ReceiveCommit},
	Omit:   func(s *scenarios.Scenario) { s.Commits = nil },
	Simpler: []func(*scenarios.Scenario){func(s *scenarios.Scenario) {
		if c := s.Commits; c != nil {
			s.Commits = &scenarios.Commits{Rate: c.Rate, Size: c.Size, History: c.History / 2}
		}
	}},
}

// replays is the work of bringing a group's old commits for so many subscriptions.
func replays(w demand.Shape, subscriptions float64) demand.Stretch {
	n := subscriptions * float64(plan.OldCommits(*w.Scenario))
	return demand.Carried(results.Work{Replays: n}, 0, n, float64(w.Scenario.CommitSize()))
}

// forecast is the work of n commits that each have so many readers, and come back to their author. A size of 0 is the scenario's.
func forecast(w demand.Shape, n, fanOut float64, size scenarios.Size) demand.Stretch {
	bytes := float64(cmp.Or(int(size), w.Scenario.CommitSize()))
	s := demand.Carried(results.Work{Commits: n, Deliveries: n * fanOut}, n, n*(fanOut+1), bytes)
	s.BytesStored = n * bytes
	return s
}
