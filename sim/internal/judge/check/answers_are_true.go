package check

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

const seenReconciled = "reconciled"

var answersAreTrue = rule{
	name:     results.AnswersAreTrue,
	says:     "Each answer is true and whole by itself: a handshake, a backfill, a replay, a round of reconciliation, a resend, and who is sent a frame.",
	required: func(p *plan.Plan) bool { return p.Has(scenarios.ProbeAnswers) },
	watch:    watchAnswers,
	weigh: func(e results.Evidence, _ results.Measurements) (results.Verdict, string) {
		figures := words.Count(e.Seen[seenReconciled]) + " backfills and reconciliations left out nothing"
		if n := e.Seen[seenProbes]; n > 0 {
			figures += fmt.Sprintf(", and %s answers to a probe were exact", words.Count(n))
		}
		return exercised(e.Seen[seenReconciled], figures, "no device caught up")
	},
}

// answers is the check's state. Only a probe's answers need any.
type answers struct {
	*evidence
	challenges map[string]bool
	// times holds the ts with which each envelope first came.
	times map[wire.ID]uint64
	// The relay's clock stood at lastClock in the newest handshake, which was dialled at lastDial and over by lastGreeted.
	lastClock             uint64
	lastDial, lastGreeted time.Duration
	// earliest is the least that the relay's clock can have shown when each envelope was first sent.
	earliest map[wire.ID]uint64
}

func watchAnswers(e *evidence) {
	reconciled := e.counter(seenReconciled)
	observe.On(e.Stream, func(observe.Reconciled) { *reconciled++ })
	observe.On(e.Stream, func(o observe.Untrue) {
		e.violated(o.Device, 0, "the relay "+o.What, e.now(o.Device, "is in its handshake"))
	})
	observe.On(e.Stream, func(o envelopes.PassedOver) {
		e.violated(o.Reader, o.Group, fmt.Sprintf("a backfill passed over the envelope with seq %d, and brought %s", o.Missing, o.Envelope), o.Story()...)
	})
	observe.On(e.Stream, func(o envelopes.FalselySettled) {
		e.violated(o.Reader, o.Group, fmt.Sprintf("a reconciliation settled, although the reader had not been sent the envelope with seq %d", o.Missing))
	})
	if e.Layout.Probe == nil {
		return
	}
	c := &answers{evidence: e, challenges: map[string]bool{}, times: map[wire.ID]uint64{}, earliest: map[wire.ID]uint64{}}
	observe.On(e.Stream, func(o probe.Greeted) { c.judge(o.Exchange, c.greeting(o)) })
	observe.On(e.Stream, func(o probe.Numbered) {
		if _, again := c.earliest[o.Answer.Hash]; !again {
			c.earliest[o.Answer.Hash] = c.lastClock + uint64((o.SentAt - c.lastGreeted).Milliseconds())
		}
		c.judge(o.Exchange, numbering(o))
	})
	observe.On(e.Stream, func(o probe.Backfill) { c.judge(o.Exchange, c.backfill(o)) })
	observe.On(e.Stream, func(o probe.Round) { c.judge(o.Exchange, c.round(o)) })
	observe.On(e.Stream, c.copies)
	observe.On(e.Stream, c.parted)
	observe.On(e.Stream, c.halted)
	observe.On(e.Stream, func(o probe.Uncrossed) { e.note("not tried: " + o.What) })
}

// judge records what is wrong with an answer, if anything, in words that follow "the answer to it". Nothing excuses that.
func (c *answers) judge(x probe.Exchange, wrong string) {
	if wrong == "" {
		c.seen(seenProbes, 1)
		return
	}
	c.violatedIn(slug(x.Request)+"/wrong", x.Device, x.Group, "the answer to "+x.Request+" "+wrong)
}

// lacks records that something did not come, which a fault of the relay or the generator's delay may explain.
func (c *answers) lacks(x probe.Exchange, what string) {
	if !c.excused(&probe.Episode{Began: x.Since, RelayFault: c.Excuses.RelayBroken(plan.Subject, x.Since, c.Now()) != excuse.None}) {
		c.violatedIn(slug(x.Request)+"/lacking", x.Device, x.Group, what)
	}
}

