package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
)

// nearlyFull is the free space on a disk below which a database can no longer open another file of its log.
const nearlyFull = 1 << 20

// logged quotes the first line of any log that holds those words, in any letter case, or returns "".
func (q inquiry) logged(phrase string) (file, quote string) {
	for _, file := range slices.Sorted(maps.Keys(q.Logs)) {
		for line := range strings.Lines(q.Logs[file]) {
			if at := strings.Index(strings.ToLower(line), phrase); at >= 0 {
				return file, fmt.Sprintf("%s says %.160q", file, strings.TrimSpace(line[min(max(at-100, 0), len(line)):]))
			}
		}
	}
	return "", ""
}

func (q inquiry) fullDisk() *results.Diagnosis {
	at := q.first(func(p results.Sample) bool {
		free, read := p.Gauges[results.DiskFree]
		return read && free < nearlyFull
	})
	_, evidence := q.logged("no space left on device")
	if at == nil && evidence == "" {
		return nil
	}
	return &results.Diagnosis{
		Cause: results.ByDisk, What: "The disk under the relay's store filled up.", At: cmp.Or(at, q.firstCounted(results.Refusals)),
		Evidence: cmp.Or(evidence, "less than "+words.Bytes(int64(nearlyFull))+" was free") + "; " + q.reason(),
		Try:      "Make room, or keep the store on a larger disk. A relay that wealdsim starts has its store under TMPDIR.",
		Command:  q.after("TMPDIR=FOLDER_WITH_ROOM"),
	}
}

func (q inquiry) descriptors() *results.Diagnosis {
	file, evidence := q.logged("too many open files")
	d, who := results.Diagnosis{Cause: results.ByDescriptors}, strings.TrimSuffix(file, ".log")
	for _, p := range []struct {
		name        string
		open, limit results.Gauge
	}{{"proxy", results.ProxyFiles, results.ProxyFileLimit}, {"relay", results.RelayFiles, results.RelayFileLimit}} {
		at := q.first(func(s results.Sample) bool {
			if limit := s.Gauges[p.limit]; limit == 0 || s.Gauges[p.open] < 0.99*limit-2 {
				return false
			}
			evidence = fmt.Sprintf("the %s had %.0f files open, and its limit was %.0f", p.name, s.Gauges[p.open], s.Gauges[p.limit])
			return true
		})
		if at != nil {
			d.At, who = at, p.name
		}
	}
	if evidence == "" {
		return nil
	}
	d.What, d.Evidence = "The "+who+" ran out of file descriptors, of which each connection takes one.", evidence
	d.Try, d.Command = "Raise its limit on open files.", q.withMoreFiles()
	if q.Running {
		d.Try, d.Command = "Raise its limit on open files. This writes a docker-compose.override.yml that does.", q.size()+" --out sized"
	}
	return &d
}

// withMoreFiles is the run's command under a higher limit on open files, with room for the two sockets that a proxy holds for each device.
func (q inquiry) withMoreFiles() string {
	return q.after(fmt.Sprintf("ulimit -n %d &&", max(4*q.Summary.Devices, 65536)))
}

// ownLimit finds a generator that ran out of descriptors or ports.
func (q inquiry) ownLimit() *results.Diagnosis {
	if !errors.Is(q.Failure, device.ErrOwnLimit) && q.counters[results.ConnectsOwnLimit] == 0 {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByGenerator, What: "This machine ran out of a resource for the generator, which says nothing about the relay.",
		At: q.firstCounted(results.ConnectsOwnLimit), Evidence: q.reason(),
		Try: "Do as the evidence says, or halve the load.", Command: q.halved(),
	}
	if strings.Contains(strings.Join(q.Summary.Reasons, " "), "ulimit") {
		d.Cause, d.What = results.ByDescriptors, "This machine allows too few open files for the run, which says nothing about the relay."
		d.Try, d.Command = "Raise the limit on open files.", q.withMoreFiles()
	}
	return d
}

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

