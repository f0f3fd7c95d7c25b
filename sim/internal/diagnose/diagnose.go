// Package diagnose says what gave out in a run that did not pass, what shows it, and what to try. It does no I/O.
package diagnose

import (
	"cmp"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/cause"
)

// Clues are what is known of a run beside its result. Each may be missing.
type Clues struct {
	Scenario scenarios.Scenario
	// Command is the command line that made the run, without its secrets and its --out, and Folder is where the result is.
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
	// Causes that leave a direct trace come before those that are inferred from levels, and causes before their effects.
	for _, suspect := range []func() *results.Diagnosis{
		q.fullDisk, q.descriptors, q.memory, q.processEnded, q.brokenRule, q.stopped, q.ownLimit, q.connectionCap, q.quota,
		q.tooLittleTested, q.shortage, q.gate, q.proxy, q.brokenUnderLoad, q.noWayIn, q.overLimit,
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

// unknown names the flags that would have told more.
func (q inquiry) unknown() results.Diagnosis {
	s, all := q.Summary, q.whole()
	d := results.Diagnosis{Cause: results.ByUnknown, What: "The cause is unknown: nothing that was measured ran out.", At: q.worstSecond()}
	d.Evidence = q.reason() + "; " + q.cores(all).describeRelay(s)
	var unseen, flags []string
	for _, blind := range []struct {
		is         bool
		what, flag string
	}{
		{s.Relay == nil, "the relay's CPU", "--watch-relay RELAY_PID"},
		{s.Database == nil, "the database's CPU", "--watch-database POSTGRES_PID"},
		{!all.has(results.PoolSize), "the database pool", "--readyz READYZ_URL"},
	} {
		if blind.is && q.Running {
			unseen, flags = append(unseen, blind.what), append(flags, blind.flag)
		}
	}
	switch {
	case len(flags) > 0:
		d.What = "The cause is unknown: this run could not see " + strings.Join(unseen, " or ") + "."
		d.Try = "Run it on the relay's host with the flags below, or read the figures from afar with --prometheus and --query."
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
