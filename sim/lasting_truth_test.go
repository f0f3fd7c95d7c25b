package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/protocol/wire"
)

// This file decides, from the hub's books alone, whether a run with a lasting fault must fail.

// tolerance is a reason why a fault that fired need not fail a run. A case is counted under the first that applies to it.
type tolerance int

const (
	neverConnected tolerance = iota
	probeSpoiled
	cutOff
	relayUnderFault
	queueMayBeFull
	touchedByFault
	withinOnePercent
	afterTheEnd
	outsideTheLoad
	requestRefused
	refusalUnmatched
	outOfTurn
	nothingOwed
	phasesCompared
	// The rest are plainly legal, so a run with no other must not fail.
	handshakeRetried
	servedInTime
)

var tolerances = [...]struct{ name, reason string }{
	neverConnected:   {"never-connected", "The devices could not all connect before the load, so the run could not be made."},
	probeSpoiled:     {"probe", "The fault hit a probe, whose frames are not timed and whose spoiled trial is inconclusive."},
	cutOff:           {"cut-off", "The sender or reader left while the frame was within its level and had not been overtaken."},
	relayUnderFault:  {"relay-under-fault", "A beat, a signal or media was lost between 250 ms before a fault in the relay and 3 s after it."},
	queueMayBeFull:   {"queue-could-be-full", "A frame was shed while 48 others were on their way to that reader."},
	touchedByFault:   {"touched-by-a-fault", "A device that was under a fault or catching up was served late or hung up on, within its time to return."},
	withinOnePercent: {"within-one-percent", "At most 1% of acks, deliveries or media missed their level, none by 5 s, and no second of sound was lost."},
	afterTheEnd:      {"after-the-end", "The frame came after the workspace's last request, or the run ended within a device's time to return."},
	outsideTheLoad:   {"outside-the-load", "A request from before the load or after it was answered within a device's time to return."},
	requestRefused:   {"request-refused", "A SUB or RECON was refused in the open, and the device reconnected and caught up in time."},
	refusalUnmatched: {"refusal-unmatched", "An ERROR names no request, so one that is lost, late or extra shows only by what else it harms."},
	outOfTurn:        {"out-of-turn", "Requests or answers changed places, or a handshake had a frame twice, and all still came in time."},
	nothingOwed:      {"nothing-owed", "What was lost had no listener, had to be refused, or was backfill that the device fetched again in time."},
	phasesCompared:   {"phases-compared", "Envelopes were slow but within their level, in a scenario whose burst of beats bounds them by the calm latency."},
	handshakeRetried: {"handshake-retried", "A handshake failed or was slow, and the device was in within its time to return."},
	servedInTime:     {"served-in-time", "All that was owed came within its level, and only envelopes, commits and acks came twice."},
}

func (t tolerance) String() string { return tolerances[t].name }
func (t tolerance) legal() bool    { return t >= handshakeRetried }

// ofTheScenario reports whether a scenario's own faults call for the tolerance even against the reference hub.
func (t tolerance) ofTheScenario() bool { return t >= cutOff && t <= touchedByFault }

// hubTruth is why a run must fail or, if there is no offence, the tolerances that it needs.
type hubTruth struct {
	offence   string
	tolerated []tolerance
}

func (h *hubTruth) tolerate(t tolerance) {
	if !slices.Contains(h.tolerated, t) {
		h.tolerated = append(h.tolerated, t)
	}
}

func (h *hubTruth) tolerance() tolerance { return slices.Min(append(h.tolerated, servedInTime)) }

func (b *hubBooks) blame(d *hubDevice, at time.Duration, what string) {
	if b.offence == "" {
		b.offence = fmt.Sprintf("device %d at %s: %s", d.number, (at - b.start).Round(time.Millisecond), what)
	}
}

