package diagnose

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/plan"
)

const capSetting = "WEALD_RELAY_MAX_CONNECTIONS"

// slots is the most connections that the relay was seen to hold, and its cap, which is 0 if it is not known.
func (q inquiry) slots() (peak, limit int64) {
	peak = q.counters[results.DevicesConnected] + q.counters[results.ProbeDevicesConnected]
	for _, p := range q.Series.Points {
		peak = max(peak, int64(p.Gauges[results.RelayConnections]))
	}
	limit, _ = strconv.ParseInt(q.Summary.Setup[capSetting], 10, 64)
	return peak, limit
}

// keptOut reports whether some devices never got in.
func (q inquiry) keptOut() bool {
	return q.Summary.NotMade || q.counters[results.DevicesConnected] < int64(max(q.Summary.Devices, 1))
}

// turnedAway finds 503s of the relay's that the run did not bring about itself, and advises a cap of so many connections for each device.
func (q inquiry) turnedAway(each int, evidence string) *finding {
	provoked := plan.Has(q.Clues.Scenario, scenarios.ProbeSlots) || q.paused()
	enough := max(each*q.Summary.Devices, 1000)
	d := q.raise(capSetting, enough, finding{At: q.firstCounted(results.ConnectsAtCap), Evidence: evidence})
	return when(errors.Is(q.Failure, cause.AtCap) || (q.counters[results.ConnectsAtCap] > 0 && !provoked), d)
}

// roomLeft allows for the connections that wait for AUTH, which are not counted as connected and take a quarter of the cap at most.
func (q inquiry) roomLeft() bool {
	peak, limit := q.slots()
	return peak > 0 && peak < limit-limit/4
}

func (q inquiry) connectionCap() *finding {
	if peak, limit := q.slots(); !q.keptOut() && (limit == 0 || peak < limit) {
		return nil
	}
	return q.turnedAway(2, "the cap is "+capSetting) // A device that reconnects may hold two connections for a moment.
}

func (q inquiry) retriesGotIn() bool {
	return !q.keptOut() && q.failedThreshold(func(f scenarios.Figure) bool {
		return f.Measure == results.Connect || strings.Contains(string(f.Counter)+f.Name, "connect")
	}) == ""
}

func (q inquiry) addressLimit() *finding {
	peak, limit := q.slots()
	d := q.turnedAway(5, fmt.Sprintf("the relay answered HTTP 503 although it had room for %s connections; one address may hold a quarter of %s before AUTH",
		words.Count(max(peak, limit)), capSetting))
	// A relay that later let everyone in was not full at first. Once the load is on, connections that have died may fill it.
	if d != nil && limit == 0 && d.At != nil && *d.At >= 0 {
		d.Candidates = []results.Bottleneck{results.ByConnectionCap}
	}
	return d
}

func (q inquiry) filter() *finding {
	if q.met(cause.RateLimited) {
		slower := "--set population.connect_rate=" + max(q.Clues.Scenario.Population.ConnectRate/10, 1).String()
		return &finding{At: q.firstCounted(results.ConnectsRateLimited), Try: sentence(cause.RateLimited.Remedy), Command: q.again(slower)}
	}
	return when(q.met(cause.Filter), finding{At: q.firstCounted(results.ConnectsGated), Command: q.again("--header 'NAME: VALUE'")})
}

// gotInAndRanShort reports whether refusals at the door were only retried, in a run that has another cause.
func (q inquiry) gotInAndRanShort() bool {
	return !q.keptOut() && (q.lateGenerator() != nil || q.fullIn(q.in) != nil)
}

func (q inquiry) frontIsNoExcuse() bool { return q.relayAtFault() || q.gotInAndRanShort() }

// behindProxy reports whether a proxy of the user's own is known to stand in front of the relay.
func (q inquiry) behindProxy() bool {
	return q.Running && (q.Summary.Proxy != nil || q.saw(results.Fronted))
}

func (q inquiry) overloaded() bool {
	return q.provenSlow() || q.cores(q.in).relayFull || q.saidItFailed() || !q.noFreeze()
}

