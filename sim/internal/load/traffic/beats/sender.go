package beats

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// sender is what is known of one device's own beats.
//
// A refusal names no beat, and an accepted beat has no answer. So refusals wait beside the beats
// that nobody has had, and are paired off with them once there are as many of the one as of the other.
type sender struct {
	// newest is the number of its newest beat, and beforeConnection that of the last one before its present connection.
	newest, beforeConnection uint64
	connection
}

// connection is the part of a sender that starts afresh when it reconnects.
type connection struct {
	unanswered []*Beat // beats that no reader has had, and that have no refusal
	refusals   []refusal
	// rationed is the newest refusal for budget.
	rationed *refusal
	// muddled says that the wait for some beat was given up, so that a later refusal may be for a beat that is no longer listed.
	muddled bool
	// blockedSince is when the first beat was sent after the last one that got through, or 0 if there has been none.
	blockedSince time.Duration
	pace         pace
	hurries      bool // it has sent a cursor, or has set out to pass its budget
}

type refusal struct {
	*Refused
	at time.Duration
}

// pace counts the beats of the last policy.BudgetSpan, in steps of five seconds.
type pace struct {
	step   int32
	counts [paceSteps + 1]uint8
}

const paceSteps = 13

var paceStep = policy.BudgetSpan / paceSteps

// add counts a beat, and returns how many there have been.
func (p *pace) add(at time.Duration) (total int) {
	step, steps := int32(at/paceStep), int32(len(p.counts))
	for s := max(p.step+1, step-steps+1); s <= step; s++ {
		p.counts[s%steps] = 0
	}
	p.step = step
	p.counts[step%steps] = min(p.counts[step%steps], 254) + 1
	for _, n := range p.counts {
		total += int(n)
	}
	return total
}

// lately is how many there have been in the last two steps.
func (p *pace) lately() int {
	steps := int32(len(p.counts))
	return int(p.counts[p.step%steps]) + int(p.counts[(p.step+steps-1)%steps])
}

func (s *sender) add(b *Beat) {
	s.unanswered, s.newest = append(s.unanswered, b), b.Number
	recent := s.pace.add(b.SentAt)
	if s.blockedSince == 0 || recent == 1 {
		s.blockedSince = b.SentAt
	}
	// A budget returns each minute, so going over it does not account for a longer silence.
	returned := b.SentAt-s.blockedSince > policy.BudgetSpan+paceStep
	// Such a device spends a minute's budget in seconds, and a relay need not allow all of that at once.
	s.hurries = s.hurries || b.Cursor || b.Reckless
	hasty := s.hurries && s.pace.lately() > wire.PublishedBeatBudget/2
	b.overBudget = b.Reckless || ((recent > wire.PublishedBeatBudget || hasty) && !returned)
	b.many = b.Number-s.beforeConnection > wire.PublishedBeatBudget && !returned
}

func (d *debts) refused(o Refused) {
	*d.of(d.senders[o.Sender].likeliest()).refused++
	d.takeRefusal(o, d.Now())
}

func (d *debts) takeRefusal(o Refused, at time.Duration) {
	s, e := &d.senders[o.Sender], refusal{&o, at}
	s.refusals = append(s.refusals, e)
	if o.Error.Class == wire.ClassQuota {
		s.rationed = &e
	}
	d.pairOff(s)
}

// likeliest is the beat that one more refusal is most likely for, or nil.
func (s *sender) likeliest() *Beat {
	if len(s.unanswered) == 0 {
		return nil
	}
	return s.unanswered[min(len(s.refusals), len(s.unanswered)-1)]
}

// passed notes that a beat has reached its first reader.
func (d *debts) passed(e *ledger.Entry) {
	b, s := e.Frame.(*Beat), &d.senders[e.Sender]
	observe.Emit(d.Stream, Passed{b})
	s.blockedSince = 0
	if b.refusal != nil && b.refusal.Sure {
		d.contradict(b.refusal.Refused)
	}
	b.refusal, b.Refusal = nil, wire.Error{}
	if i := slices.Index(s.unanswered, b); i >= 0 {
		s.unanswered = slices.Delete(s.unanswered, i, i+1)
		d.pairOff(s)
	}
}

