package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// logged finds another program's words for an error: in the log of a process that the run started, in a sign, or in why the run could not be made.
// It returns "" if none has them, and names the process only if a log does.
func (q inquiry) logged(phrase string) (process, quote string) {
	pattern := regexp.MustCompile("(?i)" + phrase)
	for _, file := range slices.Sorted(maps.Keys(q.Logs)) {
		for line := range strings.Lines(q.Logs[file]) {
			if at := pattern.FindStringIndex(line); at != nil {
				return strings.TrimSuffix(file, ".log"), fmt.Sprintf("%s says %.160q", file, strings.TrimSpace(line[max(at[0]-100, 0):]))
			}
		}
	}
	for _, sign := range slices.Sorted(maps.Keys(q.Signs)) {
		if detail := q.Signs[sign].Detail; pattern.MatchString(detail) {
			return "", detail
		}
	}
	if q.Failure != nil && pattern.MatchString(q.Failure.Error()) {
		return "", q.reason()
	}
	return "", ""
}

func (q inquiry) fullDisk() *finding {
	at := q.first(func(p results.Sample) bool {
		free, read := p.Gauges[results.DiskFree]
		return read && free < float64(policy.FullDisk)
	})
	process, quote := q.logged("no space left on device|disk quota exceeded|XMinioStorageFull")
	d := finding{At: cmp.Or(at, q.firstCounted(results.Refusals)), Evidence: cmp.Or(quote, "less than "+words.Bytes(int64(policy.FullDisk))+" was free")}
	if q.Running || (at == nil && process == "" && q.has("--database-url")) {
		d.Try = "Make room on the disk that the evidence names, under PostgreSQL's data or the relay's storage, or enlarge it."
	} else {
		d.Command = q.after("TMPDIR=FOLDER_WITH_ROOM")
	}
	return when(at != nil || quote != "", d)
}

// withMoreFiles is the run's command under a limit on open files that has room for the two sockets which a proxy holds for each device.
func (q inquiry) withMoreFiles() string {
	return q.after(fmt.Sprintf("ulimit -n %d &&", max(4*q.Summary.Devices, 65536)))
}

func (q inquiry) descriptors() *finding {
	who, quote := q.logged("too many open files")
	d := finding{Evidence: quote}
	for _, p := range []struct {
		name        string
		open, limit results.Gauge
	}{{"proxy", results.ProxyFiles, results.ProxyFileLimit}, {"relay", results.RelayFiles, results.RelayFileLimit}} {
		atLimit := Stretch{Points: q.Series.Points}.where(func(s results.Sample) bool {
			return s.Gauges[p.limit] > 0 && s.Gauges[p.open] >= 0.99*s.Gauges[p.limit]-2
		})
		if len(atLimit.Points) > 0 {
			g := atLimit.Points[0].Gauges
			d.At, who, d.Evidence = atLimit.start(), p.name, fmt.Sprintf("the %s had %.0f files open, and its limit was %.0f", p.name, g[p.open], g[p.limit])
		}
	}
	d.What = "The " + who + " ran out of file descriptors, of which each connection takes one."
	if !q.Running {
		d.Command = q.withMoreFiles()
	} else if who == "relay" {
		d.Try, d.Command = "Raise its limit on open files. This writes a docker-compose.override.yml that does.", q.size()+" --out sized"
	}
	return when(who != "", d)
}

func (q inquiry) memory() *finding {
	if process, quote := q.logged(`memory allocation of \d+ bytes failed|out of memory`); quote != "" {
		who := cmp.Or(process, "stack")
		return &finding{What: "The " + who + " ran out of memory.", Evidence: quote, Try: "Give the " + who + " more memory, or raise its limit on it.", Command: q.size()}
	}
	if m := q.Clues.Scenario.Machine; m.Memory > 0 && q.failedThreshold(func(f scenarios.Figure) bool { return f == m.MemoryLimit().Figure }) != "" && !q.violated() {
		return &finding{What: "The load needs more than the machine.memory of " + words.Bytes(int64(m.Memory)) + ".", Command: q.size()}
	}
	relay := q.Summary.Relay
	if relay == nil || q.Summary.Modelled() {
		return nil
	}
	limit := relay.MemoryLimit
	if limit == 0 && !relay.Remote {
		limit = q.Summary.Machine.Memory
	}
	return when(limit > 0 && float64(relay.PeakRSS) >= full*float64(limit), finding{
		At:       q.first(func(p results.Sample) bool { return p.Gauges[results.RelayMemory] >= full*float64(limit) }),
		Evidence: fmt.Sprintf("the relay held %s of the %s that it had", words.Bytes(relay.PeakRSS), words.Bytes(limit)), Command: q.size(),
	})
}

