package diagnose

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
)

var update = flag.Bool("update", false, "rewrite testdata/commands.txt and the manual's table of causes")

type (
	counts = map[results.Counter]int64
	causes = []results.Bottleneck
	// plant changes a run that failed ack.p99 with nothing else to show.
	plant func(*results.Result, *Clues)
)

func millis(ms int64) results.Histogram { return results.Histogram{{ms * 1000, 50}} }

// calm has the levels that the real stack showed with 50 writers behind Caddy.
func calm() *results.Result {
	r := slow(0, nil)
	r.Summary.Devices, r.Summary.Proxy, r.Summary.Counters = 100, &results.Usage{}, counts{results.DevicesConnected: 100}
	for i := range r.Series.Points {
		p := &r.Series.Points[i]
		p.Gauges = levels{
			results.Online: 100, results.RelayCPU: 0.06, results.DatabaseCPU: 0.06, results.ProxyCPU: 0.05, results.GeneratorCPU: 0.05,
			results.RelayConnections: 100, results.PoolSize: 8, results.PoolInUse: 2, results.DatabaseBusy: 0, results.DatabaseLocked: 0,
		}
		p.Counts = counts{results.EnvelopesAcked: 50, results.HealthProbes: 1}
		p.Latency = map[results.Measure]results.Histogram{results.Ack: millis(4), results.Health: millis(3)}
	}
	return r
}

// during gives some seconds those acks and levels.
func during(from, until int, ackMillis int64, l levels) plant {
	return func(r *results.Result, _ *Clues) {
		for _, p := range r.Series.Points[from:until] {
			p.Latency[results.Ack] = millis(ackMillis)
			maps.Copy(p.Gauges, l)
		}
	}
}

// freeze silences seconds 10 to 13, in which one process uses no CPU and some gauges cannot be read. The backlog then fills the pool.
func freeze(cpu results.Gauge, unread ...results.Gauge) plant {
	return func(r *results.Result, c *Clues) {
		for _, p := range r.Series.Points[10:14] {
			delete(p.Latency, results.Ack)
			p.Gauges[cpu], p.Counts[results.EnvelopesAcked] = 0, 0
			maps.DeleteFunc(p.Gauges, func(g results.Gauge, _ float64) bool { return slices.Contains(unread, g) })
			if cpu != results.DatabaseCPU {
				p.Latency[results.Health], p.Counts[results.HealthProbesFailed] = millis(1000), 1
			}
		}
		during(14, 15, 4000, levels{results.PoolInUse: 8, results.DatabaseBusy: 6})(r, c)
	}
}

func crowd(from, until int) plant {
	return func(r *results.Result, _ *Clues) {
		r.Measurements.BusyHost = map[int]float64{}
		for second := from; second < until; second++ {
			r.Measurements.BusyHost[second], r.Series.Points[second].Gauges[results.HostOtherCPU] = 1.7, 1.7
		}
	}
}

func lags(ms int64) plant {
	return func(r *results.Result, _ *Clues) {
		r.Summary.Verdict, r.Summary.Thresholds = results.Inconclusive, nil
		r.Measurements.Histograms = map[results.Measure]results.Histogram{results.Lag: millis(ms)}
		for _, p := range r.Series.Points[10:20] {
			p.Latency[results.Lag] = millis(ms)
		}
	}
}

func remote(r *results.Result, c *Clues) {
	*c, r.Summary.Relay, r.Summary.Database, r.Summary.Proxy = running, nil, nil, nil
	for _, p := range r.Series.Points {
		maps.DeleteFunc(p.Gauges, func(g results.Gauge, _ float64) bool { return g != results.Online && g != results.GeneratorCPU })
	}
}

func retried(limit string) plant {
	return func(r *results.Result, _ *Clues) {
		r.Summary.Setup, r.Summary.Counters[results.ConnectsAtCap] = map[string]string{capSetting: limit}, 20
	}
}

func fails(figure string) plant {
	return func(r *results.Result, _ *Clues) { r.Summary.Thresholds[0].Figure = figure }
}

// stuck lets so many devices in, and turns the rest away.
func stuck(in int64, c *cause.Cause) plant {
	return func(r *results.Result, clues *Clues) {
		r.Summary.NotMade, r.Summary.Partial, r.Summary.Thresholds, r.Series.Points = true, true, nil, nil
		r.Summary.Counters, clues.Failure = counts{results.DevicesConnected: in, c.Counter: 40}, fmt.Errorf("dialling: %w", c)
		r.Measurements.Histograms = map[results.Measure]results.Histogram{results.CatchUp: millis(5)[:min(in, 1)]}
	}
}