// contradict reports a beat that was both refused and forwarded. Every shard works that out, so only the sender's shard emits it.
func (d *debts) contradict(r *Refused) {
	if d.Layout.Holds(r.Sender) {
		observe.Emit(d.Stream, Contradicted(*r))
	}
}

func (d *debts) pairOff(s *sender) {
	for len(s.refusals) > 0 {
		switch first := s.refusals[0]; {
		case len(s.unanswered) == 0 || s.unanswered[0].SentAt > first.at:
			// Every beat that it could be for has been delivered.
			s.refusals = s.refusals[1:]
			if first.Sure && !s.muddled {
				d.contradict(first.Refused)
			}
		case len(s.refusals) < len(s.unanswered):
			return
		case s.muddled && s.likeliestFor(s.unanswered[0]) < 0:
			s.refusals = s.refusals[1:] // it was for a beat that has been given up
		default:
			d.pair(s, 0, max(s.likeliestFor(s.unanswered[0]), 0), !s.muddled)
		}
	}
}

// likeliestFor finds the oldest of the waiting refusals that could well be for a beat, or returns -1.
func (s *sender) likeliestFor(b *Beat) int {
	return slices.IndexFunc(s.refusals, func(r refusal) bool {
		switch e := r.Error; {
		case r.at < b.SentAt:
			return false
		case e.Class == wire.ClassQuota:
			return b.overBudget || b.many
		case e.Is(wire.TooLarge):
			return b.Size > wire.MaxBeat
		case e.Class == wire.ClassDenied:
			return b.Stray
		}
		return true
	})
}

// pair gives one of the waiting refusals to one of the beats that have no answer.
func (d *debts) pair(s *sender, beat, refusal int, sure bool) {
	b, r := s.unanswered[beat], s.refusals[refusal]
	s.unanswered, s.refusals = without(s.unanswered, beat), without(s.refusals, refusal)
	r.Sure = r.Sure && sure
	d.refuse(b, &r)
}

// without is slices.Delete, and takes no time for the first of a long list.
func without[T *Beat | refusal](list []T, i int) []T {
	if i == 0 {
		return list[1:]
	}
	return slices.Delete(list, i, i+1)
}

// refuse gives a beat its refusal. That excuses nothing, unless it is for a budget that the sender had spent by its own count.
func (d *debts) refuse(b *Beat, r *refusal) {
	b.refusal, b.Refusal = r, r.Error
	switch {
	case r.Error.Class != wire.ClassQuota || b.Excuse != excuse.None:
	case b.overBudget:
		b.Excuse = results.OverBudget
	case b.many:
		b.Excuse = d.Excuses.Hindered(b.Sender, b.SentAt-policy.BudgetSpan, r.at)
	}
}

// unheard is called when the ledger gives up on a beat that reached nobody.
func (d *debts) unheard(e *ledger.Entry) { d.giveUp(e.Frame.(*Beat)) }

// giveUp stops waiting to learn what became of a beat. If a refusal could well be for that beat, it pairs the two.
func (d *debts) giveUp(b *Beat) {
	s := &d.senders[b.Sender]
	i := slices.Index(s.unanswered, b)
	if i < 0 {
		return
	}
	if likeliest := s.likeliestFor(b); likeliest >= 0 {
		d.pair(s, i, likeliest, false)
	} else if s.unanswered = without(s.unanswered, i); (b.overBudget || b.many) && s.rationed != nil && s.rationed.at >= b.SentAt {
		d.refuse(b, &refusal{&Refused{Error: s.rationed.Error}, s.rationed.at})
	}
	s.muddled = true
	d.pairOff(s)
}

// disconnect ends the wait for answers that the lost connection would have brought.
func (d *debts) disconnect(s *sender) {
	for len(s.unanswered) > 0 {
		b := s.unanswered[0]
		if d.giveUp(b); b.overBudget && b.Excuse == excuse.None && !b.Refused() {
			b.Excuse = d.Excuses.Hindered(b.Sender, b.SentAt, b.SentAt) // the fault may have kept its refusal from it
		}
	}
	s.beforeConnection, s.connection = s.newest, connection{}
}