func (q inquiry) processEnded() *finding {
	gone := q.counters[results.ConnectsNoListener] + q.counters[results.ConnectsRelayDown]
	switch restart := "Start it again, and read the end of its log. If it was killed without a word, look for the kernel's out-of-memory killer in dmesg."; {
	case q.Ended != nil || q.faultedRelay() || !q.strained():
	case q.saw(results.DatabaseGone):
		return &finding{What: "The database was down.", Evidence: q.Signs[results.DatabaseGone].Detail, Try: restart + " If it is up, correct its URL."}
	case q.Running && gone > 0 && 2*q.counters[results.UnexpectedDisconnects] >= max(q.counters[results.DevicesConnected], 1) &&
		q.steady(results.SilentUntilHangUp) == 0:
		return &finding{
			What: "The relay, or its proxy, went away under the load.", Evidence: "most devices lost their connections, and then found no relay",
			At: q.firstCounted(results.UnexpectedDisconnects), Try: restart,
		}
	}
	return when(q.Ended != nil, finding{
		Evidence: fmt.Sprint(q.Ended), At: q.firstCounted(results.UnexpectedDisconnects), Command: "tail -n 30 " + q.inFolder("") + "/*.log",
	})
}

func (q inquiry) ownDescriptors() *finding {
	return when(q.Summary.HasReason(results.TooFewDescriptors), finding{At: q.firstCounted(results.ConnectsOwnLimit), Command: q.withMoreFiles()})
}

func (q inquiry) ownLimit() *finding {
	if errors.Is(q.Failure, cause.OwnLimit) || q.counters[results.ConnectsOwnLimit] > 0 {
		return &finding{At: q.firstCounted(results.ConnectsOwnLimit), Command: q.halved()}
	}
	return when(q.Summary.HasReason(results.WorkerLost), finding{})
}

func (q inquiry) refusalsDidNoHarm() bool {
	return q.counters[results.NeverCaughtUp] == 0 && q.refusals("quota/storage_exhausted") == 0 &&
		!slices.ContainsFunc(results.CountersOf(results.RefusedWrites), func(c results.Counter) bool { return q.counters[c] > 0 }) &&
		q.failedThreshold(func(f scenarios.Figure) bool { return strings.Contains(string(f.Counter), "refus") }) == ""
}

func (q inquiry) quota() *finding {
	var commonest results.Refusal
	var most int64
	for r, n := range q.Measurements.Refusals {
		if r.Class == wire.ClassQuota && cmp.Or(cmp.Compare(n, most), cmp.Compare(commonest.String(), r.String())) > 0 {
			commonest, most = r, n
		}
	}
	d := finding{
		At:       cmp.Or(q.firstCounted(results.CountersOf(results.RefusedWrites)...), q.firstCounted(results.Refusals)),
		Evidence: fmt.Sprintf("the relay refused %s requests with %s", words.Count(most), commonest),
	}
	s, burst := q.Clues.Scenario, scenarios.Rate(0)
	for _, e := range s.Events {
		if e.Do == scenarios.EnvelopeBurst {
			burst = max(burst, e.Rate, e.RampTo)
		}
	}
	switch perMinute := int(60 * (s.Writers.Rate + burst)); {
	case strings.Contains(commonest.Code, "log_budget"):
		d = q.set("WEALD_RELAY_MAX_LOG_GB", "unlimited", d)
	case commonest.Code == "storage_exhausted":
		d = q.set("WEALD_RELAY_MAX_STORAGE_GB", "unlimited", d)
	case q.counters[results.EnvelopesRefused] == 0 || commonest.Limit == 0: // no other budget has a setting
	case int64(commonest.Limit) > q.counters[results.EnvelopesSent]+q.counters[results.EnvelopesResent] || commonest.Limit >= 1<<16:
		// The budgets of bytes and of frames share one code. It is that of bytes if no device can have sent so many frames.
		d = q.raise(bytesSetting, 2*max(commonest.Limit, perMinute*int(s.Writers.Size)), d)
	default:
		d = q.raise(framesSetting, 2*max(commonest.Limit, perMinute), d)
	}
	return when(most > 0, d)
}
