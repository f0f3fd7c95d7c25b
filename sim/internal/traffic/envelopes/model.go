package envelopes

import (
	"cmp"
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/machine"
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
	Charge: func(frame []byte) (traffic.Charge, bool) {
		e, ok := wire.ViewSend(frame)
		return traffic.Charge{Route: machine.Stored, Group: e.Group, Work: results.Work{Envelopes: 1}}, ok
	},
	Stakes: []scenarios.Action{scenarios.ReceiveEnvelope, scenarios.SendEnvelope, scenarios.SendOversizeBeat},
}

// Forecast is the work of n envelopes that each have so many readers. A size of 0 is the scenario's.
func Forecast(w demand.Shape, n, fanOut float64, size scenarios.Size) demand.Stretch {
	const fields = 55 // bytes
	bytes := float64(cmp.Or(size, w.Scenario.Writers.Size))
	s := demand.Carried(results.Work{Envelopes: n, Deliveries: n * fanOut}, n, n*fanOut, bytes+fields)
	s.WireOut += n * demand.Overhead // the ack
	s.BytesStored = n * bytes
	return s
}

// ForecastNewcomer is the work of one new device's fetching the history of the groups that hold everyone. Each page takes a RECON.
func ForecastNewcomer(w demand.Shape) (s demand.Stretch) {
	var recent, older, rowsForOlder, held, bytes float64
	for g, past := range w.Pasts {
		if w.FanOut(g) == w.FanOut(0) {
			n := float64(past.Last + 1 - past.Since(month))
			s.ReconRows, recent = s.ReconRows+(1+n/pageSize)*w.Window(g), recent+n
			n = float64(past.Envelopes()) - n
			older, rowsForOlder = older+n, rowsForOlder+n/pageSize*w.Window(g)
			held, bytes = held+float64(past.Envelopes()), bytes+float64(past.Bytes())
		}
	}
	more, forMonth := min(max(bulkSize-recent, 0), older), max(s.ReconRows, 1)
	s.ReconRows += rowsForOlder * more / max(older, 1)
	s.Add(demand.Carried(results.Work{Replays: recent + more}, 0, recent+more, bytes/max(held, 1)), 1)
	// The last 30 days come first, and have the tightest target.
	targets := results.JoinTargets()
	s.Within = min(targets[Month].Within.Seconds()*max(s.ReconRows/forMonth, 1), targets[Bulk].Within.Seconds())
	return s
}