// struck takes what follows from a strike itself, whatever becomes of the debts.
func (b *hubBooks) struck(l *hubLine, f seenFrame, fault lastingFault) {
	final := fault.action == "refuse" && fault.refusal.Class != wire.ClassRetry && fault.refusal.Class != wire.ClassQuota
	switch {
	case f.name == "notice" && fault.loses():
		b.offence = cmp.Or(b.offence, "a reader that missed envelopes was not told")
	case b.isProbe(l):
		b.tolerate(probeSpoiled)
	case final && (f.name == "SEND" || f.name == "HANDSHAKE") && b.live(l):
		b.deeds = append(b.deeds, deed{l, b.clock, "a valid " + f.name + " was refused for good"})
	case f.name == "ERROR":
		b.tolerate(refusalUnmatched)
	case !l.in && (fault.action == "repeat" || fault.action == "replay"):
		b.tolerate(outOfTurn)
	case !l.in:
		b.tolerate(handshakeRetried)
	case fault.loses() || fault.action == "hang up" || (fault.action == "refuse" && f.name != "SEND" && f.name != "HANDSHAKE"):
		b.tolerate(nothingOwed)
	}
}

// recovery is how long after a fault a device may still be reading its backlog.
const recovery = time.Second

// impedes reports whether the trouble holds frames up on a connection that stays.
func (t trouble) impedes() bool {
	return t.Do != "" && t.Do != scenarios.Reset && t.Do.Family() != scenarios.FleetFault
}

// crowded reports whether 48 frames may have been on their way to a connection at once.
func (l *hubLine) crowded(at time.Duration) bool {
	from, to := at-10*time.Millisecond, at+10*time.Millisecond
	for _, t := range l.device.troubles {
		if lag := 2 * (t.Delay + t.Jitter).D(); t.Do == scenarios.Latency && at >= t.from && at <= t.to+recovery {
			from, to = min(from, at-lag), max(to, at+lag)
		} else if t.impedes() && at >= t.from && at <= t.to+recovery {
			from, to = min(from, t.from), max(to, t.to+recovery)
		}
	}
	first, _ := slices.BinarySearch(l.frames, from)
	end, _ := slices.BinarySearch(l.frames, to)
	return end-first >= 48
}

// weigh goes through the books of a run that has ended.
func (b *hubBooks) weigh() {
	levels := b.plan.Scenario.Levels()
	for _, d := range b.devices {
		b.weighReturns(d, levels.Return.D())
	}
	for _, d := range b.deeds {
		b.weighDeed(d)
	}
	pools := map[string]*latePool{"acks": {}, "deliveries": {}, "media": {}}
	sounds := map[[2]*hubLine]*soundTrack{}
	for _, d := range b.debts {
		if b.offence != "" {
			return
		}
		usual, worst, pool := levels.Worst.D(), levels.Worst.D(), &latePool{}
		switch d.kind {
		case "ack":
			usual, pool = levels.Ack.D(), pools["acks"]
		case "push", "commit":
			usual, pool = levels.Delivery.D(), pools["deliveries"]
		case "LIVE":
			usual, worst = levels.Beat.D(), levels.Beat.D()
		case "fetch", "replay":
			worst = levels.Return.D()
		case "SUB_ACK", "RECON":
			outside := d.since < b.start || d.since >= b.start+b.plan.Scenario.Duration.D()
			if took := d.paid - d.since; outside && took > worst && took <= levels.Return.D() {
				b.tolerate(outsideTheLoad)
				continue
			}
		case "MEDIA":
			pair := [2]*hubLine{d.from, d.to}
			sounds[pair] = cmp.Or(sounds[pair], &soundTrack{quickest: forever})
			b.weighSound(d, levels, sounds[pair], pools["media"])
			continue
		}
		pool.all++
		b.weighDebt(d, usual, worst, pool)
	}
	for _, name := range []string{"acks", "deliveries", "media"} {
		if p := pools[name]; p.late*100 > p.all {
			b.offence = cmp.Or(b.offence, fmt.Sprintf("%d of %d %s missed their level", p.late, p.all, name))
		} else if p.late > 0 {
			b.tolerate(withinOnePercent)
		}
	}
}

// latePool counts the debts that share a level for 99% of them.
type latePool struct{ all, late int }

