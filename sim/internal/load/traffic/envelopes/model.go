package envelopes

import (
	"cmp"
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

var model = traffic.Model{
	Name: "envelopes",
	Steady: func(w demand.Shape) (s demand.Stretch) {
		for _, c := range w.Classes {
			s.Add(Forecast(w, c.Groups*c.Rate, c.Members-1, 0), 1)
		}
		s.OneGroup *= busiestShare(w)
		return s
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		hit, fanOut := w.Aim(e)
		n := hit * float64(e.Rate)
		switch e.Do {
		case scenarios.SubBurst, scenarios.ReconBurst:
			// The model has no cost for a RECON by itself, so each is priced as the subscription that it usually follows.
			return demand.Stretch{Work: results.Work{Subscriptions: n, ReconRows: n * w.Target(e).Window()}}
		case scenarios.EnvelopeBurst:
			share := w.Copies / w.Target(e).Groups
			if e.Channel == "" {
				fanOut, share = w.WriteFanOut, busiestShare(w)
			}
			s := Forecast(w, n, fanOut, e.Size)
			s.OneGroup *= share
			return s
		default:
			return demand.Stretch{}
		}
	},
	Describe: func(s scenarios.Scenario) string {
		text := fmt.Sprintf("%s of the devices write %s envelopes of %s, all day.", s.Writers.Share, s.Writers.Rate, s.Writers.Size)
		var rated float64
		for _, c := range s.Population.Channels {
			rated += float64(c.Count) * float64(c.Rate)
		}
		if rated > 0 {
			text += fmt.Sprintf(" The channels' own rates add %s a minute in each workspace.", words.Number(60*rated))
		}
		return text
	},
	Charge: func(frame []byte) (traffic.Charge, bool) {
		e, ok := wire.ViewSend(frame)
		return traffic.Charge{Route: machine.Stored, Group: e.Group, Work: results.Work{Envelopes: 1}}, ok
	},
	Stakes: []scenarios.Action{scenarios.ReceiveEnvelope, scenarios.SendEnvelope, scenarios.SendOversizeBeat},
}

// busiestShare is the share of a workspace's envelopes that its busiest group gets.
func busiestShare(w demand.Shape) float64 {
	var all, most float64
	for _, c := range w.Classes {
		all, most = all+c.Groups*c.Rate, max(most, w.Copies*c.Rate)
	}
	return most / cmp.Or(all, 1)
}

// Forecast is the work of n envelopes to one group, that each have so many readers. A size of 0 is the scenario's.
func Forecast(w demand.Shape, n, fanOut float64, size scenarios.Size) demand.Stretch {
	const fields = 55 // bytes
	bytes := float64(cmp.Or(size, w.Scenario.Writers.Size))
	s := demand.Carried(results.Work{Envelopes: n, Deliveries: n * fanOut}, n, n*fanOut, bytes+fields)
	s.WireOut += n * demand.Overhead // the ack
	s.BytesStored, s.OneGroup = n*bytes, n
	return s
}

// ForecastNewcomer is the work of one new device's fetching the last 30 days of the groups that hold everyone. Each page takes a RECON.
func ForecastNewcomer(w demand.Shape) (s demand.Stretch) {
	for _, c := range w.Classes {
		if c.Members <= w.Colleagues() {
			continue
		}
		// What population.history asks for has no time, so it is all recent.
		recent := c.Log() * min(float64(month)/float64(max(c.Span, 1)), 1)
		pages := results.Work{ReconRows: (1 + recent/pageSize) * c.Window(), Replays: recent}
		s.Add(demand.Carried(pages, 0, recent, float64(w.Scenario.Writers.Size)), c.Groups/w.Copies)
		s.Turns += (1 + recent/pageSize) * c.Groups / w.Copies
	}
	return s
}
