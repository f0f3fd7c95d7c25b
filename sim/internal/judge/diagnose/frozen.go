package diagnose

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
)

// stillCPU is the cores below which a process did not run at all.
const stillCPU = 0.002

// silence is the longest run of points at which devices were owed answers and got none, though the run had injected no fault.
func (q inquiry) silence(all Stretch) (longest Stretch) {
	silent := func(p results.Sample) bool {
		return p.Gauges[results.Online] > 0 && p.Latency[results.Ack].Count() == 0 && wait(p) == 0 && p.Counts[results.ReconRounds] == 0 &&
			!slices.ContainsFunc(q.Summary.Events, func(e results.Event) bool { return e.Fault && covers(e, p.Second) })
	}
	for from := 0; from < len(all.Points); from++ {
		until := from
		for until < len(all.Points) && silent(all.Points[until]) {
			until++
		}
		// Devices that had sent nothing hear nothing either. What came afterwards, or never came, shows that they were waiting.
		length := time.Duration((until-from)*all.step) * time.Second
		owed := until == len(all.Points) && from > 0 && until-from >= aftermath && !q.Summary.NotMade
		for _, p := range all.Points[until:min(until+2, len(all.Points))] {
			owed = owed || wait(p) >= length/2
		}
		if owed && until-from > len(longest.Points) {
			longest = Stretch{all.Points[from:until], all.step}
		}
		from = until
	}
	return longest
}

// frozen finds a time in which no device was answered, and works out from what still responded which process had stopped.
// /healthz passes through the proxy and the relay, and /readyz through the relay and its database.
func (q inquiry) frozen(all Stretch) *results.Diagnosis {
	in := q.silence(all)
	if len(in.Points) == 0 || q.Summary.Modelled() || !q.strained() || q.cores(in).relayFull {
		return nil
	}
	evidence := fmt.Sprintf("no device was answered for %d s", len(in.Points)*in.step)
	if len(in.Points) > 1 {
		in.Points = in.Points[:len(in.Points)-1] // a request of the last second may be answered after the thaw
	}
	healthy := in.mostly(func(p results.Sample) bool {
		return p.Counts[results.HealthProbes] > 0 && p.Counts[results.HealthProbesFailed] == 0 && p.Latency[results.Health].Percentile(100) < heldAt/3
	})
	answers := func(g results.Gauge) bool {
		return in.mostly(func(p results.Sample) bool { _, read := p.Gauges[g]; return read })
	}
	runs := func(g results.Gauge) bool { return in.Mean(g) >= stillCPU }
	still := func(g results.Gauge) bool { return in.has(g) && !runs(g) }
	databaseIdle := answers(results.DatabaseBusy) && in.Mean(results.DatabaseBusy) < 0.5
	left := []results.Bottleneck{results.ByFrozenRelay, results.ByFrozenProxy, results.ByFrozenDatabase, results.ByNetwork}
	rule := func(applies bool, sign string, out ...results.Bottleneck) {
		rest := slices.DeleteFunc(slices.Clone(left), func(c results.Bottleneck) bool { return slices.Contains(out, c) })
		if applies && len(rest) > 0 && len(rest) < len(left) {
			left, evidence = rest, evidence+sign
		}
	}
	rule(!q.Running, "", results.ByNetwork)
	rule(!q.mayHaveProxy(), "", results.ByFrozenProxy)
	rule(healthy, "; /healthz was still answered", results.ByFrozenRelay, results.ByFrozenProxy, results.ByNetwork)
	rule(!healthy && all.latency(results.Health).Count() > 0, "; nor was /healthz, which needs no database", results.ByFrozenDatabase)
	rule(databaseIdle, "; the database answered, and had nothing to do", results.ByFrozenDatabase)
	rule(answers(results.RelayConnections), "; the relay answered on /readyz", results.ByFrozenRelay)
	rule(runs(results.ProxyCPU), "; the proxy kept running", results.ByFrozenProxy)
	rule(!q.Running && all.has(results.RelayConnections) && !answers(results.RelayConnections),
		"; the relay did not answer on /readyz, which passes through no proxy", results.ByFrozenProxy)
	rule(still(results.ProxyCPU) && !slices.Contains(left, results.ByFrozenRelay), "; the proxy used no CPU", results.ByNetwork)
	rule(still(results.RelayCPU) && runs(results.ProxyCPU), "; the relay used no CPU", results.ByNetwork)

	d := &results.Diagnosis{At: new(float64(in.Points[0].Second)), Evidence: evidence + "; " + q.reason(), Command: q.again()}
	if len(left) > 1 {
		d.Cause, d.Candidates, d.What = results.ByUnknown, left, "All answers stopped for a time, and the evidence fits "+either(left)+"."
		d.Try = "Run it again, and see which process stops using CPU."
		if q.Running && (q.Summary.Relay == nil || q.Summary.Proxy == nil) {
			d.Try = "Run it on the relay's host, and see which process stops using CPU."
			d.Command = q.again("--watch-relay RELAY_PID", "--watch-proxy PROXY_PID")
		}
		return d
	}
	d.Cause = left[0]
	who := map[results.Bottleneck]string{results.ByFrozenRelay: "relay", results.ByFrozenProxy: "proxy", results.ByFrozenDatabase: "database"}[d.Cause]
	d.What = "The " + who + " stopped answering for a time."
	d.Try = "Find what held it at that moment, in its log and its host's: a paused container, a snapshot, swapping or a lock. " +
		"Then run again. Nothing here calls for more hardware."
	return d
}