func (b *hubBooks) weighDebt(d *hubDebt, usual, worst time.Duration, pool *latePool) {
	deadline, touched := b.deadline(d, worst)
	switch took := d.paid - d.since; {
	case (took - usual).Abs() < 2*time.Millisecond:
		b.tolerate(withinOnePercent) // the hub cannot see the time on the links
	case took <= usual:
		if took > 40*time.Millisecond && (d.kind == "ack" || d.kind == "push") && b.plan.Has(scenarios.BeatBurst) {
			b.tolerate(phasesCompared)
		}
	case d.paid <= deadline && (touched || d.kind == "fetch" || d.kind == "replay"):
		b.tolerate(touchedByFault)
	case d.paid <= deadline:
		pool.late++
	case d.paid < forever && ((d.kind != "LIVE" && d.kind != "CALL") || !b.released(d, deadline)):
		b.blame(d.to.device, d.since, fmt.Sprintf("its %s took %s", d.kind, took))
	case !b.released(d, deadline):
		b.blame(d.to.device, d.since, "its "+d.kind+" never came")
	}
}

// soundTrack is how one listener has heard one speaker so far.
type soundTrack struct {
	quickest time.Duration
	newest   time.Duration // when its last frame was spoken
	missed   int           // in a row
}

func (b *hubBooks) weighSound(d *hubDebt, levels scenarios.Service, track *soundTrack, pool *latePool) {
	deadline, touched := b.deadline(d, levels.Sound.D())
	took := d.paid - d.since
	if d.since-track.newest > time.Second/2 {
		*track = soundTrack{quickest: forever} // another call
	}
	track.quickest, track.newest = min(track.quickest, took), d.since
	pool.all++
	switch {
	case took <= min(levels.Sound.D(), track.quickest+b.plan.Scenario.Calls.JitterBuffer.D()):
		track.missed = 0
	case touched:
		b.tolerate(touchedByFault)
	case d.paid == forever && b.released(d, deadline):
	default:
		pool.late++
		if track.missed++; track.missed > 50 {
			b.blame(d.to.device, d.since, "it missed a whole second of a speaker")
		}
	}
}

// deadline is when a debt must be paid. A fault on either end, if it comes while the debt is in time, puts that off to the time to return.
func (b *hubBooks) deadline(d *hubDebt, level time.Duration) (deadline time.Duration, touched bool) {
	deadline = d.since + level
	troubles := slices.Concat(d.from.device.troubles, d.to.device.troubles)
	slices.SortFunc(troubles, func(x, y trouble) int { return cmp.Compare(x.from, y.from) })
	for _, t := range troubles {
		catchingUp := t.Do != "" && d.since <= t.to+b.plan.Scenario.Levels().Return.D() && d.to.opened >= t.from && d.to.caughtUp > t.to+recovery && d.to.asking(d.since)
		if t.Do != scenarios.RampUp && t.from <= min(d.paid, deadline) && (d.since <= t.to+recovery || catchingUp) {
			deadline, touched = max(deadline, t.to+b.plan.Scenario.Levels().Return.D()), true
		}
	}
	return deadline, touched
}

// released reports whether a frame that never came has a tolerance, and notes it.
func (b *hubBooks) released(d *hubDebt, deadline time.Duration) bool {
	sheddable := d.kind == "LIVE" || d.kind == "CALL" || d.kind == "MEDIA"
	inRelayFault := func(t trouble) bool {
		return t.Do.Family() == scenarios.RelayFault && d.since >= t.from && d.since <= t.to
	}
	// These two calls note whether either end has since left without a word.
	b.live(d.to)
	b.live(d.from)
	// A device that leaves on reading a refusal was not cut off by the scenario.
	senderCut := sheddable && d.from.over <= deadline && d.from.over-d.from.denied > 20*time.Millisecond
	switch {
	case d.kind == "ack" || d.kind == "fetch":
		return false // the device asks again on its next connection
	case d.to.denied >= d.since && d.to.over <= deadline && (d.kind == "SUB_ACK" || d.kind == "RECON"):
		b.tolerate(requestRefused)
	case d.to.over <= deadline && !d.overtaken(d.to.over, nil), senderCut && !d.overtaken(d.from.over, d.from):
		b.tolerate(cutOff)
	case sheddable && slices.ContainsFunc(d.to.device.troubles, inRelayFault):
		b.tolerate(relayUnderFault)
	case sheddable && d.to.crowded(d.since):
		b.tolerate(queueMayBeFull)
	default:
		return false
	}
	return true
}

