package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/protocol/wire"
)

// This file judges the cells of the table of refusals. Each counts for one check.

const (
	seenCells   = "cells"
	seenSkipped = "skipped"
)

func needsRefusals(p *plan.Plan) string {
	return unless(p.Has(scenarios.ProbeRefusals), "a probe-refusals event")
}

// cellsHeld passes a check of which some cell was tried. held says what they showed.
func cellsHeld(e results.Evidence, held string) (results.Verdict, string) {
	held += fmt.Sprintf(" (cells tried: %d of %d)", e.Seen[seenCells], e.Seen[seenCells]+e.Seen[seenSkipped])
	return exercised(e.Seen[seenCells], held, "none of its cells could be tried")
}

// judgeRefusals has a check judge the cells that count for it, and keeps the outcome of each for the report's grid.
func (e *evidence) judgeRefusals() {
	if e.Layout.Probe == nil {
		return
	}
	observe.On(e.Stream, func(o refusal.Outcome) {
		if o.Cell.Check != e.check {
			return
		}
		cell := o.Cell
		cell.Verdict, cell.Wants = results.NotExercised, wants(o)
		switch f, figure := e.refusalFinding(o); {
		case f.broken != "":
			// The story is that of the cell's own connections, so no standing device's transcript belongs in it.
			w := results.Witness{What: f.broken, Cell: cell.Name, Device: e.Name(plan.Subject), Group: o.Group.Short(), At: e.Tally.Seconds(e.Now())}
			for _, s := range o.Story {
				w.Frames = append(w.Frames, results.Step{At: e.Tally.Seconds(s.At), Device: e.Name(s.Device), What: s.What})
			}
			cell.Verdict, cell.Detail, cell.Witness = results.Fail, f.broken, &w
			e.add(w)
		case cell.Skipped || f.skipped != "":
			cell.Skipped, cell.Detail = true, cmp.Or(cell.Detail, f.skipped)
			e.seen(seenSkipped, 1)
		case f.unproven != "":
			cell.Detail = f.unproven
			e.unproven(f.unproven)
		default:
			cell.Verdict, cell.Detail = results.Pass, figure
			e.seen(seenCells, 1)
		}
		e.Tally.RefusalCell(cell)
	})
}

// cellFinding is a finding in the table of refusals.
type cellFinding struct {
	finding
	// skipped says why the run's settings leave the cell undecided. certain says that no delay of the generator's could explain what is broken.
	skipped string
	certain bool
}

func surely(format string, a ...any) cellFinding {
	return cellFinding{finding: broken(fmt.Sprintf(format, a...)), certain: true}
}

func unlessDelayed(format string, a ...any) cellFinding {
	return cellFinding{finding: broken(fmt.Sprintf(format, a...))}
}

func notShown(why string) cellFinding { return cellFinding{finding: unproven(why)} }

func (f cellFinding) held() bool { return f.finding.held() && f.skipped == "" }

// refusalFinding is the first thing that went wrong in a cell. If nothing did, figure may say what it measured.
func (e *evidence) refusalFinding(o refusal.Outcome) (f cellFinding, figure string) {
	episode := &probe.Episode{Began: o.Began, RelayFault: o.RelayFault}
	if o.RelayFault && !o.Cell.Skipped {
		return notShown(e.excuseFor(episode)), ""
	}
	for i := 0; i < len(o.Exchanges) && f.held(); i++ {
		f = exchanged(o.Exchanges[i])
	}
	switch {
	case !f.held():
	case o.Spoiled != "":
		f = notShown(o.Spoiled)
	case o.Budget != nil:
		f, figure = spent(o.Budget)
	case o.Deadline != nil:
		f, figure = expired(o.Deadline)
	}
	if f.broken != "" && !f.certain {
		if why := e.excuseFor(episode); why != "" {
			f = notShown(why)
		}
	}
	return f, figure
}

// exchanged judges some frames that the relay had to refuse, or had to take.
func exchanged(x *refusal.Exchange) cellFinding {
	f := taken(x)
	if len(x.Refusals) > 0 {
		f = turnedDown(x)
	}
	switch {
	case !f.held():
		return f
	case x.Closed && x.Then == refusal.Stays:
		return unlessDelayed("the relay closed the connection over %s", x.What)
	case !x.Closed && x.Then == refusal.Ends:
		return unlessDelayed("the relay left the connection open after %s", x.What)
	case x.Unanswered:
		return notShown(noAnswer)
	}
	return f
}

