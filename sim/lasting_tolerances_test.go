package sim

import (
	"slices"
	"time"

	"wealdsim/scenarios"
)

// This file says which harms each published tolerance lets through. The numbers are those that the manual gives, written
// out again, so that a judge which comes to allow more disagrees with the pool.

// claim is one row of policy.Tolerances, as a test of a harm.
type claim struct {
	tolerance string
	covers    func(*hubBooks, harm) bool
}

// These two are not tests of a single harm.
const (
	toleratesNoRun      = "no-run"
	toleratesOnePercent = "within-one-percent"
)

// claims are tried in order.
var claims = []claim{
	{"probe", func(_ *hubBooks, h harm) bool { return h.kind == harmToProbe }},
	{"refusal-unmatched", func(_ *hubBooks, h harm) bool { return h.frame == "ERROR" }},
	{"out-of-turn", func(_ *hubBooks, h harm) bool { return h.kind == harmOutOfTurn }},
	{"retried", (*hubBooks).retried},
	{"outside-the-load", (*hubBooks).outsideTheLoad},
	{"after-the-end", (*hubBooks).afterTheEnd},
	{"cut-off", (*hubBooks).cutOff},
	{"touched-by-a-fault", (*hubBooks).underAFault},
	{"queue-could-be-full", (*hubBooks).behindACrowd},
}

// claimAll returns the harms that each tolerance lets through. Those that none does are under "".
func (b *hubBooks) claimAll() map[string][]harm {
	claimed, slow := map[string][]harm{}, map[string][]harm{}
	for _, h := range b.harms {
		switch i := slices.IndexFunc(claims, func(c claim) bool { return c.covers(b, h) }); {
		case h.unsure:
		case i >= 0:
			claimed[claims[i].tolerance] = append(claimed[claims[i].tolerance], h)
		case b.missedOnlyAPercentile(h):
			slow[h.frame] = append(slow[h.frame], h)
		default:
			claimed[""] = append(claimed[""], h)
		}
	}
	owed := map[string]int{}
	for _, d := range b.debts {
		owed[d.kind]++
	}
	for _, kind := range []string{"ack", "push", "commit", "MEDIA"} {
		if n := len(slow[kind]); n > 0 {
			by := map[bool]string{true: toleratesOnePercent}[n*100 <= owed[kind]]
			claimed[by] = append(claimed[by], slow[kind]...)
		}
	}
	return claimed
}

func (b *hubBooks) missedOnlyAPercentile(h harm) bool {
	if h.debt == nil {
		return false
	}
	_, worst := h.debt.levels(b.plan.Scenario.Levels())
	return (h.frame == "MEDIA" && h.stretch < time.Second) || (h.kind == harmLate && h.debt.paid-h.at <= worst)
}

// retried covers what a device asks for again. The books time the next try as a debt, or as a return.
func (*hubBooks) retried(h harm) bool {
	// A device whose first request is refused leaves on reading that, and never sees the close that follows.
	turnedAway := h.kind == harmHungUp && h.line.denied == h.at && h.line.caughtUp == forever
	return turnedAway || h.kind == harmRationed || h.frame == "backfill" || (h.kind == harmRefused && h.frame != "SEND" && h.frame != "HANDSHAKE")
}

func (b *hubBooks) outsideTheLoad(h harm) bool {
	s := b.plan.Scenario
	answer := h.kind == harmLate && (h.frame == "SUB_ACK" || h.frame == "RECON")
	return answer && (h.at < b.start || h.at >= b.start+s.Duration.D()) && h.debt.paid-h.at <= s.Levels().Return.D()
}

func (b *hubBooks) afterTheEnd(h harm) bool {
	return h.debt == nil && h.line != nil && h.at > max(b.start+b.plan.Scenario.Duration.D(), b.lastHeard[h.line.workspace])
}

// settling is how long a device still counts as under a fault once it is back.
const settling = time.Second

// excused is the time for which the trouble counts, but for settling: a fault of the relay from 250 ms before it, and a pause until 3 s after.
func (t trouble) excused() (from, to time.Duration) {
	switch {
	case t.wayBack || t.Do.Family() != scenarios.RelayFault:
		return t.from, t.to
	case t.Do.Restarts():
		return t.from - 250*time.Millisecond, t.to
	}
	return t.from - 250*time.Millisecond, t.to + 3*time.Second
}