// overtaken reports whether a later frame of the same kind and group had reached the reader by then, from that sender or from any.
func (d *hubDebt) overtaken(by time.Duration, sender *hubLine) bool {
	lead := map[bool]time.Duration{true: time.Second / 10, false: 2 * time.Second}[d.kind == "push"]
	return d.kind != "MEDIA" && slices.ContainsFunc(d.to.debts, func(o *hubDebt) bool {
		return o.kind == d.kind && o.group == d.group && o.since > d.since+lead && o.paid < by-time.Second/10 && (sender == nil || o.from == sender)
	})
}

// asking reports whether a request of the connection had no answer at that time.
func (l *hubLine) asking(at time.Duration) bool {
	return slices.ContainsFunc(l.debts, func(o *hubDebt) bool {
		return (o.kind == "SUB_ACK" || o.kind == "RECON") && o.since <= at && o.paid >= at
	})
}

func (b *hubBooks) weighDeed(d deed) {
	l, read := d.line, d.at
	for _, t := range l.device.troubles {
		if t.impedes() && l.opened <= t.to && d.at >= t.from && d.at <= t.to+recovery {
			if read = max(read, t.to); d.what == hungUp && t.Do != scenarios.Latency {
				b.tolerate(touchedByFault)
				return
			}
		}
	}
	asking := l.caughtUp == forever || l.asking(forever) // a device subscribes as soon as it is let in
	switch {
	case d.at > max(b.start+b.plan.Scenario.Duration.D(), b.lastHeard[l.workspace]):
		b.tolerate(afterTheEnd)
	case d.what == hungUp && asking && l.denied == d.at:
		b.tolerate(requestRefused) // the device leaves on reading the refusal, and never sees the close
	case d.what != hungUp && read > d.at && l.over <= read:
		b.tolerate(cutOff)
	default:
		b.blame(l.device, d.at, d.what)
	}
}

// churnedUnseen reports whether churn took some device away in the middle of a handshake, when it says no goodbye and has no name yet.
func (b *hubBooks) churnedUnseen(from, to time.Duration) bool {
	return b.plan.Has(scenarios.Churn) && slices.ContainsFunc(b.abandoned, func(at time.Duration) bool { return at >= from && at <= to })
}

// weighReturns times each stretch of the load in which a device had no connection that had caught up.
func (b *hubBooks) weighReturns(d *hubDevice, level time.Duration) {
	slices.SortFunc(d.troubles, func(x, y trouble) int { return cmp.Compare(x.from, y.from) })
	faults, gone := slices.Clone(d.troubles), b.start
	away := func(back time.Duration) {
		due := gone
		for _, t := range faults {
			if t.Do == scenarios.RampUp || t.from <= min(back, due+level) {
				due = max(due, t.to)
			}
		}
		switch took := min(back, b.ended) - due; {
		case took > level && back < forever && b.churnedUnseen(due, back):
			b.tolerate(touchedByFault)
		case took > level:
			b.blame(d, due, fmt.Sprintf("it was not back after %s", took))
		case back == forever:
			b.tolerate(afterTheEnd)
		case took > level*3/4:
			b.tolerate(touchedByFault) // the hub cannot see the last round trips of catching up
		}
		if gone > b.start {
			d.troubles = append(d.troubles, trouble{from: gone, to: min(back, due+level)})
		} else if due > b.start && back > b.start {
			d.troubles = append(d.troubles, trouble{from: due, to: min(back, due+level)}) // a newcomer's catching up
		}
	}
	for _, l := range d.lines {
		if b.live(l); l.caughtUp < forever {
			away(l.caughtUp)
			gone = max(l.over, b.start)
		}
	}
	if gone < forever {
		away(forever)
	}
}