func taken(x *refusal.Exchange) cellFinding {
	switch {
	case len(x.Errors) > 0:
		f := unlessDelayed("%s was answered with %s", x.What, x.Errors[0])
		f.certain = x.Errors[0].Class != wire.ClassQuota // which a deadline draws too
		return f
	case x.Unanswered || (x.Closed && x.Then == refusal.Stays):
	case x.Reply != 0 && x.Replies < x.Sent:
		return unlessDelayed("%s had no answer", x.What)
	case x.Forwarded && x.PassedOn+x.Stored < x.Sent:
		return unlessDelayed("%s was not refused, and never delivered", x.What)
	}
	return cellFinding{}
}

func turnedDown(x *refusal.Exchange) cellFinding {
	how := "was refused, and yet"
	if len(x.Errors) == 0 {
		how = "was not refused:"
	}
	switch {
	case x.PassedOn > 0:
		return surely("%s %s it was passed on", x.What, how)
	case x.Stored > 0:
		return surely("%s %s it was stored", x.What, how)
	case x.Served != "":
		return surely("%s %s the sender was served %s", x.What, how, x.Served)
	case len(x.Errors) > 0 && x.Then == refusal.Ends && x.Errors[len(x.Errors)-1].Is(wire.RateLimited) && !slices.ContainsFunc(x.Refusals, wire.RateLimited.Is):
		return unlessDelayed("the relay left the connection open after %s, until its deadline", x.What)
	}
	if f := misanswered(x.What, x.Errors, x.Refusals); !f.held() {
		return f
	}
	switch {
	case len(x.Errors) > x.Sent:
		return surely("%s drew %d errors", x.What, len(x.Errors))
	case x.Unanswered || len(x.Errors) == x.Sent || (x.Closed && x.Tacit):
	case x.Closed:
		return unlessDelayed("the relay closed the connection over %s, and did not say why", x.What)
	default:
		return unlessDelayed("%s was not refused", x.What)
	}
	return cellFinding{}
}

// misanswered finds an error that is none of the wanted ones, or that lacks the limit or the retry time which it must carry.
func misanswered(what string, got, wanted []wire.Error) cellFinding {
	for _, e := range got {
		i := slices.IndexFunc(wanted, e.Is)
		switch {
		case i < 0:
			f := unlessDelayed("%s was refused with %s, and not with %s", what, e, anyOf(wanted))
			f.certain = e.Class != wire.ClassQuota
			return f
		case wanted[i].Limit() > 0 && e.Limit() != wanted[i].Limit():
			return surely("%s was refused with %s, which must state the limit of %s", what, e, words.Count(wanted[i].Limit()))
		case wanted[i].RetryAfter > 0 && e.RetryAfter == 0:
			return surely("%s was refused with %s, which must say when to try again", what, e)
		}
	}
	return cellFinding{}
}

func anyOf(errs []wire.Error) string {
	var names []string
	for _, e := range errs {
		names = append(names, e.Class+"/"+e.Code)
	}
	return strings.Join(names, " or ")
}

// wants puts into words what a cell wanted of the relay.
func wants(o refusal.Outcome) string {
	exchanges := slices.Clip(o.Exchanges)
	if o.Budget != nil {
		exchanges = []*refusal.Exchange{o.Budget.Burst}
	} else if o.Deadline != nil {
		exchanges = []*refusal.Exchange{o.Deadline.Exchange}
	}
	var all []string
	for _, x := range exchanges {
		want := cmp.Or(anyOf(x.Refusals), "no error") + [...]string{refusal.Stays: ", stays", refusal.Ends: ", ends", refusal.StaysOrEnds: ""}[x.Then]
		if !slices.Contains(all, want) {
			all = append(all, want)
		}
	}
	return strings.Join(all, "; ")
}

func tenths(d time.Duration) time.Duration { return d.Round(100 * time.Millisecond) }
