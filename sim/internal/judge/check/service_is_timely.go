package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/protocol/wire"
)

// The evidence counts, for each kind of debt, the frames that were held to the service level and those that missed it.
const (
	seenTimed = "timed "
	seenLate  = "late "
)

var serviceIsTimely = rule{
	name: results.ServiceIsTimely,
	says: "Devices under no fault are served within the scenario's service levels: by default 99% of acks and deliveries within 1 s and " +
		"none over 5 s, a beat within 20 s, and sound in time to play. Everyone is back within 15 s of a fault's end, plus 1 s for each 100 devices.",
	required:      always,
	loadSensitive: inAnyScenario,
	watch:         watchService,
	weigh:         weighService,
}

func watchService(e *evidence) {
	// A probe's steady writers are timed too, and their many frames must not make up for the population's.
	pool := func(debt results.Debt) string {
		if e.Layout.Probe != nil {
			return string(debt) + " of probes"
		}
		return string(debt)
	}
	observe.On(e.Stream, func(observe.Report) {
		for _, a := range e.Ledger.Accounts() {
			e.seen(seenTimed+pool(a.Debt), a.Timed)
			a.Timed = 0
		}
	})
	observe.On(e.Stream, func(o ledger.Late) {
		e.Tally.Time(results.Overrun, o.By)
		e.slow(o.Reader, o.Group, o.Due, o.Overdue, seenLate+pool(o.Debt()), func() (string, []step) {
			what := fmt.Sprintf("%s took %s, which is %s past its service level", e.nameOf(o.Entry, o.Reader), words.Duration(e.Now()-o.Due), words.Duration(o.By))
			return what, append(o.Frame.Story(), e.now(o.Reader, "has it"))
		})
	})
	observe.On(e.Stream, func(o calls.Unplayable) {
		e.slow(o.Listener, o.Group, o.Due, true, "", func() (string, []step) {
			return "a whole second of a speaker came too late to be played", append(o.Story(), e.now(o.Listener, "has it"))
		})
	})
	e.onMissed(func(o ledger.Missed) {
		// Each kind's own check judges the copies that are owed to readers. This check judges the answers that are owed to the sender.
		own := o.Sender == o.Reader && !slices.Contains([]results.Debt{results.OwedReplays, results.OwedUploads, results.OwedClaims, results.OwedFiles}, o.Debt())
		switch {
		case o.Cause == ledger.Undecided:
			e.doubt(undecided + "; raise drain")
		case o.Cause == ledger.Slow:
			e.slow(o.Reader, o.Group, o.Due, true, "", func() (string, []step) {
				what := fmt.Sprintf("%s had not come after %s", e.nameOf(o.Entry, o.Reader), words.Duration(e.Now()-o.Due))
				if o.Refusal.Class != "" {
					what += ", and the last refusal was " + o.Refusal.String()
				}
				return what, e.storyOf(o)
			})
		case own && o.Cause == ledger.Lost && !final(o.Refusal):
			e.broke(o, neverCame(o))
		}
	})
}

// final reports whether a refusal tells a device never to send that frame again.
func final(e wire.Error) bool {
	return e.Class != "" && e.Class != wire.ClassRetry && e.Class != wire.ClassQuota
}

// weighService holds each kind of debt to its level at p99. A short run is judged on the samples that it has.
func weighService(e results.Evidence, m results.Measurements) (results.Verdict, string) {
	var timed, late int64
	var over []string
	// The share of the late frames that still overrun their level. It is 1 unless package health has taken the generator's lag off them.
	overruns := m.Histograms[results.Overrun]
	beyond := float64(countOverruns(overruns)) / float64(max(overruns.Count(), 1))
	for _, key := range slices.Sorted(maps.Keys(e.Seen)) {
		debt, isTimed := strings.CutPrefix(key, seenTimed)
		if !isTimed {
			continue
		}
		n, missed := e.Seen[key], e.Seen[seenLate+debt]
		timed, late = timed+n, late+missed
		if beyond*float64(missed) > policy.LateShare*float64(n) {
			over = append(over, fmt.Sprintf("%s of %s %s were late", words.Count(missed), words.Count(n), debt))
		}
	}
	if len(over) > 0 {
		return results.Fail, strings.Join(over, ", ") + ", where 1% may be"
	}
	came := int64(0)
	for _, b := range m.Ledger {
		came += b.Paid
	}
	return exercised(cmp.Or(timed, came), fmt.Sprintf("%s of %s frames for devices under no fault came in time", words.Count(timed-late), words.Count(timed)),
		"no frame came")
}

func countOverruns(h results.Histogram) (n int64) {
	for _, bucket := range h {
		if bucket[0] >= 0 {
			n += bucket[1]
		}
	}
	return n
}