// because makes the run inconclusive, for one reason of that kind.
func because(kind results.ReasonKind) plant {
	return func(r *results.Result, c *Clues) {
		r.Summary.Verdict, r.Summary.Thresholds, c.Scenario.Duration = results.Inconclusive, nil, scenarios.Duration(30*time.Second)
		r.Summary.SetReasons(results.Reason{Kind: kind, Text: "Its words decide nothing."})
	}
}

func burst(r *results.Result, _ *Clues) {
	r.Summary.Events = []results.Event{
		{Kind: "churn", Label: "churn", Start: 2, End: 4}, {Kind: "envelope-burst", Label: "the burst", Start: 10, End: 15},
	}
}

// reconciling has the relay answer so many RECONs on logs of that length in each of some seconds.
func reconciling(from, until int, rounds, rows int64) plant {
	return func(r *results.Result, c *Clues) {
		c.Scenario.Population.History = 100_000
		for _, p := range r.Series.Points[from:until] {
			p.Counts[results.ReconRounds], p.Counts[results.ReconRows] = rounds, rounds*rows
		}
	}
}

// manyCores has a slow relay use so many of its 64 cores, for that many deliveries a second.
func manyCores(cores float64, deliveries int64) plant {
	return func(r *results.Result, c *Clues) {
		r.Summary.Machine.Cores = 64
		during(0, len(r.Series.Points), 3000, levels{results.RelayCPU: cores})(r, c)
		for _, p := range r.Series.Points {
			p.Counts[results.BeatsSent], p.Counts[results.BeatsDelivered] = 200, deliveries
		}
	}
}

var (
	fullCores    = levels{results.RelayCPU: 0.9, results.DatabaseCPU: 0.9}
	slowDatabase = levels{results.PoolInUse: 7, results.DatabaseBusy: 6}
	frozenRelay  = freeze(results.RelayCPU, results.RelayConnections, results.PoolSize, results.PoolInUse)
	frozenStore  = freeze(results.DatabaseCPU, results.RelayConnections, results.PoolSize, results.PoolInUse, results.DatabaseBusy)
)

