package calls

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// debts tells the ledger that media is owed to the call's other participants, and a signal to each member who listens in its group.
type debts struct {
	*traffic.Workspace
	media, signals *ledger.Account
	calls          map[wire.CallID]*Call
	order          []*Call // the same, oldest first
	tellDenied     func(denial)
}

func newDebts(w *traffic.Workspace) *debts {
	d, levels := &debts{Workspace: w, calls: map[wire.CallID]*Call{}}, w.Ledger.Levels
	d.media = w.Ledger.Account(ledger.Terms{
		Debt: results.OwedMedia, Life: ledger.Sheddable, Measure: results.Media, Level: levels.Sound, Limit: max(levels.Worst, levels.Sound),
		Unheard: d.unheard, Confined: true,
	})
	d.signals = w.Ledger.Account(ledger.Terms{Debt: results.OwedSignals, Life: ledger.Sheddable, Limit: levels.Worst})
	d.share() // first, while a signal still has its body
	observe.On(w.Stream, d.heard)
	observe.On(w.Stream, d.spoke)
	observe.On(w.Stream, d.asked)
	observe.On(w.Stream, d.signalled)
	observe.On(w.Stream, d.rung)
	observe.On(w.Stream, d.refused)
	observe.On(w.Stream, func(o ledger.Missed) {
		if o.Debt() == results.OwedMedia && o.Cause != ledger.Undecided && o.Excuse != results.LeftTheCall && w.Layout.Probe == nil {
			w.Tally.CountAt(results.MediaLost, o.SentAt)
		}
	})
	observe.On(w.Stream, func(observe.Tick) { d.forgetCalls() })
	return d
}

// count adds one to a counter, except in a probe's workspace, whose floods would swamp the figures of ordinary calls.
func (d *debts) count(c results.Counter) {
	if d.Layout.Probe == nil {
		d.Tally.Count(c, 1)
	}
}

func (d *debts) asked(o Asked) {
	if d.calls[o.ID] == nil {
		d.calls[o.ID], d.order = o.Call, append(d.order, o.Call)
	}
	o.legs, o.usedAt = append(o.legs, o.Leg), d.Now()
	d.media.Allow(o.Device, func(e *ledger.Entry) bool { return e.Frame.(*Frame).From.Call == o.Call && e.Sender != o.Device })
}

// forgetCalls keeps a call known after its last frame for longer than a fault or a pause can hold one up.
func (d *debts) forgetCalls() {
	longest := policy.Remembered
	for _, e := range d.Plan.Scenario.Events {
		longest = max(longest, e.For.D()+policy.Remembered)
	}
	for len(d.order) > 0 && d.Now()-d.order[0].usedAt > longest {
		delete(d.calls, d.order[0].ID)
		d.order = d.order[1:]
	}
}

// spoke opens the debts for a frame of media. A device that is joining or leaving may get the frame but is
// not owed it. The same goes for every participant if the frame ignored the limits.
func (d *debts) spoke(o Spoke) {
	f, from := o.Frame, o.From
	f.Frame, f.Sender, f.Group, f.SentAt, f.CT, from.usedAt = f, from.Device, from.Group, d.Now(), f.Media.CT, d.Now()
	f.Media.CT = nil
	var owed, spare members.Set
	for _, leg := range from.legs {
		if leg.Device != from.Device && leg.Joined() && from.Joined() && !f.Reckless && len(f.CT) <= wire.MaxMedia {
			owed.Add(leg.Device)
		} else if leg.Device != from.Device && !leg.Outsider && leg.LeftAt > d.Now() {
			spare.Add(leg.Device)
		}
	}
	d.media.Open(&f.Entry, owed, spare)
	d.count(results.MediaSent)
}

// unheard excuses media that a fault on its speaker held up. It then comes all at once, and so over the limit on its rate.
func (d *debts) unheard(e *ledger.Entry) {
	if e.Excuse == excuse.None {
		e.Excuse = d.Excuses.Hindered(e.Sender, e.SentAt, e.SentAt)
	}
}

// left releases the media that is on its way to a listener who hangs up while others are still talking.
// A frame that the listener has already waited a whole second for is still owed.
func (d *debts) left(leg *Leg) {
	d.media.Release(leg.Device, results.LeftTheCall, func(e *ledger.Entry) bool {
		return e.Frame.(*Frame).From.Call == leg.Call && !e.Delivered() && d.media.Waited(e, leg.Device) < max(time.Second, d.media.Level.D())
	})
}

// admits reports whether a device may have been a participant at some time since then.
func (c *Call) admits(device int, since time.Duration) bool {
	return slices.ContainsFunc(c.legs, func(l *Leg) bool { return l.Device == device && !l.Outsider && l.LeftAt >= since })
}

