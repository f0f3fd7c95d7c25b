package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/protocol/wire"
)

// This file reads the hub's books for what was done to whom. It goes by the protocol and the scenario's service levels alone.
// It knows none of the judge's numbers, and says nothing of what a verdict should be.

type harmKind string

const (
	harmLost      harmKind = "lost"
	harmLate      harmKind = "late"
	harmHungUp    harmKind = "hung up on"
	harmStray     harmKind = "not for it, repeated or out of order"
	harmOutOfTurn harmKind = "out of turn" // requests or answers changed places, or a handshake had a frame twice
	harmRefused   harmKind = "refused for good"
	harmRationed  harmKind = "refused within its budget"
	harmKeptAway  harmKind = "kept away"
	harmToProbe   harmKind = "tampered with, for a probe" // the books do not follow probes any further
)

// linkTime is the longest round trip on a virtual link that is under no fault. The hub's side cannot see that part of a wait.
const linkTime = 2 * time.Millisecond

// harm is one thing that was done to one device, and that neither the protocol nor the service levels allow.
type harm struct {
	kind  harmKind
	frame string
	// device is nil for a probe, and before AUTH. line is nil for a device that was kept away.
	device *hubDevice
	line   *hubLine
	debt   *hubDebt // of a frame that was lost or late
	// at is when it was done, or when the wait began. by is how far the wait went past its level.
	at, by time.Duration
	// underFault says that one of the scenario's own faults was then on the device or on its sender, or that either was on its way back from one.
	underFault bool
	// stretch is how long the device had by then gone without this sender's beats, signals or media, while both were under no fault.
	stretch time.Duration
	// lasting says that a loss was never made good: the frame came by no other way, or a stretch outlasted the service level.
	lasting bool
	// unsure says that the hub's side cannot tell whether it was a harm at all.
	unsure bool
}

func (h harm) describe(start time.Duration) string {
	who, how := "a device", map[bool]string{true: "under a fault", false: "healthy"}[h.underFault]
	if h.device != nil {
		who = fmt.Sprint("device ", h.device.number)
	}
	if h.by > 0 {
		how += fmt.Sprintf(", by %s", h.by.Round(time.Millisecond))
	}
	return fmt.Sprintf("%s at %s: %s %s (%s)", who, (h.at - start).Round(time.Millisecond), h.frame, h.kind, how)
}

// note records a harm that is being done on a connection now.
func (b *hubBooks) note(l *hubLine, kind harmKind, frame string) {
	if b.clock <= b.ended {
		b.harms = append(b.harms, harm{kind: kind, frame: frame, device: l.device, line: l, at: b.clock})
	}
}

// struck takes what follows from a strike itself, whatever becomes of the debts. pays is the debt that the frame would have paid.
// A handshake that fails is no harm in itself, and nor is backpressure: the levels say how soon the next try must succeed.
func (b *hubBooks) struck(l *hubLine, f seenFrame, pays *hubDebt, fault lastingFault) {
	refuses := fault.action == "refuse"
	b.discards = fault.loses() || refuses || fault.action == "hang up"
	switch {
	case f.name == "notice" && fault.loses():
		b.note(l, harmLost, f.name)
	case b.isProbe(l):
		b.note(l, harmToProbe, f.name)
	case !l.in && (fault.action == "repeat" || fault.action == "replay"):
		b.note(l, harmOutOfTurn, f.name)
	case !l.in || !b.live(l):
	case f.name == "ERROR":
		b.note(l, harmStray, f.name)
	case f.name == "LIVE" && b.presenceOff && b.discards:
		b.note(l, harmLost, "ERROR") // the beat was owed a refusal
	case f.name == "PUSH" && pays == nil && fault.loses():
		b.note(l, harmLost, "backfill")
	case refuses && fault.refusal.Class == wire.ClassQuota:
		b.note(l, harmRationed, f.name)
	case refuses && fault.refusal.Class != wire.ClassRetry:
		b.note(l, harmRefused, f.name)
	}
	if answer := map[string]string{"SUB": "SUB_ACK", "RECON": "RECON"}[f.name]; refuses && answer != "" {
		b.pay(l, answer, f) // a refusal is an answer
	}
}

// listHarms goes through the books of a run that has ended.
func (b *hubBooks) listHarms() {
	for _, d := range b.devices {
		b.timeAbsences(d)
	}
	streams := map[streamKey]*stream{}
	for _, d := range b.debts {
		key := streamKey{d.from.device, d.to.device, d.kind}
		if streams[key] == nil {
			streams[key] = &stream{quickest: forever, missingFrom: forever}
		}
		b.timeDebt(d, streams[key])
	}
	for i := range b.harms {
		b.harms[i].underFault = anyOn(b.harms[i].troubles(), b.harms[i].at)
	}
}

// troubles are those of the device and of its sender, in the order of their beginnings.
func (h harm) troubles() (all []trouble) {
	if h.device != nil {
		all = slices.Clone(h.device.troubles)
	}
	if h.debt != nil && h.debt.from.device != h.device {
		all = append(all, h.debt.from.device.troubles...)
	}
	slices.SortFunc(all, func(x, y trouble) int { return cmp.Compare(x.from, y.from) })
	return all
}

