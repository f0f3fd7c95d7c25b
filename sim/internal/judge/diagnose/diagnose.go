// Package diagnose says what gave out in a run that did not pass, what shows it, and what to try. It does no I/O.
package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
)

// Clues are what is known of a run beside its result. Each may be missing.
type Clues struct {
	Scenario scenarios.Scenario
	// Command is the command line that made the run, without its secrets and its --out, and Folder is where the result is.
	// A Command that runs SCENARIO runs the scenario file in that folder.
	Command, Folder string
	// Running says that the relay was not started by the run, so that its settings cannot be changed from here.
	Running bool
	// FromFile are the relay's settings that came from a file, which the environment does not override.
	FromFile map[string]string
	// Pinned is how many cores the relay was held to, or 0 if it shared the machine.
	Pinned int
	// Logs are those of the processes that the run started, by the name of their file.
	Logs map[string]string
	// Ended is how one of those processes ended by itself.
	Ended error
	// WorkerFailure is why a worker did not finish its share.
	WorkerFailure error
	// Failure is why the run could not be made.
	Failure error
	// Interrupted says that the user stopped the run.
	Interrupted bool
}

// inquiry is one run under diagnosis. Its methods that return a diagnosis return nil if they see no sign of their cause.
type inquiry struct {
	Clues
	*results.Result
	counters map[results.Counter]int64
}

// Of diagnoses a run that did not pass.
func Of(r *results.Result, clues Clues) results.Diagnosis {
	q := inquiry{clues, r, r.Summary.Counters}
	if flags, ofFile := strings.CutPrefix(q.Command, "wealdsim run SCENARIO"); ofFile {
		q.Command = "wealdsim run " + q.scenarioFile() + flags
	}
	// Causes that leave a direct trace come before those that are inferred from levels, and causes before their effects.
	for _, suspect := range []func() *results.Diagnosis{
		q.fullDisk, q.descriptors, q.memory, q.processEnded, q.lostWorker, q.brokenRule, q.stopped, q.ownLimit, q.connectionCap, q.quota,
		q.tooLittleTested, q.slowness, q.filter, q.proxy, q.addressLimit, q.brokenUnderLoad, q.noWayIn, q.overLimit, q.duringEvent,
	} {
		if d := suspect(); d != nil {
			return q.complete(*d)
		}
	}
	return q.complete(q.unknown())
}

// complete adds the failed connections to the evidence, unless it has them already.
func (q inquiry) complete(d results.Diagnosis) results.Diagnosis {
	if failed := cause.List(q.counters); failed != "" && !strings.Contains(d.Evidence, "f the attempts") {
		d.Evidence += "; of the attempts to connect, " + failed
	}
	d.Evidence = sentence(d.Evidence)
	return d
}

// reason is the first that the verdict gives.
func (q inquiry) reason() string {
	first := ""
	for _, reason := range q.Summary.Reasons {
		// That the load was stopped is less telling than the figure that stopped it.
		if first == "" || strings.HasPrefix(first, "The load was stopped") {
			first = reason
		}
	}
	first = cmp.Or(strings.TrimPrefix(first, "The run could not be made: "), "the run did not pass")
	return words.Clause(first)
}

// unknown leads with what failed, and names the causes that the run could not see and the flags that would show them.
func (q inquiry) unknown() results.Diagnosis {
	s, all := q.Summary, q.whole()
	lead := "The run did not pass"
	if t := q.failedThreshold(func(scenarios.Figure) bool { return true }); t != nil {
		lead = "The threshold on " + t.Figure + " failed"
	} else if q.provenSlow() {
		lead = "Devices waited too long"
	}
	d := results.Diagnosis{Cause: results.ByUnknown, What: lead + ", and nothing that was measured ran out.", At: q.worstSecond()}
	d.Evidence = q.reason() + "; " + q.cores(all).describeRelay(s)
	unseen, flags, hidden := q.blindSpots(all)
	switch {
	case len(flags) > 0:
		d.What, d.Candidates = lead+", and this run could not see "+strings.Join(unseen, " or ")+".", hidden
		d.Try = "Run it on the relay's host with the flags below, or read the figures from afar with --prometheus and --query."
		if !all.has(results.PoolSize) {
			d.Try += readyzNeeds
		}
		d.Command = q.again(flags...)
	case s.NotMade:
		d.What, d.Evidence, d.Try = "The run could not be made.", q.reason(), "Remove that cause, and run it again."+q.pointToLog()
		d.Command = q.again()
	default:
		d.Try = "Halve the load. If the run still does not pass, the load is not the cause." + q.pointToLog()
		d.Command = q.halved()
	}
	return d
}

// blindSpots lists what was not watched of a running relay, the flags that would watch it, and the causes that could hide there.
func (q inquiry) blindSpots(all Stretch) (unseen, flags []string, hidden []results.Bottleneck) {
	for _, blind := range []struct {
		is         bool
		what, flag string
		hides      []results.Bottleneck
	}{
		{q.Summary.Relay == nil, "the relay's CPU", "--watch-relay RELAY_PID", []results.Bottleneck{results.ByRelayCPU}},
		{q.Summary.Database == nil, "the database's CPU", "--watch-database POSTGRES_PID", []results.Bottleneck{results.ByRelayCPU}},
		{
			!all.has(results.PoolSize), "the database pool", "--readyz READYZ_URL",
			[]results.Bottleneck{results.BySlowDatabase, results.ByDatabasePool, results.ByWorkspaceRow},
		},
	} {
		if blind.is && q.Running {
			unseen, flags, hidden = append(unseen, blind.what), append(flags, blind.flag), append(hidden, blind.hides...)
		}
	}
	return unseen, flags, append(slices.Compact(hidden), results.ByNetwork)
}
