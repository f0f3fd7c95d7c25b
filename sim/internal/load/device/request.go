package device

import (
	"slices"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// request is a RECON that waits for its answer.
type request struct {
	group int
	done  func([]wire.Range)
}

// Ask sends a RECON message. It calls done with the answer, or with nil if the connection ends first.
func (d *Device) Ask(g int, ranges []wire.Range, done func([]wire.Range)) {
	if d.state != online {
		done(nil)
		return
	}
	d.count(&d.recons, g)
	d.asks = append(d.asks, request{g, done})
	lists := slices.ContainsFunc(ranges, func(r wire.Range) bool { return r.Mode == wire.Listed })
	observe.Emit(d.home.Stream, observe.Asking{Device: d.Index, Group: g, Lists: lists})
	d.send(wire.Recon{Group: d.home.Keys.Groups[g], Payload: wire.EncodeRanges(ranges)})
}

func (d *Device) asking() bool { return d.subs.unanswered+d.recons.unanswered > 0 }

// count notes a request for a group.
func (d *Device) count(b *budget, g int) {
	if !d.asking() {
		d.backlog, d.piled = 0, false
	} else if int32(g) != d.lastAsked {
		d.piled = true
	}
	b.unanswered++
	d.requests, d.lastAsked = d.requests+1, int32(g)
}

// Fetched notes that a stored frame of that size has come, which the device asked for and which the relay had to send.
func (d *Device) Fetched(size int) { d.backlog += 1 + int32(size/wire.LargeFrame) }

// Replaying notes whether the relay is in the middle of an answer for which it must wait for room, and so may not hang up.
func (d *Device) Replaying(midway bool) { d.replaying = midway }

// swamped reports whether the device has asked for so much at once that the relay may fairly have had no room to queue an answer.
// Half a queue is enough, since live frames take places too.
func (d *Device) swamped() bool {
	return d.asking() && d.piled && !d.replaying && d.backlog >= policy.Backlog
}

func (d *Device) answered(f wire.Recon) {
	ranges, err := wire.DecodeRanges(f.Payload)
	switch {
	case len(d.asks) == 0:
		d.unasked("a RECON that answers nothing")
		return
	case err != nil:
		d.Malformed(err.Error())
	case f.Group != d.home.Keys.Groups[d.asks[0].group]:
		d.unasked("a RECON that answers for another group")
	default:
		asked := d.asks[0]
		d.asks = slices.Delete(d.asks, 0, 1)
		d.recons.answered(d.home.Clock.Now)
		observe.Emit(d.home.Stream, observe.Answered{Device: d.Index, Rows: d.home.history(asked.group).window()})
		asked.done(ranges)
		return
	}
	d.drop(Hangup, observe.ByDevice)
	d.retry(0)
}

func (d *Device) abandonRequests() {
	asks := d.asks
	d.catchUp = catchUp{}
	for i, g := range d.joined {
		state := &d.groups[i]
		*state = group{next: state.next, loose: state.loose, head: state.head}
		d.advance(int(g), state, 0) // so that the next connection does not fetch the same again
	}
	for _, r := range asks {
		r.done(nil)
	}
}

// Confirm asks a question that changes nothing. It calls done with the answer, or once the connection has ended.
func (d *Device) Confirm(done func(answered bool)) {
	d.Ask(0, []wire.Range{{Upper: wire.EndOfLog}}, func(answer []wire.Range) {
		if !wire.Settled(answer) {
			d.unasked("a RECON that disputes a range which the device had skipped")
		}
		done(answer != nil)
	})
}

// RoundTrip is a question that changes nothing, asked by several devices at once. A relay handles a connection's frames
// in order, so the answer proves that it has handled all that the device sent before. It does not prove that what was
// queued for the device has arrived, since a relay may have a queue for each kind of frame.
type RoundTrip struct{ waiting, failed int }

// mostRowsAsked is how many rows a round trip has the relay read at a time. It reads a long log for every RECON, so
// a whole fleet that asked at once would overload it with questions that are only ours.
const mostRowsAsked = 1_600_000

// NewRoundTrip has each device ask.
func NewRoundTrip(devices ...*Device) *RoundTrip {
	r, rows := &RoundTrip{waiting: len(devices)}, 0
	var next func()
	next = func() {
		for len(devices) > 0 && rows < mostRowsAsked {
			d := devices[0]
			window := d.home.history(0).window()
			devices, rows = devices[1:], rows+window
			d.Confirm(func(answered bool) {
				if r.waiting, rows = r.waiting-1, rows-window; !answered {
					r.failed++
				}
				next()
			})
		}
	}
	next()
	return r
}

// Over reports whether each device has had its answer or lost its connection.
func (r *RoundTrip) Over() bool { return r.waiting == 0 }

// Answered reports whether each device has had its answer.
func (r *RoundTrip) Answered() bool { return r.waiting == 0 && r.failed == 0 }

// unasked takes a frame that is well formed, and answers nothing that the device had asked.
func (d *Device) unasked(what string) {
	observe.Emit(d.home.Stream, observe.Malformed{Device: d.Index, Why: what, Unasked: true})
}
