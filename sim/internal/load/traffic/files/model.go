package files

import (
	"cmp"
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

var model = traffic.Model{
	Name: "files",
	Steady: func(w demand.Shape) demand.Stretch {
		f := w.Scenario.Files
		if f == nil {
			return demand.Stretch{}
		}
		_, listed := w.Claims()
		return forecast(w, w.Devices*float64(f.Rate), w.ChannelFanOut, listed, f.Size, f.Readers)
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.FileBurst {
			return demand.Stretch{}
		}
		return burst(w, e, float64(e.Rate))
	},
	Once: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.FileBurst || e.Rate > 0 {
			return demand.Stretch{}
		}
		return burst(w, e, 1)
	},
	Describe: func(s scenarios.Scenario) string {
		if s.Files == nil || s.Files.Rate == 0 {
			return ""
		}
		return fmt.Sprintf("Each device shares %s files of %s, and %s of their readers download them.",
			s.Files.Rate, s.Files.Size, s.Files.Readers)
	},
	CostRuns: func(b traffic.Bench) []scenarios.Scenario {
		large, small := b.Quiet("cost-files", 25, 1), b.Quiet("cost-small-files", 25, 1)
		large.Files = &scenarios.Files{Rate: scenarios.Rate(1.5 / b.Devices), Size: 4 << 20, Readers: 0.5}
		small.Files = &scenarios.Files{Rate: scenarios.Rate(6 / b.Devices), Size: 64 << 10, Readers: 0.5}
		return []scenarios.Scenario{large, small}
	},
	Charge: func(frame []byte) (traffic.Charge, bool) {
		f, ok := wire.As[wire.Blob](frame)
		if !ok {
			return traffic.Charge{}, false
		}
		charge := traffic.Charge{Route: machine.Checked, Work: results.Work{Transfers: 1}}
		switch request, _ := f.Request(); q := request.(type) {
		case wire.Control, wire.AskPosition:
			charge.Work = results.Work{Listed: 1} // a few queries
		case wire.Manifest:
			if charge.Work = (results.Work{}); len(q.Files) <= wire.MaxManifest {
				charge.Work = Claiming(1, float64(len(q.Files)), float64(len(q.Files)))
			}
		}
		return charge, true
	},
	Assumes: "a manifest's lookups read only its own group's claims",
	Invent: func(d traffic.Dice, s *scenarios.Scenario) {
		if d.IntN(3) == 0 {
			s.Files = &scenarios.Files{
				Rate: traffic.Pick[scenarios.Rate](d, 0.005, 0.05), Size: traffic.Pick[scenarios.Size](d, 1, 5000, 300<<10),
				Readers: traffic.Pick[scenarios.Share](d, 0, 0.3, 1),
			}
		}
	},
	Stakes: []scenarios.Action{scenarios.RequestFile},
	Omit:   func(s *scenarios.Scenario) { s.Files = nil },
	Simpler: []func(*scenarios.Scenario){func(s *scenarios.Scenario) {
		if f := s.Files; f != nil {
			s.Files = &scenarios.Files{Rate: f.Rate, Size: max(f.Size/2, 1), Readers: f.Readers}
		}
	}},
}

// burst is the work of an event in which each device that it hits shares so many files.
func burst(w demand.Shape, e scenarios.Event, each float64) demand.Stretch {
	hit, fanOut := w.Aim(e)
	listed := w.Listed(w.Target(e))
	if e.Channel == "" {
		fanOut = w.ChannelFanOut
		_, listed = w.Claims()
	}
	return forecast(w, hit*each, fanOut, listed, cmp.Or(e.Size, w.Scenario.FileSize()), e.Readers)
}

// Claiming is the work of n manifests of that length, on a relay that holds so many claims.
// wealdrelay has no index of the claimed files, so it reads them all for each one that is listed.
func Claiming(n, listed, claims float64) results.Work {
	return results.Work{Listed: n * listed, ClaimRows: n * listed * claims}
}

// forecast is the work of n files, with their manifests, which listed so many before, and the envelopes that name them.
// The bytes are those of the relay and its storage together.
func forecast(w demand.Shape, n, fanOut, listed float64, size scenarios.Size, readers scenarios.Share) demand.Stretch {
	s := demand.Carried(results.Work{Envelopes: n, Deliveries: n * fanOut}, n, n*fanOut, float64(w.Scenario.Writers.Size))
	downloads, bytes := max(fanOut*float64(readers), 1), n*float64(size)
	s.Add(demand.Stretch{Work: results.Work{Transfers: n * (1 + downloads), FileBytes: bytes * (1 + downloads)}, WireIn: bytes, WireOut: bytes * downloads, FilesStored: bytes}, 1)
	claims, _ := w.Claims()
	s.Work = s.Plus(Claiming(n, listed, claims), 1)
	s.BytesStored = n * float64(w.Scenario.Writers.Size)
	return s
}
