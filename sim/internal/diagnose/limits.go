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
	"wealdsim/sim/internal/cause"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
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
		Command:  "TMPDIR=FOLDER_WITH_ROOM " + q.again(),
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
	d.Try, d.Command = "Raise its limit on open files.", fmt.Sprintf("ulimit -n %d && %s", q.filesNeeded(), q.again())
	if q.Running {
		d.Try, d.Command = "Raise its limit on open files. This writes a docker-compose.override.yml that does.", q.size()+" --out sized"
	}
	return &d
}

// filesNeeded leaves room for a proxy's two sockets a device.
func (q inquiry) filesNeeded() int { return max(4*q.Summary.Devices, 65536) }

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
		d.Try, d.Command = "Raise the limit on open files.", fmt.Sprintf("ulimit -n %d && %s", q.filesNeeded(), q.again())
	}
	return d
}

func (q inquiry) connectionCap() *results.Diagnosis {
	const setting = "WEALD_RELAY_MAX_CONNECTIONS"
	refused := q.counters[results.ConnectsAtCap]
	// The probe of slots meets the cap on purpose.
	probed := plan.Has(q.Clues.Scenario, scenarios.ProbeSlots)
	if !errors.Is(q.Failure, device.ErrFull) && (refused == 0 || probed || q.paused()) {
		return nil
	}
	d := &results.Diagnosis{
		Cause: results.ByConnectionCap, What: "The relay reached its cap on connections.", At: q.firstCounted(results.ConnectsAtCap),
		Evidence: "the cap is " + setting,
	}
	if refused == 0 {
		d.Evidence = q.reason() // workers count nothing before the load
	}
	// A device that reconnects may hold two slots for a moment, and one address may use only a quarter of the cap to connect.
	enough := strconv.Itoa(max(2*q.Summary.Devices, 1000))
	d.Try, d.Command = q.withSetting(setting, enough)
	if q.Clues.Scenario.Relay.MaxConnections > 0 && !q.Running {
		d.Command = q.again("--set relay.max_connections=" + enough)
	}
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

func (q inquiry) gate() *results.Diagnosis {
	for _, c := range []*cause.Cause{cause.RateLimited, cause.Gate} {
		if (q.counters[c.Counter] == 0 && !errors.Is(q.Failure, c)) || q.violated() != nil || q.provenSlow() {
			continue
		}
		d := &results.Diagnosis{
			Cause: results.ByGate, What: "A gate in front of the relay turned connections away.", At: q.firstCounted(c.Counter),
			Evidence: q.reason(), Try: sentence(c.Remedy), Command: q.again("--header 'NAME: VALUE'"),
		}
		if c == cause.RateLimited {
			d.Command = q.again("--set population.connect_rate=" + max(q.Clues.Scenario.Population.ConnectRate/10, 1).String())
		}
		return d
	}
	return nil
}

// proxy finds a proxy that answered for the relay while the relay was quick to serve those who had got through.
func (q inquiry) proxy() *results.Diagnosis {
	turnedAway := q.counters[results.ConnectsUnavailable]
	served := q.Measurements.Histograms[results.CatchUp]
	restarted := slices.ContainsFunc(q.Clues.Scenario.Events, func(e scenarios.Event) bool { return e.Do.Family() == scenarios.RelayFault })
	if turnedAway == 0 || served.Count() == 0 || served.Percentile(90) > time.Second || q.provenSlow() ||
		q.counters[results.UnexpectedDisconnects]+q.counters[results.ConnectsRelayDown] > 0 || (restarted && !q.Summary.NotMade) {
		return nil
	}
	in := q.counters[results.DevicesConnected] + q.counters[results.ProbeDevicesConnected]
	return &results.Diagnosis{
		Cause: results.ByProxy, What: "The proxy in front of the relay reached a limit of its own.", At: q.firstCounted(results.ConnectsUnavailable),
		Evidence: fmt.Sprintf("%s devices got in, were served within %s and stayed connected, while the proxy itself answered the rest with HTTP 503",
			words.Count(in), words.Duration(served.Percentile(90))),
		Try:     "Raise the proxy's limit on connections (unhealthy_request_count in Caddy, limit_conn in nginx), reload it, and run again.",
		Command: q.again(),
	}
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
	flags := map[*cause.Cause]string{
		cause.Untrusted: "--ca-file CA_FILE", cause.ClientCert: "--client-cert CERT_FILE --client-key KEY_FILE",
		cause.DNS: "--resolve HOST:PORT:ADDRESS", cause.Denied: "--key FOUNDER_KEY_FILE",
	}
	d.Try, d.Command = sentence(cmp.Or(c.Remedy, "see that the relay is running at that address, and that this run has a way in")), q.again(flags[c])
	return d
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
