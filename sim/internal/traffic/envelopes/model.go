package envelopes

import (
	"cmp"
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

var model = traffic.Model{
	Name: "envelopes",
	Steady: func(w demand.Shape) demand.Stretch {
		s := Forecast(w, w.Writers*float64(w.Scenario.Writers.Rate), w.WriteFanOut, 0)
		if w.ChannelWrites > 0 {
			s.Add(Forecast(w, w.ChannelWrites, w.ChannelDeliveries/w.ChannelWrites, 0), 1)
		}
		return s
	},
	During: func(w demand.Shape, e scenarios.Event) demand.Stretch {
		if e.Do != scenarios.EnvelopeBurst {
			return demand.Stretch{}
		}
		hit, fanOut := w.Aim(e)
		if e.Channel == "" {
			fanOut = w.WriteFanOut
		}
		return Forecast(w, hit*demand.Rate(e), fanOut, e.Size)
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
	Charge: func(frame []byte, c *results.Costs) (traffic.Charge, bool) {
		e, ok := wire.ViewSend(frame)
		return traffic.Charge{Route: traffic.Stored, Group: e.Group, Relay: c.Relay.Envelope, Database: c.Database.Envelope}, ok
	},
	Stakes: []scenarios.Trial{scenarios.ReceiveEnvelope, scenarios.SendEnvelope, scenarios.SendOversizeBeat},
}

// Forecast is the work of n envelopes that each have so many readers. A size of 0 is the scenario's.
func Forecast(w demand.Shape, n, fanOut float64, size scenarios.Size) demand.Stretch {
	const fields = 55 // bytes
	bytes := float64(cmp.Or(size, w.Scenario.Writers.Size))
	s := demand.Carried(results.Work{Envelopes: n, Deliveries: n * fanOut}, n, n*fanOut, bytes+fields)
	s.BytesOut += n * demand.Overhead // the ack
	s.BytesStored = n * bytes
	return s
}