func (q inquiry) cutInFront() *finding {
	c := q.failed(func(c results.Check) bool {
		return c.Name == results.ConnectionsStayUp || c.Name == results.FilesArriveWhole
	})
	return when(c != nil && q.behindProxy(), finding{Candidates: []results.Bottleneck{results.ByBrokenPromise}})
}

func (q inquiry) mayHaveProxy() bool {
	return q.Running || q.Summary.Proxy != nil || q.Summary.Setup["proxy"] != ""
}

// faultedRelay reports whether the run itself stopped or hindered the relay or its database.
func (q inquiry) faultedRelay() bool {
	return !q.Summary.NotMade && slices.ContainsFunc(q.Clues.Scenario.Events, func(e scenarios.Event) bool { return e.Do.Family() == scenarios.RelayFault })
}

// relayServedBadly reports whether the relay gave its proxy a reason to turn connections away.
func (q inquiry) relayServedBadly() bool {
	served := q.Measurements.Histograms[results.CatchUp]
	return served.Count() == 0 || served.Percentile(90) > time.Second || q.provenSlow() || q.gotInAndRanShort() ||
		q.counters[results.UnexpectedDisconnects]+q.counters[results.ConnectsRelayDown] > 0 || q.faultedRelay()
}

// proxy finds a proxy that had no connection left for the relay, and answered with an error, or none for the device, and hung up.
func (q inquiry) proxy() *finding {
	n := q.counters
	answered, hungUp := n[results.ConnectsUnavailable], int64(0)
	if q.keptOut() {
		answered, hungUp = answered+n[results.ConnectsServerError], n[results.ConnectsReset]
	}
	d := finding{
		At: q.firstCounted(results.ConnectsUnavailable, results.ConnectsServerError, results.ConnectsReset),
		Evidence: fmt.Sprintf("%s devices got in, were served within %s and stayed connected, while the rest were turned away",
			words.Count(n[results.DevicesConnected]+n[results.ProbeDevicesConnected]), words.Duration(q.Measurements.Histograms[results.CatchUp].Percentile(90))),
	}
	if answered == 0 && q.Summary.Proxy == nil && !q.behindProxy() {
		d.Candidates = []results.Bottleneck{results.ByNetwork}
	}
	return when(answered+hungUp > 0 && q.mayHaveProxy(), d)
}

var loopback = regexp.MustCompile(`^wss?://(127\.[\d.]+|localhost|\[::1\])[:/]`)

func (q inquiry) acceptsNoMore() *finding {
	d := finding{
		At:       q.firstCounted(results.ConnectsTimedOut),
		Evidence: words.Count(q.counters[results.DevicesConnected]) + " devices got in and were served, and the rest had no answer",
	}
	if q.behindProxy() {
		d.Candidates = []results.Bottleneck{results.ByProxy}
	} else if !loopback.MatchString(q.Summary.Setup["addresses"]) {
		d.Candidates = []results.Bottleneck{results.ByNetwork}
	}
	return when(q.Running && q.keptOut() && errors.Is(q.Failure, cause.TimedOut) && !q.all.has(results.RelayFileLimit) && !q.saidItFailed(), d)
}

// waysIn are the flags that get past each obstacle on the way to a running relay.
var waysIn = map[*cause.Cause][]string{
	cause.Untrusted:  {"--ca-file CA_FILE"},
	cause.ClientCert: {"--client-cert CERT_FILE", "--client-key KEY_FILE"},
	cause.DNS:        {"--resolve HOST:PORT:ADDRESS"},
	cause.Denied:     {"--key FOUNDER_KEY_FILE"},
}

func (q inquiry) noWayIn() *finding {
	c := cause.Of(q.Failure)
	d := finding{What: "The devices could not get in: " + c.Error() + "."}
	if c.Remedy != "" {
		d.Try = sentence(c.Remedy)
	}
	if c == cause.Denied && q.Running && q.has("--database-url") {
		d.Try = "See that --database-url names the database in the relay's own WEALD_RELAY_DATABASE_URL, or use its founder's key."
	}
	if c == cause.Denied {
		q = q.without("--database-url") // a key takes its place
	}
	if q.Running {
		d.Command = q.again(waysIn[c]...)
	}
	return when(c != cause.Other && c != cause.Database && (q.counters[results.DevicesConnected] == 0 || c == cause.RelayDown), d)
}
