package files

import (
	"cmp"
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

var model = traffic.Model{
	Name: "files",
	Steady: func(w demand.Shape) demand.Stretch {
		f := w.Scenario.Files
		if f == nil {
			return demand.Stretch{}
		}
		return forecast(w, w.Devices*float64(f.Rate), w.ChannelFanOut, f.Size, f.Readers)
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.FileBurst || e.For == 0 {
			return demand.Stretch{}
		}
		return burst(w, e, cmp.Or(demand.Rate(e), 1/e.For.D().Seconds()))
	},
	Once: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.FileBurst || e.For > 0 {
			return demand.Stretch{}
		}
		return burst(w, e, 1)
	},
	Describe: func(s scenarios.Scenario) string {
		if s.Files == nil || s.Files.Rate == 0 {
			return ""
		}
		return fmt.Sprintf("Each device shares %s files of %s, and %s of their readers download them. What that costs in CPU is not counted.",
			s.Files.Rate, s.Files.Size, s.Files.Readers)
	},
	Charge: func(frame []byte, c *results.Costs) (traffic.Charge, bool) {
		_, ok := wire.As[wire.Blob](frame)
		return traffic.Charge{Route: traffic.Checked, Relay: c.Relay.Beat, Database: c.Database.Beat}, ok
	},
	Assumes: "a request about a file costs as much as a beat, and the file itself nothing",
	Invent: func(d traffic.Dice, s *scenarios.Scenario) {
		if d.IntN(3) == 0 {
			s.Files = &scenarios.Files{
				Rate: traffic.Pick[scenarios.Rate](d, 0.005, 0.05), Size: traffic.Pick[scenarios.Size](d, 1, 5000, 300<<10),
				Readers: traffic.Pick[scenarios.Share](d, 0, 0.3, 1),
			}
		}
	},
	Stakes: []scenarios.Trial{scenarios.RequestFile},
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
	if e.Channel == "" {
		fanOut = w.ChannelFanOut
	}
	return forecast(w, hit*each, fanOut, cmp.Or(e.Size, w.Scenario.FileSize()), e.Readers)
}

// forecast is the work of n files, with the envelopes that name them. The bytes are those of the relay and its storage together.
func forecast(w demand.Shape, n, fanOut float64, size scenarios.Size, readers scenarios.Share) demand.Stretch {
	s := demand.Carried(results.Work{Envelopes: n, Deliveries: n * fanOut}, n, n*fanOut, float64(w.Scenario.Writers.Size))
	s.Add(demand.Carried(results.Work{}, n, n*fanOut*float64(readers), float64(size)), 1)
	s.BytesStored = n * float64(size+w.Scenario.Writers.Size)
	return s
}
