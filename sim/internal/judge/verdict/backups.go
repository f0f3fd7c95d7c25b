package verdict

import (
	"fmt"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// retime gives each backup and restore on the timeline the times at which it really ran.
func retime(r *results.Result) {
	for n := range r.Summary.Events {
		e := &r.Summary.Events[n]
		if !scenarios.Kind(e.Kind).Copies() || r.Summary.Modelled() {
			continue
		}
		c, began := r.Measurements.Copies[n]
		switch {
		case !began:
			e.NotReached = true
		case c.Took == nil:
			e.Start, e.End = c.Start, max(c.Start, watchedUntil(r))
		default:
			e.Start, e.End = c.Start, c.Start+*c.Took
		}
	}
}

// DescribeCopies lists the backups and restores that began. It needs the whole series, with its histograms.
func DescribeCopies(r *results.Result) {
	s := &r.Summary
	s.Backups, s.Restores = nil, nil
	for n, e := range s.Events {
		c, measured := r.Measurements.Copies[n]
		if !measured {
			c = results.Copying{Event: n, Start: e.Start, Done: true}
		}
		if try := c.FirstTry; try != nil {
			s.Remarks = append(s.Remarks, fmt.Sprintf("Do not rely on `%s` for this much data. It %s. The run went on with %s.", try.With, try.Why, c.With))
		}
		switch kind := scenarios.Kind(e.Kind); {
		case e.NotReached:
		case kind == scenarios.BackUp:
			s.Backups = append(s.Backups, describeBackup(r, c))
		case kind == scenarios.Restore:
			seen := r.Measurements.Downtimes[n].Restart(n)
			s.Restores = append(s.Restores, results.Restore{Copying: c, Outage: seen.Outage, AllBack: seen.AllBack})
		}
	}
}

func describeBackup(r *results.Result, c results.Copying) results.Backup {
	b := results.Backup{Copying: c, Before: map[results.Measure]results.Latency{}, During: map[results.Measure]results.Latency{}}
	for _, m := range []results.Measure{results.Ack, results.Delivery} {
		var before results.Histogram
		for _, p := range r.Series.Points {
			if p.Second >= 0 && float64(p.Second+r.Series.Step) <= c.Start {
				before = before.Merge(p.Latency[m])
			}
		}
		b.Before[m], b.During[m] = before.Latency(), r.Measurements.Histograms[m.During(c.Event)].Latency()
	}
	return b
}
