package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/check"
)

// trace is a cause that leaves direct evidence. It fits a run that shows any one of its kinds of evidence, and meets its condition.
type trace struct {
	cause results.Bottleneck
	// signs are patterns of results.Sign. phrase is a regular expression for another program's words, and code that of a refusal.
	signs        []results.Sign
	phrase, code string
	// breaks is the check that refusals with that code fail.
	breaks results.CheckName
	// given is the value of its setting with which the run started the relay.
	given string
	// attempt is why attempts to connect failed.
	attempt *cause.Cause
	// only is the condition, which is that the run showed strain unless it is given.
	only func(inquiry) bool
	// rivals, if given, returns the causes that could leave the same evidence in this run.
	rivals func(inquiry) []results.Bottleneck
	// what states the cause and try the change. In try, SUBJECT stands for that of the sign.
	what, try string
	// A setting of the relay's and its value take the place of try. value, if given, works one out.
	setting, to string
	value       func(inquiry) (setting, to string)
}

// traced makes rows of traces. None of them hides a broken rule, unless a setting or a proxy can break that rule.
func traced(traces []trace) (rows []row) {
	for _, t := range traces {
		try := cmp.Or(t.try, "Set "+t.setting+"="+t.to+".")
		rows = append(rows, row{cause: t.cause, shows: t.shows, what: t.what, signs: t.what, try: try})
	}
	return rows
}

// configurable are the checks that hold a relay to limits and modes which a setting or a proxy can change.
var configurable = []results.CheckName{
	results.StrangersStayOut, results.WrongFramesRefused, results.DeadlinesAreKept, results.LimitsHold, results.RefusalKeepsOpen,
	results.RemovedStayOut, results.FilesArriveWhole,
}

func (t trace) shows(q inquiry) *finding {
	only := t.only
	if only == nil {
		only = inquiry.strained
	}
	broken := q.failed(func(c results.Check) bool {
		refused := c.Name == t.breaks && q.refusals(t.code) > 0
		return !refused && !check.LoadSensitive(c.Name, q.Clues.Scenario) && !slices.Contains(configurable, c.Name)
	})
	if broken != nil || (q.stopped() != nil && !q.Summary.NotMade) || !only(q) {
		return nil
	}
	seen, found := t.find(q)
	if !found {
		return nil
	}
	d := finding{Evidence: seen.Detail, Try: strings.ReplaceAll(t.try, "SUBJECT", cmp.Or(seen.Subject, "NAME"))}
	if t.value != nil {
		t.setting, t.to = t.value(q)
	}
	if t.setting != "" {
		d = q.set(t.setting, t.to, d)
	}
	if t.rivals != nil {
		d.Candidates = t.rivals(q)
	}
	return &d
}

func (t trace) find(q inquiry) (seen results.Sighting, found bool) {
	all := slices.Sorted(maps.Keys(q.Signs))
	for _, pattern := range t.signs {
		if i := slices.IndexFunc(all, func(sign results.Sign) bool { is, _ := path.Match(string(pattern), string(sign)); return is }); i >= 0 {
			sign := all[i]
			if seen = q.Signs[sign]; len(seen.Times) > 0 {
				seen.Detail = fmt.Sprintf("%s connections were ended after about %s", words.Count(seen.Count), words.Duration(q.steady(sign)))
			}
			return seen, true
		}
	}
	if t.given != "" && strings.EqualFold(q.Summary.Setup[t.setting], t.given) {
		return results.Sighting{Detail: "it was started with " + t.setting + "=" + t.given}, true
	}
	if n := q.refusals(t.code); n > 0 {
		return results.Sighting{Detail: fmt.Sprintf("the relay refused %s requests with %s", words.Count(n), t.code)}, true
	}
	if phrase := cmp.Or(t.phrase, t.code); phrase != "" {
		_, seen.Detail = q.logged(phrase)
	}
	return seen, seen.Detail != "" || (t.attempt != nil && q.met(t.attempt))
}

func (q inquiry) saw(sign results.Sign) bool { return q.Signs[sign].Count > 0 }

func (q inquiry) met(c *cause.Cause) bool {
	return q.counters[c.Counter] > 0 || errors.Is(q.Failure, c)
}

// refusals counts the unexpected ones with that class and code.
func (q inquiry) refusals(code string) (sum int64) {
	for r, n := range q.Measurements.Refusals {
		if r.Class+"/"+r.Code == code {
			sum += n
		}
	}
	return sum
}

// steady is the time that most sightings of a sign share, as those of a timeout do, or 0 if they share none.
func (q inquiry) steady(sign results.Sign) time.Duration {
	times := q.Signs[sign].Times
	if low, high := times.Percentile(30), times.Percentile(70); times.Count() >= 3 && low >= shortestTimeout && high-low <= max(high/10, timerSlack) {
		return high
	}
	return 0
}