// met503 reports whether the relay turned away connections that the run did not mean it to.
func (q inquiry) met503() bool {
	probed := plan.Has(q.Clues.Scenario, scenarios.ProbeSlots)
	return errors.Is(q.Failure, device.ErrFull) || (q.counters[results.ConnectsAtCap] > 0 && !probed && !q.paused())
}

// connectionCap finds a relay that was full. Its limit for one address gives the same answer, so only the number connected tells them apart.
func (q inquiry) connectionCap() *results.Diagnosis {
	peak, limit := q.slots()
	// Connections that wait for AUTH take a quarter of the cap at most, and are not counted as connected.
	roomLeft := peak > 0 && peak < limit-limit/4
	if !q.met503() || roomLeft || (!q.keptOut() && (limit == 0 || peak < limit)) {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByConnectionCap, What: "The relay reached its cap on connections.", At: q.firstCounted(results.ConnectsAtCap),
		Evidence: "the cap is " + capSetting,
	}
	if q.counters[results.ConnectsAtCap] == 0 {
		d.Evidence = q.reason() // workers count nothing before the load
	}
	d.Try, d.Command = q.raiseCap(2)
	return d
}

// raiseCap advises a cap of so many connections for each device. A device that reconnects may hold two for a moment.
func (q inquiry) raiseCap(each int) (try, command string) {
	enough := strconv.Itoa(max(each*q.Summary.Devices, 1000))
	try, command = q.withSetting(capSetting, enough)
	if q.Clues.Scenario.Relay.MaxConnections > 0 && !q.Running {
		return "Raise " + capSetting + ".", q.again("--set relay.max_connections=" + enough)
	}
	return try, command
}

// addressLimit finds 503s below the cap. A device retries them, so they explain only a run that failed over connecting.
func (q inquiry) addressLimit() *results.Diagnosis {
	overConnecting := q.failedThreshold(func(f scenarios.Figure) bool {
		return f.Measure == results.Connect || strings.Contains(string(f.Counter)+f.Name, "connect")
	})
	if !q.met503() || (!q.keptOut() && overConnecting == nil) {
		return nil
	}
	peak, limit := q.slots()
	d := &results.Diagnosis{
		Cause: results.ByAddressLimit, At: q.firstCounted(results.ConnectsAtCap),
		What: "Too many devices connected at once from one address, as those of an office behind NAT do.",
		Evidence: fmt.Sprintf("the relay answered HTTP 503 although it had room for %s connections; "+
			"one address may hold a quarter of %s before AUTH; %s", words.Count(max(peak, limit)), capSetting, q.reason()),
	}
	// A relay that later let everyone in was not full at first. Once the load is on, connections that have died may fill it.
	if limit == 0 && d.At != nil && *d.At >= 0 {
		d.Cause, d.Candidates = results.ByUnknown, []results.Bottleneck{results.ByAddressLimit, results.ByConnectionCap}
		d.What = "The relay turned connections away, at its cap or at its limit for one address. The same setting lifts both."
	}
	d.Try, d.Command = q.raiseCap(5)
	return d
}

