package check

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/wire"
)

// Watch follows one connection of a probe through a trial. The trial ends with one of its Judge methods.
type Watch struct {
	// Notices, Refusals and Beats are what the connection has received.
	Notices, Beats int
	Refusals       []wire.Error
	// Cut says that the relay ended the connection.
	Cut bool

	probe   *Member
	over    bool   // the connection has ended, so later frames are not the trial's
	spoiled string // why the trial can prove nothing
	cutAt   time.Duration
	steps   []step
}

// Watch starts to follow the member's present connection, in place of any earlier watch.
func (m *Member) Watch() *Watch {
	m.watch = &Watch{probe: m}
	if !m.open || m.impairments > 0 {
		m.watch.over, m.watch.spoiled = true, "the probe was not connected and healthy at the start"
	}
	return m.watch
}

// Ended reports whether the connection is gone.
func (w *Watch) Ended() bool { return w.over }

// Tell adds to the story that a witness will show.
func (w *Watch) Tell(who *Member, what string) {
	if !w.over {
		w.steps = append(w.steps, step{who.ledger.clock.Now, who, what})
	}
}

// The ledger calls these on any member, watched or not.

func (w *Watch) live() bool { return w != nil && !w.over }

func (w *Watch) heard() {
	if w.live() {
		w.Beats++
	}
}

func (w *Watch) noticed() {
	if w.live() {
		if w.Notices++; w.Notices == 1 {
			w.Tell(w.probe, "downgrade notice")
		}
	}
}

func (w *Watch) refused(e wire.Error) {
	if !w.live() {
		return
	}
	if n := len(w.Refusals); n == 0 || !w.Refusals[n-1].Is(e) {
		w.Tell(w.probe, "ERROR "+e.String())
	}
	w.Refusals = append(w.Refusals, e)
	if e.Class == wire.ClassRetry {
		w.spoiled = "the relay asked for a retry meanwhile"
	}
}

func (w *Watch) disconnected(byRelay bool) {
	if !w.live() {
		return
	}
	if w.Cut = byRelay; byRelay {
		w.cutAt = w.probe.ledger.clock.Now
		w.Tell(w.probe, "the relay closes the connection")
	} else {
		w.spoiled = "the probe itself had to reconnect"
	}
	w.over = true
}

// void reports whether the trial proves nothing, and if so notes why.
func (w *Watch) void(check results.CheckName) bool {
	if w.spoiled != "" {
		w.unproven(check, w.spoiled)
	}
	return w.spoiled != ""
}

// unproven notes why the trial did not put the rule to the test. A check that
// has such a trial cannot pass on the strength of the others.
func (w *Watch) unproven(check results.CheckName, why string) {
	l := w.probe.ledger
	l.seen(check, seenUnproven, 1)
	l.note(check, l.name+" proved nothing: "+why)
}

func (w *Watch) fail(check results.CheckName, what string, more ...step) {
	w.probe.violated(check, 0, what, slices.Concat(w.steps, more)...)
}

func (w *Watch) passed(check results.CheckName, what string) { w.probe.ledger.seen(check, what, 1) }

// missed counts the beats sent in a stretch of time that others got and the probe did not.
// It is proof of shedding only once the probe has had an answer to a later request.
func (w *Watch) missed(from, to time.Duration) (n int) {
	for _, b := range w.probe.ledger.beats {
		if b.reached > 0 && b.Awaits(w.probe) && b.sentAt >= from && b.sentAt < to {
			n++
		}
	}
	return n
}

const (
	notFilled = "its queue never filled; raise the event's volume"
	noAnswer  = "the relay did not answer in time"
)
