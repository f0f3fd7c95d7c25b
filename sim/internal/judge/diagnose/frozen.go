package diagnose

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
)

// silence is the longest run of points at which devices were owed answers and got none, though the run had injected no fault.
func (q inquiry) silence() (longest Stretch) {
	points := q.all.Points
	silent := func(p results.Sample) bool {
		return p.Gauges[results.Online] > 0 && p.Latency[results.Ack].Count() == 0 && wait(p) == 0 && p.Counts[results.ReconRounds] == 0 &&
			!q.inEvent(p.Second, func(e results.Event) bool { return e.Fault })
	}
	for from := 0; from < len(points); from++ {
		until := from
		for until < len(points) && silent(points[until]) {
			until++
		}
		// Devices that had sent nothing hear nothing either. What came afterwards, or never came, shows that they were waiting.
		quiet, after := Stretch{points[from:until], q.all.step}, Stretch{points[until:min(until+2, len(points))], q.all.step}
		neverCame := until == len(points) && from > 0 && until-from >= aftermath && !q.Summary.NotMade
		if until-from > len(longest.Points) && (neverCame || after.longestWait() >= time.Duration(quiet.seconds())*time.Second/2) {
			longest = quiet
		}
		from = until
	}
	return longest
}

func (q inquiry) noFreeze() bool {
	in := q.silence()
	return len(in.Points) == 0 || q.Summary.Modelled() || !q.strained() || q.cores(in).relayFull
}

// frozen is the test of whether a silence could have come from that cause.
func frozen(c results.Bottleneck) func(inquiry) *finding {
	return func(q inquiry) *finding {
		in := q.silence()
		left, evidence := q.suspects(in)
		if left[0] != c {
			return nil
		}
		d := &finding{At: in.start(), Evidence: evidence, Candidates: left[1:]}
		if len(left) > 1 && q.Running && (q.Summary.Relay == nil || q.Summary.Proxy == nil) {
			d.Command = q.again("--watch-relay RELAY_PID", "--watch-proxy PROXY_PID")
		}
		return d
	}
}

// suspects works out from what still responded in a silence which parts could have stopped. It always leaves one.
// /healthz passes through the proxy and the relay, and /readyz through the relay and its database.
func (q inquiry) suspects(in Stretch) (left []results.Bottleneck, evidence string) {
	const relay, proxy, database, network = results.ByFrozenRelay, results.ByFrozenProxy, results.ByFrozenDatabase, results.ByNetwork
	left, evidence = []results.Bottleneck{relay, proxy, database, network}, fmt.Sprintf("no device was answered for %d s", in.seconds())
	in.Points = in.Points[:max(len(in.Points)-1, 1)] // a request of the last second may be answered after the thaw
	healthy := in.mostly(func(p results.Sample) bool {
		return p.Counts[results.HealthProbes] > 0 && p.Counts[results.HealthProbesFailed] == 0 && p.Latency[results.Health].Percentile(100) < heldAt/3
	})
	answers := func(g results.Gauge) bool {
		return in.mostly(func(p results.Sample) bool { _, read := p.Gauges[g]; return read })
	}
	runs := func(g results.Gauge) bool { return in.Mean(g) >= stillCPU }
	still := func(g results.Gauge) bool { return in.has(g) && !runs(g) }
	ruleOut := func(applies bool, sign string, out ...results.Bottleneck) {
		rest := slices.DeleteFunc(slices.Clone(left), func(c results.Bottleneck) bool { return slices.Contains(out, c) })
		if applies && len(rest) > 0 && len(rest) < len(left) {
			left, evidence = rest, evidence+sign
		}
	}
	ruleOut(!q.Running, "", network)
	ruleOut(!q.mayHaveProxy(), "", proxy)
	ruleOut(healthy, "; /healthz was still answered", relay, proxy, network)
	ruleOut(!healthy && q.all.latency(results.Health).Count() > 0, "; nor was /healthz, which needs no database", database)
	ruleOut(answers(results.DatabaseBusy) && in.Mean(results.DatabaseBusy) < 0.5, "; the database answered, and had nothing to do", database)
	ruleOut(answers(results.RelayConnections), "; the relay answered on /readyz", relay)
	ruleOut(runs(results.ProxyCPU), "; the proxy kept running", proxy)
	ruleOut(!q.Running && q.all.has(results.RelayConnections) && !answers(results.RelayConnections),
		"; the relay did not answer on /readyz, which passes through no proxy", proxy)
	ruleOut(still(results.ProxyCPU) && !slices.Contains(left, relay), "; the proxy used no CPU", network)
	ruleOut(still(results.RelayCPU) && runs(results.ProxyCPU), "; the relay used no CPU", network)
	return left, evidence
}