func (q inquiry) quota() *results.Diagnosis {
	refusal, most := "", int64(0)
	for _, text := range slices.Sorted(maps.Keys(q.Measurements.Refusals)) {
		if n := q.Measurements.Refusals[text]; strings.HasPrefix(text, "quota/") && n > most {
			refusal, most = text, n
		}
	}
	writes := results.CountersOf(results.RefusedWrites)
	harmed := q.counters[results.NeverCaughtUp] > 0 || slices.ContainsFunc(writes, func(c results.Counter) bool { return q.counters[c] > 0 }) ||
		q.failedThreshold(func(f scenarios.Figure) bool { return strings.Contains(string(f.Counter), "refus") }) != nil
	if refusal == "" || !harmed {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByQuota, What: "The load spent a budget that the relay enforces.",
		At:       cmp.Or(q.firstCounted(writes...), q.firstCounted(results.Refusals)),
		Evidence: fmt.Sprintf("the relay refused %s requests with %s; %s", words.Count(most), refusal, q.reason()),
		Try:      "This budget has no setting, so devices must send less. Change the scenario's rates, and check the file.",
		Command:  "wealdsim validate " + q.scenarioFile(),
	}
	_, stated, _ := strings.Cut(strings.TrimSuffix(refusal, ")"), "(limit ")
	limit, _ := strconv.ParseInt(stated, 10, 64)
	switch {
	case strings.Contains(refusal, "log_budget"):
		gigabytes, _ := strconv.Atoi(q.Summary.Setup["WEALD_RELAY_MAX_LOG_GB"])
		d.Try, d.Command = q.withSetting("WEALD_RELAY_MAX_LOG_GB", strconv.Itoa(max(4*gigabytes, 100)))
	case q.counters[results.EnvelopesRefused] == 0 || limit == 0:
	case limit >= 1<<16:
		perMinute := int64(q.writeRate()*float64(q.Clues.Scenario.Writers.Size)) * 60
		d.Try, d.Command = q.withSetting("WEALD_RELAY_SEND_BYTES_PER_MINUTE", strconv.FormatInt(2*max(limit, perMinute), 10))
	default:
		d.Try, d.Command = q.withSetting("WEALD_RELAY_SEND_FRAMES_PER_MINUTE", strconv.FormatInt(2*max(limit, int64(60*q.writeRate())), 10))
	}
	return d
}

// writeRate is the most envelopes a second that the scenario asks of one device.
func (q inquiry) writeRate() float64 {
	var burst scenarios.Rate
	for _, e := range q.Clues.Scenario.Events {
		if e.Do == scenarios.EnvelopeBurst {
			burst = max(burst, e.Rate, e.RampTo)
		}
	}
	return float64(q.Clues.Scenario.Writers.Rate + burst)
}

func (q inquiry) filter() *results.Diagnosis {
	for _, c := range []*cause.Cause{cause.RateLimited, cause.Filter} {
		if (q.counters[c.Counter] == 0 && !errors.Is(q.Failure, c)) || q.violated() != nil || q.provenSlow() {
			continue
		}
		d := &results.Diagnosis{
			Cause: results.ByFilter, What: "A filter in front of the relay turned connections away.", At: q.firstCounted(c.Counter),
			Evidence: q.reason(), Try: sentence(c.Remedy), Command: q.again("--header 'NAME: VALUE'"),
		}
		if c == cause.RateLimited {
			d.Command = q.again("--set population.connect_rate=" + max(q.Clues.Scenario.Population.ConnectRate/10, 1).String())
		}
		return d
	}
	return nil
}

// proxy finds a proxy that turned connections away while the relay was quick to serve those who had got through.
// One that has no connection left for the relay answers with an error, and one that has none left for the device hangs up.
func (q inquiry) proxy() *results.Diagnosis {
	n := q.counters
	answered, hungUp := n[results.ConnectsUnavailable], int64(0)
	if q.keptOut() {
		answered, hungUp = answered+n[results.ConnectsServerError], n[results.ConnectsReset]
	}
	served := q.Measurements.Histograms[results.CatchUp]
	restarted := slices.ContainsFunc(q.Clues.Scenario.Events, func(e scenarios.Event) bool { return e.Do.Family() == scenarios.RelayFault })
	if answered+hungUp == 0 || served.Count() == 0 || served.Percentile(90) > time.Second || q.provenSlow() ||
		n[results.UnexpectedDisconnects]+n[results.ConnectsRelayDown] > 0 || (restarted && !q.Summary.NotMade) || !q.mayHaveProxy() {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByProxy, What: "The proxy in front of the relay reached a limit of its own.",
		At: q.firstCounted(results.ConnectsUnavailable, results.ConnectsServerError, results.ConnectsReset),
		Evidence: fmt.Sprintf("%s devices got in, were served within %s and stayed connected, while the rest were turned away",
			words.Count(n[results.DevicesConnected]+n[results.ProbeDevicesConnected]), words.Duration(served.Percentile(90))),
		Try: "Raise the proxy's limit on connections, reload it, and run again. In Caddy that is unhealthy_request_count. " +
			"In nginx it is limit_conn, or worker_connections, of which each device takes two.",
		Command: q.again(),
	}
	if answered == 0 && q.Summary.Proxy == nil {
		d.Cause, d.Candidates = results.ByUnknown, []results.Bottleneck{results.ByProxy, results.ByNetwork}
		d.What = "A proxy that is out of connections, or a firewall on the way, hung up on new devices."
		d.Try = "The proxy's error log decides: nginx says there that worker_connections are not enough. " + d.Try
	}
	return d
}

