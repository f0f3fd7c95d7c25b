package beats

import (
	"slices"
	"time"

	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/wire"
)

// sender is what the record knows of one device's own beats.
//
// A refusal names no beat, and an accepted beat has no answer. So refusals wait beside the beats
// that nobody has had, and are paired off with them once there are as many of the one as of the other.
type sender struct {
	unsettled []*Beat // ascending by number
	// newest is the number of its newest beat, and beforeConnection that of the last one before its present connection.
	newest, beforeConnection uint64
	// newestPassed is when the newest beat that anyone has had was sent.
	newestPassed time.Duration
	// lacking holds the numbers of the beats that were settled before every member had had them.
	lacking members.Set
	connection
}

// connection is the part of a sender that starts afresh when it reconnects.
type connection struct {
	unanswered []*Beat // that nobody has had, and that have no refusal
	refusals   []refusal
	// rationed is the newest refusal for budget.
	rationed *refusal
	// muddled says that a beat was settled with no answer, so that a refusal may be for one that is no longer known.
	muddled bool
	// blockedSince is when the oldest beat was sent since one last got through, or 0.
	blockedSince time.Duration
	pace         pace
	points       bool // it has sent a cursor
}

type refusal struct {
	*Refused
	at time.Duration
}

// pace counts the beats of the last excuse.BudgetSpan, in steps of five seconds.
type pace struct {
	step   int32
	counts [excuse.BudgetSpan/paceStep + 1]uint8
}

const paceStep = 5 * time.Second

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
	s.unsettled, s.unanswered, s.newest = append(s.unsettled, b), append(s.unanswered, b), b.Number
	recent := s.pace.add(b.SentAt)
	if s.blockedSince == 0 || recent == 1 {
		s.blockedSince = b.SentAt
	}
	// A budget returns each minute, so going over it does not account for a longer silence.
	returned := b.SentAt-s.blockedSince > excuse.BudgetSpan+paceStep
	// A quick pointer spends a minute's budget in seconds, and a relay need not allow all of that at once.
	s.points = s.points || b.Cursor
	hasty := s.points && s.pace.lately() > wire.PublishedBeatBudget/2
	b.overBudget = b.Reckless || ((recent > wire.PublishedBeatBudget || hasty) && !returned)
	b.many = b.Number-s.beforeConnection > wire.PublishedBeatBudget && !returned
}

func (r *record) refused(o Refused) {
	s, e := &r.senders[o.Sender], refusal{&o, r.Now()}
	*r.of(s.likeliest()).refused++
	s.refusals = append(s.refusals, e)
	if o.Error.Class == wire.ClassQuota {
		s.rationed = &e
	}
	r.pairOff(s)
}

// likeliest is the beat that one more refusal is most likely for, or nil.
func (s *sender) likeliest() *Beat {
	if len(s.unanswered) == 0 {
		return nil
	}
	return s.unanswered[min(len(s.refusals), len(s.unanswered)-1)]
}

// passed notes that a beat has reached its first reader.
func (r *record) passed(b *Beat) {
	s := &r.senders[b.Sender]
	s.newestPassed, s.blockedSince = max(s.newestPassed, b.SentAt), 0
	if b.refusal != nil && b.refusal.Sure {
		observe.Emit(r.Stream, Contradicted(*b.refusal.Refused))
	}
	b.refusal = nil
	if i := slices.Index(s.unanswered, b); i >= 0 {
		s.unanswered = slices.Delete(s.unanswered, i, i+1)
		r.pairOff(s)
	}
}

func (r *record) pairOff(s *sender) {
	for len(s.refusals) > 0 {
		switch first := s.refusals[0]; {
		case len(s.unanswered) == 0 || s.unanswered[0].SentAt > first.at:
			// Every beat that it could be for has been delivered.
			s.refusals = s.refusals[1:]
			if first.Sure && !s.muddled {
				observe.Emit(r.Stream, Contradicted(*first.Refused))
			}
		case len(s.refusals) >= len(s.unanswered):
			s.pairOldest(!s.muddled)
		default:
			return
		}
	}
}

// pairOldest gives the oldest refusal to the oldest beat that has no answer.
func (s *sender) pairOldest(sure bool) {
	b, e := s.unanswered[0], s.refusals[0]
	s.unanswered, s.refusals = s.unanswered[1:], s.refusals[1:]
	b.refusal, e.Sure = &e, e.Sure && sure
}

// giveUp stops waiting for the answer to a beat, if it has had none. guess lets it take a refusal that may be another's.
func (r *record) giveUp(b *Beat, guess bool) {
	s := &r.senders[b.Sender]
	i := slices.Index(s.unanswered, b)
	switch {
	case i < 0:
		return
	case i == 0 && len(s.refusals) > 0 && guess:
		s.pairOldest(false)
	case b.overBudget && s.rationed != nil && s.rationed.at >= b.SentAt:
		s.unanswered, b.refusal = slices.Delete(s.unanswered, i, i+1), &refusal{&Refused{Error: s.rationed.Error}, s.rationed.at}
	default:
		s.unanswered = slices.Delete(s.unanswered, i, i+1)
	}
	s.muddled = true
	r.pairOff(s)
}

// disconnect ends the wait for answers that the lost connection would have brought.
func (r *record) disconnect(s *sender) {
	for len(s.unanswered) > 0 {
		b := s.unanswered[0]
		r.giveUp(b, true)
		b.orphan = b.refusal == nil
	}
	s.beforeConnection, s.connection = s.newest, connection{}
}