func (c *answers) halted(o probe.Halted) {
	switch {
	case o.Why == probe.Unreachable:
		c.unproven("a connection could not be made")
	case o.Why == probe.Silent:
		c.unproven(noAnswer)
	case o.Why == probe.HungUp:
		c.lacks(o.Exchange, "the relay hung up in place of finishing its answer to "+o.Request)
	case o.Why == probe.Ignored:
		c.lacks(o.Exchange, o.Request+" had no answer, although a later request had one")
	case o.Refusal.Class == wire.ClassQuota:
		c.unproven("the relay's limits refused " + o.Request + " with " + o.Refusal.String())
	default:
		c.lacks(o.Exchange, o.Request+" was refused with "+o.Refusal.String())
	}
}

func decoded[F wire.Frame](came []probe.Frame) (none F) {
	for _, f := range came {
		if found, ok := f.Decoded.(F); ok {
			return found
		}
	}
	return none
}

func (c *answers) greeting(o probe.Greeted) string {
	// shortestChallenge is what it takes for a challenge never to come twice by chance.
	const shortestChallenge = 16
	ack, admitted := decoded[wire.ConnectAck](o.Came), decoded[wire.AuthAck](o.Came)
	challenge := string(decoded[wire.AuthChallenge](o.Came).Challenge)
	stale := c.challenges[challenge]
	c.challenges[challenge], c.lastClock, c.lastDial, c.lastGreeted = true, ack.Clock, o.Since, c.Now()
	// A later release may speak more than any device here does, but not all that it is offered.
	later := o.Offered > wire.MaxVersion && ack.Version > wire.MaxVersion && ack.Version < o.Offered
	switch want := min(o.Offered, o.Highest); {
	case ack.Version != want && !later && o.Highest > 0:
		return fmt.Sprintf("chose version %d rather than %d", ack.Version, want)
	case stale:
		return "had a challenge that another connection had been given"
	case len(challenge) < shortestChallenge:
		return fmt.Sprintf("had a challenge of only %d bytes", len(challenge))
	case admitted.MinEnc != ack.MinEnc:
		return fmt.Sprintf("put min_enc at %d in CONNECT_ACK, and at %d in AUTH_ACK", ack.MinEnc, admitted.MinEnc)
	case admitted.WriteMode != 0:
		return "said that the relay takes no writes"
	case admitted.KeyPackages != 0:
		return fmt.Sprintf("counted %d key packages for a device that has published none", admitted.KeyPackages)
	}
	return ""
}

func (c *answers) parted(o probe.Parted) {
	switch {
	case len(probe.Only(o.Came, wire.Bye{})) == 0:
		c.lacks(o.Exchange, "a BYE was not answered with a BYE")
	case !o.Closed:
		c.lacks(o.Exchange, "the relay answered a BYE, and kept the connection open")
	case decoded[wire.Bye](o.Came).Reason != "":
		c.judge(o.Exchange, "gave a reason, which is to be empty")
	}
}

// numbering holds an ack or an echo to giving each envelope or commit one seq, and each seq to one of them.
func numbering(o probe.Numbered) string {
	seq, what := o.Answer.Number, "envelope"
	taken := seq < o.From || len(o.Items.Between(seq, seq+1)) > 0
	if o.Answer.Is(wire.Handshake{}) {
		what, taken = "commit", seq < uint64(len(o.Commits)) && o.Commits[seq] != wire.ID{}
	}
	switch had, again := o.SeqOf(o.Answer); {
	case what == "commit" && o.Answer.Group != o.ID:
		return "echoed the commit in another group"
	case again && seq != had:
		return fmt.Sprintf("gave seq %d to the %s that has seq %d, and was sent again", seq, what, had)
	case !again && taken:
		return fmt.Sprintf("gave a new %s the seq %d, which is not free", what, seq)
	}
	return ""
}

// push says what is wrong with an envelope that has been pushed, whatever was asked for.
func (c *answers) push(f probe.Frame, group wire.ID, stored wire.Items) string {
	slack := uint64(policy.ClockSlack.Milliseconds())
	earlier, seen := c.times[f.Hash]
	switch {
	case f.Group != group:
		return "an envelope of another group"
	case f.Altered:
		return fmt.Sprintf("the envelope with seq %d altered, so that it does not have its hash", f.Number)
	case !slices.Contains(stored.Between(f.Number, max(f.Number, f.Number+1)), wire.Item{Seq: f.Number, Hash: f.Hash}):
		return fmt.Sprintf("an envelope as seq %d that was not acknowledged under that seq", f.Number)
	case seen && f.TS != earlier:
		return fmt.Sprintf("the envelope with seq %d with ts %d, after it had come with %d", f.Number, f.TS, earlier)
	case f.Number <= c.Heads[c.Keys.GroupIndex(group)]: // it was stored before the run
	case f.TS+slack < c.earliest[f.Hash]:
		return fmt.Sprintf("the envelope with seq %d with ts %d, although the relay's clock had reached %d when it was sent", f.Number, f.TS, c.earliest[f.Hash])
	case f.TS > c.lastClock+uint64((c.Now()-c.lastDial).Milliseconds())+slack:
		return fmt.Sprintf("the envelope with seq %d with ts %d, although the relay's clock in CONNECT_ACK stood at %d", f.Number, f.TS, c.lastClock)
	}
	c.times[f.Hash] = f.TS
	return ""
}

