package probe

import (
	"fmt"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
)

// Trace is the outcome of a probe-trace: the state of a group before and after stretches in which only beats, signals or media were sent.
type Trace struct {
	*Episode
	Kind
	// Delivered is how many frames arrived in the stretch between Before and After.
	Delivered     int
	Before, After Look
	// Jumps has one entry for each stretch, of which the first is empty.
	Jumps []Jump
}

// Look is the state of a group at one moment.
type Look struct {
	// Head is from the answer to a SUB, or 0 if none came.
	Head uint64
	// Rows is a digest of the workspace's rows, or empty with no database.
	Rows string
}

// Jump is how far the seq moved from the envelope before some frames to the one after them. By is 0 if either had no ack.
type Jump struct {
	Frames int
	By     int64
}

// trace compares a group before and after frames that it must not store. A relay may leave gaps in its
// numbering, so stretches of three lengths show whether the gap follows the number of frames.
func (p *Probe) trace() {
	k := p.kindOf(p.Event.Of)
	outcome := Trace{Kind: k.Kind}
	var last *envelopes.Envelope
	var sent []frame
	// look adds the steps that fetch the group from the start, and read its head and its rows.
	look := func(l *Look) {
		read := p.Rows == nil
		p.Do(func() { p.subject.Refetch(0) }).Within(patience, p.subject.CaughtUp)
		p.Do(func() {
			l.Head = p.subject.Head(0)
			p.tell(plan.Subject, fmt.Sprintf("subscribes from the start: the head is %d", l.Head))
			if !read {
				p.Rows(func(digest string) { l.Rows, read = digest, true })
			}
		})
		p.Within(patience, func() bool { return read })
	}
	send := func(n int) {
		p.Do(func() {
			for range n {
				sent = append(sent, k.send(p.writer))
			}
			p.tell(plan.Writer, fmt.Sprintf("sends %d %s", n, k.Many))
		})
		p.roundTrip(p.writer)
		p.await(func() bool { return delivered(sent) == len(sent) })
	}
	// write adds the steps that end a stretch with an envelope.
	write := func() {
		var e *envelopes.Envelope
		p.Do(func() { e = p.write(p.writer) })
		p.roundTrip(p.writer)
		p.await(func() bool { return e.Acked() })
		p.Do(func() {
			jump := Jump{Frames: delivered(sent)}
			if last != nil && last.Acked() && e.Acked() {
				jump.By = int64(e.Seq - last.Seq)
			}
			if last != nil {
				outcome.Jumps = append(outcome.Jumps, jump)
			}
			last, sent = e, nil
		})
	}

	p.startEpisode()
	k.prepare(p.writer)
	write()
	write()
	look(&outcome.Before)
	send(20)
	p.Do(func() { outcome.Delivered = delivered(sent) })
	look(&outcome.After)
	write()
	send(13)
	write()
	p.Do(func() {
		outcome.Episode = p.episode
		observe.Emit(p.Stream, outcome)
	})
	k.finish()
}