func anyOn(troubles []trouble, at time.Duration) bool {
	return slices.ContainsFunc(troubles, func(t trouble) bool { return t.from <= at && at <= t.to })
}

func (d *hubDebt) sheddable() bool { return d.kind == "LIVE" || d.kind == "CALL" || d.kind == "MEDIA" }

// levels returns the time within which 99% of such debts are to be paid, and that within which each is.
func (d *hubDebt) levels(s scenarios.Service) (usual, worst time.Duration) {
	switch d.kind {
	case "ack":
		return s.Ack.D(), s.Worst.D()
	case "push", "commit":
		return s.Delivery.D(), s.Worst.D()
	case "LIVE":
		return s.Beat.D(), s.Beat.D()
	case "MEDIA":
		return s.Sound.D(), s.Sound.D()
	case "fetch", "replay":
		return s.Return.D(), s.Return.D()
	}
	return s.Worst.D(), s.Worst.D()
}

// cutAt is when a connection ended without which the debt could not be paid, or forever. A device asks again for an ack or a fetch.
func (d *hubDebt) cutAt() time.Duration {
	switch {
	case d.kind == "ack" || d.kind == "fetch":
		return forever
	case d.sheddable():
		return min(d.to.over, d.from.over)
	}
	return d.to.over
}

// overtaken reports whether a frame of the same kind, sent more than lead later, had reached the device by then.
// A stored frame is compared only within its group. The other may be from any sender if that is nil.
func (d *hubDebt) overtaken(lead, by time.Duration, sender *hubLine) bool {
	return slices.ContainsFunc(d.to.debts, func(o *hubDebt) bool {
		return o.kind == d.kind && (o.group == d.group || d.sheddable()) && o.since > d.since+lead && o.paid < by && (sender == nil || o.from == sender)
	})
}

type streamKey struct {
	from, to *hubDevice
	kind     string
}

// stream is how one device has had one sender's frames of one kind so far.
type stream struct {
	newest      time.Duration // when the last was sent
	quickest    time.Duration // of the present call
	missingFrom time.Duration // when the first was sent of those that it has missed in a row
}

func (b *hubBooks) timeDebt(d *hubDebt, s *stream) {
	scenario, took := b.plan.Scenario, d.paid-d.since
	level, _ := d.levels(scenario.Levels())
	longest := level // that a device may go without a sender's frames
	if d.kind == "MEDIA" {
		if d.since-s.newest > level {
			s.quickest, s.missingFrom = forever, forever // another call
		}
		s.quickest, s.newest = min(s.quickest, took), d.since
		level, longest = min(level, s.quickest+scenario.Calls.JitterBuffer.D()), time.Second
	}
	h := harm{kind: harmLate, frame: d.kind, device: d.to.device, line: d.to, debt: d, at: d.since, by: took - level}
	switch {
	case d.paid == forever && !b.discards && d.cutAt() <= d.since+level && !d.overtaken(0, forever, nil):
		return // it was on its way, and in time so far
	case d.paid == forever:
		h.kind, h.by = harmLost, 0
	case h.by > -linkTime:
		h.unsure = h.by < linkTime
	case took > linkTime && (d.kind == "ack" || d.kind == "push") && b.plan.Has(scenarios.BeatBurst):
		h.unsure = true // a burst of beats holds envelopes to their calm latency, and not only to a level
	default:
		s.missingFrom = forever
		return
	}
	if d.sheddable() && !anyOn(h.troubles(), h.at) {
		s.missingFrom = min(s.missingFrom, d.since)
		h.stretch = d.since - s.missingFrom
	} else {
		s.missingFrom = forever
	}
	durable := slices.Contains([]string{"ack", "push", "commit", "fetch"}, d.kind)
	neverHad := d.kind == "ack" || b.counts[debtKey{d.to.device, nil, "got", d.content}] == 0
	h.lasting = h.kind == harmLost && ((durable && neverHad) || h.stretch > longest)
	b.harms = append(b.harms, h)
}

// timeAbsences times each stretch of the load in which a device had no connection that had caught up.
// One that a fault of the scenario began is added to the device's troubles, for as long as the device may take to return.
func (b *hubBooks) timeAbsences(d *hubDevice) {
	level, faults, gone := b.plan.Scenario.Levels().Return.D(), harm{device: d}.troubles(), b.start
	away := func(back time.Duration) {
		due := max(gone, d.arrives)
		for _, t := range faults {
			if t.from <= min(back, due+level) && t.to+linkTime >= gone {
				due = max(due, t.to)
				t.wayBack, t.from, t.to = true, max(gone, t.to), min(back, due+level)
				d.troubles = append(d.troubles, t)
			}
		}
		// Churn may take a device away in the middle of a handshake, when it says no goodbye and has no name yet.
		churned := back < forever && b.plan.Has(scenarios.Churn) && slices.ContainsFunc(b.abandoned, func(at time.Duration) bool { return at >= due && at <= back })
		if by := min(back, b.ended) - due - level; by > -linkTime {
			b.harms = append(b.harms, harm{kind: harmKeptAway, frame: "it was", device: d, at: due, by: by, unsure: churned || by < linkTime})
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