// backfill holds the answer to a SUB to this order: the head, every commit, and then envelopes from the seq that was asked for, with no hole.
func (c *answers) backfill(o probe.Backfill) string {
	if len(o.Came) == 0 || !o.Came[0].Is(wire.SubAck{}) || o.Came[0].Group != o.ID {
		return "did not begin with a SUB_ACK for its group"
	}
	if head, want := o.Came[0].Number, max(o.End()-1, o.Asked); head != want {
		return fmt.Sprintf("put the head at %d rather than %d", head, want)
	}
	owed, commits, pushes, places := o.Items[o.Items.Index(o.Asked):], 0, 0, 0
	for _, f := range o.Came[1:] {
		places += 1 + f.Size/wire.LargeFrame
		switch {
		case f.Is(wire.Handshake{}) && (f.Number != uint64(commits) || commits == len(o.Commits)):
			return fmt.Sprintf("replayed commit %d after %d of the group's %d", f.Number, commits, len(o.Commits))
		case f.Is(wire.Handshake{}) && (f.Hash != o.Commits[commits] || f.Group != o.ID):
			return fmt.Sprintf("replayed as commit %d one that was not echoed under that seq", f.Number)
		case f.Is(wire.Handshake{}):
			commits++
		case !f.Is(wire.Push{}):
			return "held a " + wire.TagName(f.Tag) + " that nothing called for"
		case commits < len(o.Commits):
			return fmt.Sprintf("brought an envelope after only %d of the group's %d commits", commits, len(o.Commits))
		case f.Group == o.ID && f.Number < o.Asked:
			return fmt.Sprintf("brought the envelope with seq %d", f.Number)
		default:
			if wrong := c.push(f, o.ID, o.Items); wrong != "" {
				return "brought " + wrong
			}
			if pushes == len(owed) || f.Number < owed[pushes].Seq {
				return fmt.Sprintf("brought the envelope with seq %d twice", f.Number)
			}
			if f.Number > owed[pushes].Seq {
				return fmt.Sprintf("passed over the envelope with seq %d, and brought seq %d", owed[pushes].Seq, f.Number)
			}
			pushes++
		}
	}
	switch {
	case commits < len(o.Commits):
		return fmt.Sprintf("replayed %d of the group's %d commits", commits, len(o.Commits))
	case pushes < len(owed) && places < policy.LeastBatch:
		return fmt.Sprintf("stopped after %d of %d envelopes, although the queue was empty", pushes, len(owed))
	}
	return ""
}

// round holds the answer to a RECON to pushing only what was asked for, to describing truly, and to skipping only what both sides now hold.
func (c *answers) round(o probe.Round) string {
	last := len(o.Came) - 1
	answer, ok := o.Came[last].Decoded.(wire.Recon)
	if !ok || answer.Group != o.ID {
		return "did not end with a RECON for its group, although all that is pushed must come before that"
	}
	ranges, err := wire.DecodeRanges(answer.Payload)
	if err != nil {
		return fmt.Sprintf("is no message that a client may accept: it has %d open ranges in %s", o.Came[last].Number, words.Bytes(int64(len(answer.Payload))))
	}
	pushed := map[uint64]bool{}
	for _, f := range o.Came[:last] {
		if !f.Is(wire.Push{}) {
			return "held a " + wire.TagName(f.Tag) + " that nothing called for"
		}
		if wrong := c.push(f, o.ID, o.Items); wrong != "" {
			return "pushed " + wrong
		}
		pushed[f.Number] = true
	}
	var lower uint64
	for _, asked := range o.Question {
		if wrong := (span{o.Items, asked, lower, pushed, o.Crowded}).answeredBy(ranges); wrong != "" {
			return wrong
		}
		lower = asked.Upper
	}
	return ""
}

// span is one range of a question, with the log and the seqs that the whole round pushed.
type span struct {
	log     wire.Items
	asked   wire.Range
	lower   uint64
	pushed  map[uint64]bool
	crowded bool // as in probe.Round
}