// planted has one cause where the evidence tells it, and otherwise the candidates.
var planted = map[string]struct {
	plants []plant
	want   causes
	says   string
}{
	"a drop on a long history": {
		[]plant{during(10, 20, 9000, fullCores), reconciling(10, 20, 12, 100_000)}, causes{results.ByLongHistory}, "population.history=10000",
	},
	"a drop on a long history, on a busy host": {
		[]plant{during(10, 20, 9000, levels{results.PoolInUse: 8}), reconciling(10, 20, 2, 100_000), crowd(0, 30)},
		causes{results.ByLongHistory, results.ByBusyHost}, "quiet machine",
	},
	"deliveries that fill the lock, with cores to spare": {[]plant{manyCores(18, 900_000)}, causes{results.ByFanOutLock}, "relay.presence=off"},
	"a drop on short logs":                               {[]plant{during(10, 20, 9000, fullCores), reconciling(10, 20, 1200, 1000)}, causes{results.ByRelayCPU}, ""},
	"a trickle of returns on a long history": {
		[]plant{during(10, 20, 9000, fullCores), reconciling(10, 20, 1, 100_000)}, causes{results.ByRelayCPU}, "",
	},
	"a slow database after a drop on a long history": {
		[]plant{during(15, 30, 900, slowDatabase), reconciling(2, 5, 12, 100_000)}, causes{results.BySlowDatabase}, "",
	},
	"full cores before a drop on a long history": {
		[]plant{during(0, 30, 500, fullCores), during(10, 20, 9000, nil), reconciling(10, 20, 12, 100_000)}, causes{results.ByRelayCPU}, "",
	},
	"a frozen relay":       {[]plant{frozenRelay}, causes{results.ByFrozenRelay}, "for 4 s"},
	"a frozen proxy":       {[]plant{freeze(results.ProxyCPU)}, causes{results.ByFrozenProxy}, "answered on /readyz"},
	"a frozen database":    {[]plant{frozenStore}, causes{results.ByFrozenDatabase}, "/healthz was still answered"},
	"a freeze among noise": {[]plant{frozenRelay, crowd(0, 30)}, causes{results.ByFrozenRelay}, ""},
	"a freeze from afar": {
		[]plant{frozenRelay, remote}, causes{results.ByFrozenRelay, results.ByFrozenProxy, results.ByNetwork}, "--watch-proxy",
	},
	"one brief stall": {[]plant{during(10, 11, 900, slowDatabase)}, causes{results.ByUnknown}, "The threshold on ack.p99 failed"},
	"one brief stall among noise": {
		[]plant{during(10, 11, 900, nil), crowd(0, 30)},
		causes{results.ByBusyHost, results.ByFrozenRelay, results.ByFrozenDatabase, results.ByFrozenProxy}, "quiet machine",
	},
	"a slow database":  {[]plant{during(0, 30, 300, slowDatabase)}, causes{results.BySlowDatabase}, ""},
	"a busy host":      {[]plant{during(0, 30, 300, nil), crowd(0, 30)}, causes{results.ByBusyHost}, "1.70 cores"},
	"a spell of noise": {[]plant{during(10, 20, 300, slowDatabase), crowd(10, 20)}, causes{results.ByBusyHost}, ""},
	"noise at another time": {
		[]plant{during(10, 20, 300, slowDatabase), crowd(0, 5)}, causes{results.BySlowDatabase}, "",
	},
	"a slow database among noise": {
		[]plant{during(0, 30, 300, slowDatabase), crowd(0, 30)}, causes{results.ByBusyHost, results.BySlowDatabase}, "quiet machine",
	},
	"noise that may be the relay": {
		[]plant{during(0, 30, 300, nil), crowd(0, 30), remote}, causes{results.ByBusyHost, results.ByRelayCPU}, "--watch-relay",
	},
	"a late generator among noise": {[]plant{lags(200), crowd(0, 30)}, causes{results.ByBusyHost}, ""},
	"a held generator among noise": {[]plant{lags(2900), crowd(0, 30)}, causes{results.ByBusyHost, results.ByGenerator}, ""},
	"a held generator":             {[]plant{lags(2900)}, causes{results.ByGenerator}, ""},
	"a queue on the row": {
		[]plant{during(0, 30, 8, levels{results.DatabaseBusy: 8, results.DatabaseLocked: 7})}, causes{results.ByWorkspaceRow}, "writers.rate",
	},
	"a queue on the row of a slow machine": {
		[]plant{during(0, 30, 8, levels{results.DatabaseBusy: 8, results.DatabaseLocked: 7}), func(_ *results.Result, c *Clues) {
			c.Scenario.Machine.Flush = scenarios.Duration(10 * time.Millisecond)
		}}, causes{results.ByWorkspaceRow}, "machine.flush of 10ms",
	},
	"a modelled queue on the row of a slow machine": {
		[]plant{during(0, 30, 8, levels{results.PoolInUse: 8}), func(r *results.Result, c *Clues) {
			r.Summary.Engine, c.Workspaces, r.Summary.Relay.Cores = results.VirtualEngine, 1, 1
			c.Scenario.Machine.DatabaseRTT = scenarios.Duration(4 * time.Millisecond)
		}}, causes{results.ByWorkspaceRow}, "machine.database_rtt of 4ms",
	},
	"a small machine": {
		[]plant{fails("stack_peak_memory"), func(_ *results.Result, c *Clues) { c.Scenario.Machine.Memory = 1 << 20 }}, causes{results.ByMemory}, "machine.memory",
	},
	"a queue on the row of a busy relay": {
		[]plant{during(0, 30, 8, levels{results.RelayCPU: 1.5, results.DatabaseBusy: 8, results.DatabaseLocked: 7})},
		causes{results.ByRelayCPU, results.ByWorkspaceRow}, "more cores",
	},
	"a full pool":  {[]plant{during(0, 30, 8, levels{results.PoolInUse: 8})}, causes{results.ByDatabasePool}, poolSetting},
	"a full disk":  {[]plant{during(0, 30, 8, levels{results.DiskFree: 0})}, causes{results.ByDisk}, ""},
	"few files":    {[]plant{during(0, 30, 8, levels{results.RelayFiles: 64, results.RelayFileLimit: 64})}, causes{results.ByDescriptors}, ""},
	"a busy relay": {[]plant{during(0, 30, 300, levels{results.RelayCPU: 1.8})}, causes{results.ByRelayCPU}, ""},
	"retried 503s beside the real cause": {
		[]plant{retried("256"), during(0, 30, 300, slowDatabase)}, causes{results.BySlowDatabase}, "",
	},
	"retried 503s beside no cause":     {[]plant{retried("256")}, causes{results.ByUnknown}, ""},
	"retried 503s and slow connecting": {[]plant{retried("256"), fails("connect.p99")}, causes{results.ByAddressLimit}, "NAT"},
	"a full relay":                     {[]plant{stuck(60, cause.AtCap), retried("60")}, causes{results.ByConnectionCap}, ""},
	"503s with room left":              {[]plant{stuck(60, cause.AtCap), retried("256")}, causes{results.ByAddressLimit}, ""},
	"a proxy that fails":               {[]plant{remote, stuck(60, cause.ServerError)}, causes{results.ByProxy}, "worker_connections"},
	"a proxy that hangs up": {
		[]plant{remote, stuck(60, cause.Reset)}, causes{results.ByProxy, results.ByNetwork}, "worker_connections",
	},
	"a relay that accepts no more": {[]plant{remote, stuck(60, cause.TimedOut)}, causes{results.ByDescriptors, results.ByNetwork}, "LimitNOFILE"},
	"a filter":                     {[]plant{remote, stuck(0, cause.Filter)}, causes{results.ByFilter}, "--header 'NAME"},
	"a rate limit":                 {[]plant{remote, stuck(0, cause.RateLimited)}, causes{results.ByFilter}, "connect_rate"},
	"no authority":                 {[]plant{remote, stuck(0, cause.Untrusted)}, causes{results.ByNoWayIn}, "--ca-file CA_FILE"},
	"no intermediate":              {[]plant{remote, stuck(0, cause.Untrusted)}, causes{results.ByNoWayIn}, "full chain"},
	"no certificate":               {[]plant{remote, stuck(0, cause.ClientCert)}, causes{results.ByNoWayIn}, "--client-key"},
	"no name":                      {[]plant{remote, stuck(0, cause.DNS)}, causes{results.ByNoWayIn}, "--resolve"},
	"no key":                       {[]plant{remote, stuck(0, cause.Denied)}, causes{results.ByNoWayIn}, "--key"},
	"few files at the proxy": {
		[]plant{remote, during(0, 30, 8, levels{results.ProxyFiles: 64, results.ProxyFileLimit: 64})}, causes{results.ByDescriptors}, "under ulimits",
	},
	"few files at a running relay": {
		[]plant{remote, during(0, 30, 8, levels{results.RelayFiles: 64, results.RelayFileLimit: 64})}, causes{results.ByDescriptors}, "--out sized",
	},
	"few files here": {[]plant{stuck(60, cause.OwnLimit), because(results.TooFewDescriptors)}, causes{results.ByDescriptors}, "ulimit -n 65536"},
	"few ports here": {[]plant{stuck(60, cause.OwnLimit)}, causes{results.ByGenerator}, "--devices 50"},
	"a spent budget": {
		[]plant{func(r *results.Result, _ *Clues) {
			r.Summary.Counters[results.EnvelopesRefused], r.Summary.Counters[results.EnvelopesSent] = 9, 700
			r.Measurements.Refusals = map[results.Refusal]int64{{Class: "quota", Code: "rate_limited", Limit: 600}: 9, {Class: "retry", Code: "backpressure"}: 20}
		}}, causes{results.ByQuota}, "FRAMES_PER_MINUTE=1200",
	},
	"a budget of bytes that was meant as KiB": {
		[]plant{func(r *results.Result, _ *Clues) {
			r.Summary.Counters[results.EnvelopesRefused], r.Summary.Counters[results.EnvelopesSent] = 9, 700
			r.Measurements.Refusals = map[results.Refusal]int64{{Class: "quota", Code: "rate_limited", Limit: 16384}: 9}
		}}, causes{results.ByQuota}, "BYTES_PER_MINUTE=",
	},
	"a silent path": {
		[]plant{freeze(results.GeneratorCPU), func(_ *results.Result, c *Clues) { *c = running }}, causes{results.ByNetwork}, "own host",
	},
	"a killed worker":                {[]plant{because(results.WorkerLost)}, causes{results.ByGenerator}, "A worker"},
	"too few samples":                {[]plant{because(results.TooFewSamples)}, causes{results.ByNothing}, "--duration"},
	"a check that was not exercised": {[]plant{because(results.CheckNotExercised)}, causes{results.ByNothing}, "requirement"},
	"one event":                      {[]plant{during(10, 16, 300, nil), burst}, causes{results.ByEvent}, "the burst"},
	"a shortage in one":              {[]plant{during(10, 16, 300, levels{results.RelayCPU: 1.8}), burst}, causes{results.ByRelayCPU}, "the burst"},
	"more than that event":           {[]plant{during(10, 25, 300, nil), burst}, causes{results.ByUnknown}, ""},
	"a setting":                      {[]plant{refuses("denied/service_read_only", 0)}, causes{results.ByRelaySetting}, "WEALD_RELAY_WRITE_MODE=full wealdsim"},
	"no start":                       {[]plant{saying("ended"), shows(results.RefusedToStart)}, causes{results.ByRelaySetting}, "env -u WEALD_RELAY_TLS wealdsim"},
	"statements that fail in an idle database": {[]plant{refuses("retry/backpressure", 0)}, causes{results.ByDatabaseLimit}, "PostgreSQL's log"},
	"statements that fail out of sight": {
		[]plant{remote, refuses("retry/backpressure", 0)}, causes{results.ByDatabaseLimit, results.ByLongTransaction, results.BySlowDatabase}, "xact_start",
	},
	"a database that is silent out of sight": {
		[]plant{frozenStore, remote}, causes{results.ByDatabaseLimit, results.ByLongTransaction, results.ByFrozenDatabase}, "xact_start",
	},
	"writes that hang out of sight": {
		[]plant{remote, crowd(0, 30), func(r *results.Result, c *Clues) {
			c.Command += " --key k"
			for _, p := range r.Series.Points[10:] {
				p.Counts[results.EnvelopesSent], p.Counts[results.EnvelopesAcked], p.Counts[results.BeatsDelivered] = 50, 0, 90
			}
		}}, causes{results.ByDatabaseLimit, results.ByLongTransaction}, "for 20 s",
	},
	"hang-ups behind a proxy": {
		[]plant{remote, shows(results.Fronted), hangsUp(results.SilentUntilHangUp, 5, 9000)}, causes{results.ByProxyLimit, results.ByBrokenPromise}, "own port",
	},
	"URLs for the relay's own address": {
		[]plant{remote, because(results.Untested), shows(results.FileElsewhere), func(r *results.Result, _ *Clues) {
			r.Measurements.Excused = map[results.Excuse]int64{results.OutOfReach: 2}
		}}, causes{results.ByNothing}, "--storage-via-target",
	},
	"nothing watched": {
		[]plant{remote},
		causes{results.ByRelayCPU, results.BySlowDatabase, results.ByDatabasePool, results.ByWorkspaceRow, results.ByNetwork}, "OPERATOR_TOKEN",
	},
}

