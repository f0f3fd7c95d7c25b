package verdict

import (
	"math"
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
)

// Describe fills in the summary's figures.
func Describe(r *results.Result, p *plan.Plan) {
	s, m := &r.Summary, r.Measurements
	s.Counters = map[results.Counter]int64{}
	for _, name := range results.CounterNames() {
		s.Counters[name] = m.Counters[name]
	}
	share, _ := offered(m.Counters)
	s.Offered = &share
	s.Latency = map[results.Measure]results.Latency{}
	for _, l := range results.MainLatencies() {
		s.Latency[l.Measure] = results.Latency{}
	}
	for name, h := range m.Histograms {
		if _, event := name.Event(); len(h) > 0 && name != results.Linger && event < 0 {
			s.Latency[name] = h.Latency()
		}
	}
	s.Roster = results.Roster{Linger: m.Histograms[results.Linger].Latency()}
	var pairs, shown float64
	for _, point := range r.Series.Points {
		pairs, shown = pairs+point.Gauges[results.RosterPairs]-point.Gauges[results.RosterPairsUnheard], shown+point.Gauges[results.RosterPairsShown]
	}
	if pairs > 0 {
		s.Roster.ShownGone = new(1 - shown/pairs)
	}
	s.Ledger = m.Ledger
	s.Files = fileUpkeep(m, p)
	s.Cells, s.RefusalCells = results.SortedCells(m.Cells), results.SortedRefusalCells(m.RefusalCells)
	s.Events = p.Timeline()
	retime(r)
	for i := range s.Events {
		if e := &s.Events[i]; e.NotReached {
			continue
		} else if e.Fault {
			timeRecovery(e, r)
		}
		describeWindow(r, p, i)
	}
}

// timeRecovery finds, to the second, when things were again as they had been before a fault.
// It finds nothing once another fault is on, since that one's recovery would be taken for this one's.
func timeRecovery(e *results.Event, r *results.Result) {
	alone, before := aloneUntil(*e, r.Summary.Events), float64(r.Summary.Devices)
	for _, point := range r.Series.Points {
		online, read := point.Gauges[results.Online]
		at := float64(point.Second + 1) // gauges are read as their second ends
		before += float64(point.Counts[results.DevicesJoined] - point.Counts[results.DevicesRemoved])
		switch {
		case !read:
		case at > alone:
			return
		case at > 0 && at < e.Start && !afterFault(r, at):
			before = online
		case at <= e.End:
		case e.Reconnected == nil && online-point.Gauges[results.CatchingUp] < (1-policy.LateShare)*before:
		default:
			if e.Reconnected == nil {
				e.Reconnected = new(at - e.End)
			}
			if pairs := point.Gauges[results.RosterPairs]; pairs > 0 && point.Gauges[results.RosterPairsShown] >= (1-policy.LateShare)*pairs {
				e.RosterFull = new(at - e.End)
				return
			}
		}
	}
}

// aloneUntil is the start of the first fault that ends later than this one. From then on, what is seen may be that one's doing.
func aloneUntil(e results.Event, all []results.Event) float64 {
	until := math.Inf(1)
	for _, other := range all {
		if other.Fault && other.End > e.End {
			until = min(until, other.Start)
		}
	}
	return until
}

func afterFault(r *results.Result, at float64) bool {
	return slices.ContainsFunc(r.Summary.Events, func(e results.Event) bool { return e.Fault && at >= e.Start })
}