// impedes reports whether the trouble holds frames up on a connection that stays.
func (t trouble) impedes() bool {
	return !t.wayBack && t.Do != scenarios.Reset && t.Do.Family() != scenarios.FleetFault
}

// deadline is when a debt must be paid. A fault on either end, if it comes while the debt is in time, puts that off to the time to return.
func (b *hubBooks) deadline(h harm) (deadline time.Duration, putOff bool) {
	levels := b.plan.Scenario.Levels()
	_, worst := h.debt.levels(levels)
	deadline = h.at + worst
	for _, t := range h.troubles() {
		if from, to := t.excused(); from <= min(h.debt.paid, deadline) && h.at <= to+settling {
			deadline, putOff = max(deadline, to+levels.Return.D()), true
		}
	}
	return deadline, putOff
}

func (b *hubBooks) cutOff(h harm) bool {
	if h.kind == harmStray && h.device != nil {
		// The device was not reading, and its connection ended before it read again.
		return slices.ContainsFunc(h.device.troubles, func(t trouble) bool { return t.impedes() && t.from <= h.at && h.line.over <= t.to })
	}
	if h.kind != harmLost || h.debt == nil {
		return false
	}
	deadline, _ := b.deadline(h)
	inTime := func(cut time.Duration, sender *hubLine) bool {
		read := cut - linkTime
		for _, t := range h.device.troubles {
			if t.impedes() && t.from <= cut && cut <= t.to {
				read = min(read, t.from) // what was sent since then may never have been read
			}
		}
		return cut <= deadline && !h.debt.overtaken(2*time.Second, read, sender)
	}
	relayFault := func(t trouble) bool {
		from, _ := t.excused()
		return t.Do.Family() == scenarios.RelayFault && !t.wayBack && from >= h.at && inTime(from, h.debt.from)
	}
	unheard := b.firstOut[h.debt.content] == 0 // the end of its sender's connection can stop no other
	if h.debt.sheddable() && ((unheard && inTime(h.debt.from.over, h.debt.from)) || slices.ContainsFunc(h.device.troubles, relayFault)) {
		return true
	}
	return h.debt.cutAt() < forever && inTime(h.line.over, nil)
}

func (b *hubBooks) underAFault(h harm) bool {
	during := func(slack time.Duration, suits func(trouble) bool) bool {
		return slices.ContainsFunc(h.troubles(), func(t trouble) bool {
			from, to := t.excused()
			return suits(t) && from <= h.at && h.at <= to+slack
		})
	}
	switch {
	case h.kind == harmHungUp:
		restarted := during(3*time.Second, func(t trouble) bool { return t.Do.Restarts() && !t.wayBack })
		return restarted || during(settling, func(t trouble) bool { return t.impedes() && t.Do != scenarios.Latency })
	case h.kind == harmKeptAway:
		return during(0, func(t trouble) bool { _, to := t.excused(); return h.by <= to-h.at })
	case h.debt == nil:
		return false
	case h.debt.sheddable() && during(0, func(t trouble) bool { return t.Do.Family() == scenarios.RelayFault }):
		return true
	case h.kind == harmLate:
		deadline, putOff := b.deadline(h)
		return putOff && h.debt.paid <= deadline
	}
	return h.frame == "MEDIA" && during(settling, func(trouble) bool { return true })
}

// behindACrowd covers a frame that was shed, or a notice, while 48 frames may have been on their way to that connection at once.
func (*hubBooks) behindACrowd(h harm) bool {
	if shed := h.kind == harmLost && h.debt != nil && h.debt.sheddable(); !shed && (h.kind != harmStray || h.frame != "notice") {
		return false
	}
	from, to := h.at-linkTime, h.at+linkTime
	for _, t := range h.device.troubles {
		switch lag := 2 * (t.Delay + t.Jitter).D(); {
		case !t.impedes() || h.at < t.from || h.at > t.to+settling:
		case t.Do == scenarios.Latency:
			from, to = min(from, h.at-lag), max(to, h.at+lag)
		default:
			from, to = min(from, t.from), max(to, t.to+settling)
		}
	}
	first, _ := slices.BinarySearch(h.line.frames, from)
	end, _ := slices.BinarySearch(h.line.frames, to)
	return end-first >= 48
}