func diagnoseWith(clues Clues, plants []plant) (results.Diagnosis, Clues) {
	r := calm()
	clues.Scenario.Writers = scenarios.Writers{Rate: 1}
	for _, p := range plants {
		p(r, &clues)
	}
	return Of(r, clues), clues
}

func TestACauseIsNamedOnlyWhenToldFromTheOthers(t *testing.T) {
	for name, c := range planted {
		d, _ := diagnoseWith(started, c.plants)
		got := d.Candidates
		if len(got) == 0 || d.Cause != results.ByUnknown {
			got = append(got, d.Cause)
		}
		if !slices.Equal(got, c.want) || !strings.Contains(d.What+d.Evidence+d.Try+d.Command, c.says) {
			t.Errorf("%s: want %s and %q: %+v", name, c.want, c.says, d)
		}
	}
}

func TestASuggestedRunKeepsItsTarget(t *testing.T) {
	var all []string
	for name, c := range planted {
		for _, base := range []Clues{
			started, running, {}, {Command: "wealdsim run steady --virtual"}, {Command: "wealdsim conform --relay-bin ./relay", FixedScenario: true},
		} {
			d, clues := diagnoseWith(base, c.plants)
			clues.Command = strings.TrimSuffix(clues.Command, " --key k") // the database's URL takes its place
			target := clues.Command[max(strings.LastIndex(clues.Command, " --"), 0):]
			isRun := strings.Contains(d.Command, "wealdsim run") || strings.Contains(d.Command, "wealdsim conform")
			if isRun && (target == "" || !strings.Contains(d.Command, target) || (clues.Running && !strings.Contains(d.Command, clues.Command))) {
				t.Errorf("%s: %q became %q", name, clues.Command, d.Command)
			}
			all = append(all, d.Command)
		}
	}
	slices.Sort(all)
	text := strings.TrimSpace(strings.Join(slices.Compact(all), "\n")) + "\n"
	if *update {
		if err := os.WriteFile("testdata/commands.txt", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile("testdata/commands.txt"); string(stored) != text {
		t.Errorf("cmd/wealdsim parses testdata/commands.txt, which -update rewrites. The commands are now:\n%s", text)
	}
}