func (s span) answeredBy(answer []wire.Range) string {
	stored := s.log.Between(s.lower, s.asked.Upper)
	agreed := s.asked.Mode == wire.Skip || (s.asked.Mode == wire.Fingerprinted && s.asked.Fingerprint == stored.Fingerprint())
	listed := make(map[wire.ID]bool, len(s.asked.Hashes))
	for _, hash := range s.asked.Hashes {
		listed[hash] = true
	}
	var unsent wire.Items
	extras := len(listed)
	for _, item := range stored {
		switch has := agreed || listed[item.Hash]; {
		case has && s.pushed[item.Seq]:
			return fmt.Sprintf("pushed the envelope with seq %d, which the reader had not asked for", item.Seq)
		case has:
			extras--
		case s.asked.Mode == wire.Listed && !s.pushed[item.Seq]:
			unsent = append(unsent, item)
		}
	}
	if len(unsent) > 0 && len(s.pushed) == 0 && !s.crowded {
		return fmt.Sprintf("pushed nothing, although the queue was empty and the reader lacked the envelope with seq %d", unsent[0].Seq)
	}
	var next uint64
	for _, r := range answer {
		lower := next
		if next = r.Upper; r.Upper <= s.lower || lower >= s.asked.Upper {
			continue
		}
		where := fmt.Sprintf("the range from seq %d to %d", max(lower, s.lower), min(r.Upper, s.asked.Upper)-1)
		switch lacked := unsent.Between(lower, r.Upper); {
		case r.Mode != wire.Skip && agreed:
			return "disputed " + where + ", which the reader had skipped or described rightly"
		case r.Mode != wire.Skip:
			// If a list both lacks more than a round can push and holds what the relay lacks, release 0.1.27 gives the
			// last part of its range the fingerprint of the whole. That keeps the part open, and so does no harm.
			reopened := len(unsent) > 0 && r.Upper == s.asked.Upper && r.Fingerprint == stored.Fingerprint()
			if !reopened && !describes(r, s.log.Between(lower, r.Upper)) {
				return "described " + where + " as other than it is stored"
			}
		case agreed:
		case s.asked.Mode == wire.Fingerprinted:
			return "agreed to a wrong fingerprint of " + where
		case len(lacked) > 0:
			return fmt.Sprintf("pushed %d envelopes, and settled %s, of which the reader still lacks %d", len(s.pushed), where, len(lacked))
		case extras > 0:
			return "settled " + where + ", although the reader had listed envelopes that the relay lacks"
		}
	}
	return ""
}

func describes(r wire.Range, stored wire.Items) bool {
	if r.Mode == wire.Fingerprinted {
		return r.Fingerprint == stored.Fingerprint()
	}
	return slices.Equal(r.Hashes, wire.Requesting(0, wire.EndOfLog, stored)[0].Hashes)
}

// copies holds fan-out to reaching exactly the other subscribers whose version has such a frame, with the frame as it was sent.
func (c *answers) copies(o probe.Copies) {
	came, frame, commit := o.Matching(), "a "+wire.TagName(o.Sent.Tag), o.Sent.Is(wire.Handshake{})
	reader := fmt.Sprintf("a subscriber of version %d", o.Version)
	if o.Twin {
		reader = "another connection of its sender"
	}
	var wrong string
	switch {
	case len(came) == 0 && o.Owed():
		c.lacks(o.Exchange, frame+" did not reach "+reader+" as it was sent")
		return
	case len(came) == 0:
	case o.Own && (!commit || len(came) > 1): // a commit's echo is its answer
		wrong = "was fanned out to the connection that had sent it"
	case !o.Subscribed && !o.Own:
		wrong = "reached a connection that subscribes only to another group"
	case !o.Speaks():
		wrong = "reached " + reader + ", which has no such frame"
	case o.Again && !commit:
		wrong = "was fanned out again when its envelope was resent"
	case commit && (came[0].Number != o.Sent.Number || came[0].Group != o.Sent.Group):
		wrong = fmt.Sprintf("reached %s as commit %d, and was echoed as commit %d", reader, came[0].Number, o.Sent.Number)
	case o.Sent.Is(wire.Push{}):
		if wrong = c.push(came[0], o.Sent.Group, wire.Items{{Seq: o.Sent.Number, Hash: o.Sent.Hash}}); wrong != "" {
			wrong = "brought " + wrong
		}
	case !commit && len(came) > 1:
		wrong = "reached " + reader + " twice"
	}
	if wrong == "" {
		c.seen(seenProbes, 1)
	} else {
		c.violated(o.Device, o.Group, frame+" "+wrong)
	}
}
