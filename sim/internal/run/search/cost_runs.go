package search

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/model/fit"
	"wealdsim/sim/internal/protocol/wire"
)

// In a search every kind of work grows together, so its trials alone cannot tell the costs apart. Cost runs follow it.
// Most of them are made almost wholly of one kind of work, and all aim at about the same CPU.
const (
	costRunTime = 12 * time.Second
	// costRunLoad is the CPU that a cost run aims at, as a share of that at the greatest load which held. It is
	// high because work costs less when a relay is busy than when it wakes for each frame.
	costRunLoad = 0.6
	// These are rough costs, counted in deliveries. They only size the cost runs.
	beatGuess, envelopeGuess = 10, 70
	maxDropDevices           = 6000
	maxCostRunDevices        = 2000

	dropAt  = scenarios.Duration(4 * time.Second)
	dropFor = scenarios.Duration(costRunTime) - dropAt

	// These two runs are left out of the fit. One measures the cost of a disconnect, and the other how many writes one workspace can store.
	disconnectsRun, rowRun = "cost-disconnects", "cost-one-row"
)

func costRun(name string, s scenarios.Scenario) scenarios.Scenario {
	s.Name, s.Duration, s.Events, s.Thresholds = name, scenarios.Duration(costRunTime), nil, nil
	s.Require, s.Machine, s.Population.RTT = []results.CheckName{results.NoSilentLoss}, scenarios.Machine{}, 0
	return s
}

// lean returns a cost run that offers that many beats and envelopes a second, from devices in workspaces of that size, and no other traffic.
func (x *search) lean(name string, devices, size, beats, envelopes float64) scenarios.Scenario {
	s := costRun(name, x.scenario)
	for _, m := range kinds.Models {
		if m.Omit != nil {
			m.Omit(&s)
		}
	}
	s.Beats.In, s.Age, s.Retention, s.Service, s.Writers.Size = "", nil, 0, scenarios.Service{}, 512
	s.Population = scenarios.Population{
		Devices: scenarios.Count(devices), WorkspaceSize: scenarios.Count(size), Groups: 1,
		ConnectRate: s.Population.ConnectRate,
	}
	// A beat every 1.2 s is within the published budget, however long the run.
	s.Beats.Every = scenarios.Duration(min(max(devices/beats, 1.2), 3600) * float64(time.Second))
	s.Writers.Share, s.Writers.Rate = 0.5, scenarios.Rate(min(2*envelopes/devices, 50))
	return s
}

func (x *search) costScenarios() []scenarios.Scenario {
	heldAtEdge := func(t results.Trial) bool { return t.Load == x.found.MaxLoad && t.Verdict == results.Pass }
	edge := x.found.Trials[max(slices.IndexFunc(x.found.Trials, heldAtEdge), 0)].Work
	budget := costRunLoad * (edge.Deliveries + beatGuess*edge.Beats + envelopeGuess*edge.Envelopes)
	devices := min(edge.Connections, maxCostRunDevices)
	wide, few := min(devices, 500), min(devices, 100)

	// Fitting the curve takes runs with the same mix of work as a busy run, and less of it.
	light := func(name string, divisor int) scenarios.Scenario {
		s := costRun(name, x.vary.at(x.scenario, x.found.MaxLoad))
		return s.WithDevices(max(int(s.Population.Devices)/divisor, 2))
	}
	deliveries := func(name string, divisor float64) scenarios.Scenario {
		return x.lean(name, wide, wide, budget/divisor/(beatGuess+wide-1), 1)
	}

	drop := x.lean(disconnectsRun, min(edge.Connections, maxDropDevices), 25, 1, 5)
	drop.Drain = scenarios.Duration(time.Second) // only the devices' leaving is measured, so what is in flight does not matter
	drop.Events = []scenarios.Event{scenarios.NewEvent(scenarios.Drop)}
	drop.Events[0].At, drop.Events[0].For = dropAt, dropFor

	// What subscriptions cost shows while the devices connect.
	subscriptions := x.lean(fit.SubscriptionsRun, few, few, budget/(beatGuess+few-1), 1)
	subscriptions.Population.Groups = 40

	bench := traffic.Bench{
		Quiet:   func(name string, size, beats float64) scenarios.Scenario { return x.lean(name, few, size, beats, 1) },
		Devices: few, Deliveries: budget, Writes: budget / (envelopeGuess + 1),
		CanAge: x.Run.Target.Started() || x.Run.Target.DatabaseURL != "",
	}
	var declared []scenarios.Scenario
	for _, m := range kinds.Models {
		if m.CostRuns != nil {
			declared = append(declared, m.CostRuns(bench)...)
		}
	}

	// These two runs separate the cost of bytes in from that of bytes out: in groups of two both are equal, and in a wide group nearly all go out. The
	// first also stores much, and the second fills many connections' buffers, which separates the memory for those. Each device stays within its budget.
	readers := max(wide, 60)
	in, out := x.lean("cost-bytes-in", 40, 2, 1, 80), x.lean("cost-bytes-out", readers, readers, 1, 1800/readers)
	in.Writers.Size, out.Writers.Size = 128<<10, 64<<10

	storm := x.lean("cost-storm", devices/2, 25, 5, 5)
	storm.Events = []scenarios.Event{scenarios.NewEvent(scenarios.Drop)}
	storm.Events[0].At, storm.Events[0].For = dropAt/2, dropAt/4
	declared = append(declared, in, out, storm)
	if bench.CanAge {
		// One wave of RECONs can cost a third more CPU than the next, and three times the memory, so there are three.
		for _, n := range []float64{25, 50, 80} {
			// The rows are as large as attestations, of which a real log is mostly made.
			history := x.lean(fmt.Sprintf("cost-history-%.0f", n), n, n, 1, 2)
			history.Population.History, history.Writers.Size, history.Events = wire.ReconWindow, 2<<10, storm.Events
			history.Duration *= 2
			history.Service = scenarios.Service{Ack: history.Duration, Delivery: history.Duration, Beat: history.Duration}
			declared = append(declared, history)
		}
	}

	// The writers offer more envelopes than their workspace's one database row can take. Each
	// writes in a channel of two, so that fan-out costs next to nothing.
	row := x.lean(rowRun, few, few, 1, 2500)
	row.Population.Channels = []scenarios.Channel{{Count: scenarios.Count(3 * few), Size: 2}}
	row.Duration, row.Drain = row.Duration/2, scenarios.Duration(time.Second)

	// A resumed search matches its stored cost runs to these by position, so the order must not change.
	return slices.Concat([]scenarios.Scenario{
		x.lean("cost-beats", devices, 2, budget/(beatGuess+1), 5),
		deliveries("cost-deliveries", 1),
		x.lean("cost-envelopes", devices, 2, 5, budget/(envelopeGuess+1)),
		drop, light("cost-light", 3), subscriptions,
	}, declared, []scenarios.Scenario{
		x.lean("cost-idle", devices, 25, 5, 2), row, x.lean("cost-team", min(few, 50), 50, 3, 25),
		light("cost-lighter", 8), deliveries("cost-few-deliveries", 5),
	})
}
