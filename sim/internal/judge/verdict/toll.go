package verdict

import (
	"fmt"
	"math"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
)

// DescribeTolls gives each fault the latencies of the devices that it hit. It needs the whole series, with its histograms.
func DescribeTolls(r *results.Result, s scenarios.Scenario) {
	impairedAck, impairedDelivery := results.Ack.In(results.Impaired), results.Delivery.In(results.Impaired)
	all := r.Measurements.Histograms[results.Delivery].Count() + r.Measurements.Histograms[impairedDelivery].Count()
	for i := range r.Summary.Events {
		e := &r.Summary.Events[i]
		if !e.Fault || e.NotReached {
			continue
		}
		// A sample is filed when it arrives, so what a fault held up comes after its end.
		until := max(aloneUntil(*e, r.Summary.Events), e.End+1)
		var acks, deliveries results.Histogram
		for _, p := range r.Series.Points {
			if float64(p.Second+r.Series.Step) > e.Start && float64(p.Second) < until {
				acks, deliveries = acks.Merge(p.Latency[impairedAck]), deliveries.Merge(p.Latency[impairedDelivery])
			}
		}
		e.Toll = &results.Toll{
			Hit: whom(s.Events[i], int(s.Population.Devices)), Ack: acks.Latency(), Delivery: deliveries.Latency(),
			Share: float64(deliveries.Count()) / float64(max(all, 1)),
		}
	}
}

func whom(e scenarios.Event, devices int) string {
	switch {
	case e.Do.Family() == scenarios.Probe:
		return "a probe's own devices"
	case e.Count > 0 && (e.Channel != "" || e.Do == scenarios.EnvelopeBurst):
		return fmt.Sprintf("%s of the %s", words.Count(int(e.Count)), plan.Reach(e))
	case e.Channel != "" || e.Do == scenarios.EnvelopeBurst:
		return fmt.Sprintf("%s of the %s", e.Devices, plan.Reach(e))
	case e.Do.Family() == scenarios.RelayFault || e.Do.Family() == scenarios.Upkeep || e.Devices == 1:
		return "all " + words.Count(devices) + " devices"
	}
	hit := max(int(e.Count), int(math.Ceil(float64(e.Devices)*float64(devices)-1e-9)))
	return words.Count(hit) + " of " + words.Count(devices) + " devices"
}