func (q inquiry) mayHaveProxy() bool {
	return q.Running || q.Summary.Proxy != nil || q.Summary.Setup["proxy"] != ""
}

// noWayIn explains a run whose devices could not connect for a reason that is no shortage.
func (q inquiry) noWayIn() *results.Diagnosis {
	c := cause.Of(q.Failure)
	if errors.Is(q.Failure, device.ErrNotAdmitted) && c == cause.Other {
		c = cause.Denied
	}
	if c == cause.Other || c == cause.Database || (q.counters[results.DevicesConnected] > 0 && c != cause.RelayDown) {
		return nil
	}
	d := &results.Diagnosis{Cause: results.ByNoWayIn, What: "The devices could not get in: " + c.Error() + ".", Evidence: q.reason()}
	d.Try, d.Command = sentence(cmp.Or(c.Remedy, "see that the relay is running at that address, and that this run has a way in")), q.again()
	switch {
	case !q.Running: // the flags below are for a --target
	case c == cause.Untrusted && strings.Contains(q.Failure.Error(), cause.NoIntermediate):
		d.What = "The devices could not get in: the server's certificate came without one for its issuer, which is not trusted."
		d.Try = "If that issuer is an intermediate, have the proxy serve the full chain (fullchain.pem, not cert.pem). " +
			"If it is a root of your own, name it with --ca-file."
		if !q.given("--ca-file") {
			d.Command = q.again("--ca-file ISSUER_FILE")
		}
	case c == cause.Untrusted:
		d.Command = q.again("--ca-file CA_FILE")
	case c == cause.ClientCert:
		d.Command = q.again("--client-cert CERT_FILE", "--client-key KEY_FILE")
	case c == cause.DNS:
		d.Command = q.again("--resolve HOST:PORT:ADDRESS")
	case c == cause.Denied:
		d.Command = q.without("--database-url").again("--key FOUNDER_KEY_FILE")
	}
	return d
}

func (q inquiry) lostWorker() *results.Diagnosis {
	if !errors.Is(q.Failure, cause.ErrWorkerLost) && !errors.Is(q.WorkerFailure, cause.ErrWorkerLost) {
		return nil
	}
	return &results.Diagnosis{
		Cause: results.ByGenerator, What: "A worker of the generator fell silent, so this run says little about the relay.", Evidence: q.reason(),
		Try:     "See on that worker's machine whether it was killed, for instance for memory (dmesg), or cut off. Then run again.",
		Command: q.again(),
	}
}

func (q inquiry) processEnded() *results.Diagnosis {
	if q.Ended == nil {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByProcessEnded, What: "A process of the relay's ended by itself.", Evidence: q.Ended.Error(),
		At:  q.firstCounted(results.UnexpectedDisconnects),
		Try: "Read the end of its log. If it was killed without a word, look for the kernel's out-of-memory killer in dmesg.",
	}
	if q.Folder != "" {
		d.Command = "tail -n 30 " + words.ShellWord(q.Folder) + "/*.log"
	}
	return d
}