func (d *debts) heard(o Heard) {
	c := d.calls[o.Frame.Call]
	if c == nil {
		d.astray(d.media, o.Listener, 0, "media of a call that this workspace has not made reached one of its devices", nil)
		return
	}
	e, label, authentic := d.Ledger.Identify(presence.Sound, c.Group, o.Frame.CT)
	var f *Frame
	var sentAt time.Duration
	if e != nil {
		f = e.Frame.(*Frame)
		sentAt = f.SentAt
	}
	var wrong string
	switch {
	case !authentic || label.Number != o.Frame.Counter || (f != nil && (f.Media.Stream != o.Frame.Stream || f.From.Call != c)):
		wrong = "media arrived that no participant had sent in that form"
	case o.Listener == label.Member:
		wrong = "a frame of media came back to its speaker"
	case (f != nil && f.Uninvited) || !c.admits(label.Member, 0):
		wrong = "media from a device that was not in the call was forwarded"
	case !c.admits(o.Listener, sentAt):
		wrong = "media reached a device that was not in the call"
	default:
		d.deliver(f, c, o.Listener, len(o.Frame.CT))
		return
	}
	var story []traffic.Step
	if f != nil {
		story = f.Story()
	}
	d.astray(d.media, o.Listener, c.Group, wrong, story)
}

func (d *debts) astray(a *ledger.Account, device, g int, what string, story []traffic.Step) {
	a.Receive(nil, device, 0)
	observe.Emit(d.Stream, Astray{device, g, what, append(story, traffic.Step{At: d.Now(), Device: device, What: "has a frame of a call"})})
}

// deliver takes media that has reached a participant. The frame is nil if the ledger has let go of it.
func (d *debts) deliver(f *Frame, c *Call, listener, size int) {
	switch {
	case f == nil || !f.Lacks(listener):
		d.media.Receive(nil, listener, size)
		observe.Emit(d.Stream, Repeated{listener, c.Group, "a frame of media"})
	case !f.Owed(listener) || d.Layout.Probe != nil:
		d.media.Receive(&f.Entry, listener, size)
	default:
		d.play(f, listener, size)
	}
}

func (d *debts) signalled(o Signalled) {
	o.Due, o.SentAt = d.Now(), d.Now()
	d.openSignal(o.Signal)
}

func (d *debts) openSignal(s *Signal) {
	s.Frame, s.Group, s.CT = s, d.Keys.GroupIndex(s.Call.Group), s.Call.Body
	s.Call.Body = nil
	owed, spare := d.Ledger.Audience(&s.Entry, wire.CallVersion)
	if d.Ledger.Probing {
		s.Excuse = results.OverBudget // a probe tries the limits on signals, and its own check counts those that passed
	}
	d.signals.Open(&s.Entry, owed, spare)
}

// refused records that the relay refused a request to join. That is excused if the call, or the relay's table of calls, was full.
func (d *debts) refused(o Refused) {
	d.count(results.CallsRefused)
	if o.signal == nil {
		return
	}
	deny(&o.signal.Entry, o.Refusal)
	d.tellDenied(denial{presence.Label{Holds: presence.ASignal, Member: o.signal.Sender, Number: o.signal.Number}, o.Refusal})
}

func deny(signal *ledger.Entry, refusal wire.Error) {
	if signal.Refusal = refusal; Full(refusal) {
		signal.Excuse = results.OverBudget
	}
}

func (d *debts) rung(o Rung) {
	g := d.Keys.GroupIndex(o.Frame.Group)
	e, label, authentic := d.Ledger.Identify(presence.ASignal, g, o.Frame.Body)
	var story []traffic.Step
	if e != nil {
		s := e.Frame.(*Signal)
		story, authentic = s.Story(), s.Call.ID == o.Frame.ID && s.Call.Kind == o.Frame.Kind && s.Call.Epoch == o.Frame.Epoch
	}
	switch {
	case !authentic:
		d.astray(d.signals, o.Reader, g, "a signal arrived that no member had sent in that form", nil)
	case o.Reader == label.Member && (e == nil || e.SentAt < d.Devices[o.Reader].Since()):
		d.signals.Receive(nil, o.Reader, 0) // it may have been sent on an earlier connection
	case o.Reader == label.Member || !d.Groups.Readers(g).Has(o.Reader):
		d.astray(d.signals, o.Reader, g, "a signal reached its own sender, or a device outside its group", story)
	case d.signals.Receive(e, o.Reader, len(o.Frame.Body)) == ledger.Unowed:
		observe.Emit(d.Stream, Repeated{o.Reader, g, "a signal"})
	}
}
