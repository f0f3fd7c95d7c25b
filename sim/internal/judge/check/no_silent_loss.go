package check

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

const (
	seenAudited = "audited"
	seenFetched = "fetched"
)

var noSilentLoss = rule{
	name: results.NoSilentLoss,
	says: "No valid envelope is rejected. Every acknowledged one reaches every subscriber, intact and under one seq, and is still stored at the end.",
	needs: func(p *plan.Plan) string {
		s := p.Scenario
		return unless(s.Writes() || len(s.Events) > 0, "writers")
	},
	required: func(p *plan.Plan) bool { return p.Scenario.Writes() },
	watch: func(e *evidence) {
		c := silentLoss{e}
		deliveries := e.counter(seenDeliveries)
		observe.On(e.Stream, func(envelopes.Arrived) { *deliveries++ })
		e.answersFor(c.undelivered, results.OwedEnvelopes)
		e.onMissed(c.unacknowledged, results.OwedAcks)
		observe.On(e.Stream, c.misnumbered)
		observe.On(e.Stream, c.strange)
		observe.On(e.Stream, c.audited)
		c.followHeads()
	},
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		figures := fmt.Sprintf("%s deliveries, and %s envelopes found stored", words.Count(e.Seen[seenDeliveries]), words.Count(e.Seen[seenAudited]))
		if fetched := e.Seen[seenFetched]; fetched < e.Seen[seenAudited] {
			figures += fmt.Sprintf(", of which %s were fetched again", words.Count(fetched))
		}
		return exercised(min(e.Seen[seenDeliveries], e.Seen[seenAudited]), figures, "no envelope was acknowledged, delivered and audited")
	},
}

type silentLoss struct{ *evidence }

// undelivered fails an envelope that a reader never got. It ignores those for which a notice came, even a wrong one, since their loss was not silent.
func (c silentLoss) undelivered(o ledger.Missed) {
	switch o.Cause {
	case ledger.Lost:
		c.broke(o, "was taken by the relay and never reached this reader")
	case ledger.Overtaken:
		c.broke(o, "was passed over, and no notice ever came")
	}
}

func (c silentLoss) unacknowledged(o ledger.Missed) {
	if final(o.Refusal) {
		c.broke(o, "never came: the envelope was valid, and was refused for good with "+o.Refusal.String())
	}
}

func (c silentLoss) misnumbered(o envelopes.Misnumbered) {
	story := []step{c.now(o.Device, fmt.Sprintf("sees it as seq %d", o.Item.Seq))}
	what := fmt.Sprintf("envelope %s came again under another seq, %d", o.Item.Hash.Short(), o.Item.Seq)
	if o.Known != nil {
		story, what = append(story, o.Known.Story()...), fmt.Sprintf("%s came again as seq %d", o.Known, o.Item.Seq)
	}
	if o.Taken {
		what = fmt.Sprintf("%s was given seq %d, which is not free", o.Known, o.Item.Seq)
	}
	c.violated(o.Device, o.Group, what, story...)
}

func (c silentLoss) strange(o envelopes.Strange) {
	if !o.Beat {
		c.violated(o.Reader, o.Group, "an envelope arrived altered, or at a device that is not subscribed to its group", c.pushed(o))
	}
}

func (e *evidence) pushed(o envelopes.Strange) step {
	return e.now(o.Reader, fmt.Sprintf("PUSH of %s as seq %d in group %s", o.Frame.Hash.Short(), o.Frame.Seq, o.Frame.Group.Short()))
}

// followHeads holds the head in each SUB_ACK against what had been acknowledged before that SUB was sent.
// A head that is too low tells a reader that it is up to date when it is not.
func (c silentLoss) followHeads() {
	highest := make([]*envelopes.Envelope, c.Groups.Len())
	asked := map[observe.Subscribing]*envelopes.Envelope{}
	observe.On(c.Stream, func(o envelopes.Accepted) {
		if e := highest[o.Group]; e == nil || o.Seq > e.Seq {
			highest[o.Group] = o.Envelope
		}
	})
	observe.On(c.Stream, func(observe.Restored) { clear(highest) })
	observe.On(c.Stream, func(o observe.Subscribing) {
		delete(asked, o)
		if e := highest[o.Group]; e != nil {
			asked[o] = e
		}
	})
	observe.On(c.Stream, func(o observe.Subscribed) {
		sub := observe.Subscribing{Device: o.Device, Group: o.Group}
		if e := asked[sub]; e != nil && o.Head < e.Seq {
			what := fmt.Sprintf("a SUB_ACK put the group's head at %d, after %s had been acknowledged", o.Head, e)
			c.violated(o.Device, o.Group, what, append(e.Story(), c.now(o.Device, fmt.Sprintf("SUB_ACK with head %d", o.Head)))...)
		}
		delete(asked, sub)
	})
}

func (c silentLoss) audited(o envelopes.Audited) {
	subject := fmt.Sprintf("part of what was acknowledged from seq %d on", o.From)
	if o.Hash != nil {
		subject = "envelope " + o.Hash.Short()
	}
	var what string
	switch o.Finding {
	case envelopes.Whole:
		c.seen(seenAudited, o.Compared)
		c.seen(seenFetched, o.Fetched)
		return
	case envelopes.Unanswered:
		c.doubt("the relay did not answer the final audit in time")
		return
	case envelopes.Agreeable:
		what = "reconciliation agreed to a wrong fingerprint, so catching up cannot be trusted"
	case envelopes.Gone:
		what = subject + " is not stored, although the relay had acknowledged it"
	case envelopes.Unserved:
		what = subject + " cannot be fetched, although the relay says that it is stored"
	case envelopes.Denied:
		what = fmt.Sprintf("reconciliation denied holding the envelopes from seq %d on, and then served them", o.From)
	}
	c.violated(o.Auditor, o.Group, what, c.now(o.Auditor, "RECON answer to the final audit"))
}
