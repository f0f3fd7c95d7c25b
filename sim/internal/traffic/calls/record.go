package calls

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/tally"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// record follows a workspace's media and signals from their senders to whoever gets them.
type record struct {
	*traffic.Workspace
	calls   map[wire.CallID]*Call
	order   []*Call // the same, oldest first
	signals map[presence.Label]*Signal

	arrived *observe.Topic[Arrived]
}

// stream is one speaker as one listener hears it.
type stream struct {
	speaker *Leg
	// quickest and last are the least time that a frame has taken, and the time that the newest took.
	quickest, last time.Duration
}

func newRecord(w *traffic.Workspace) *record {
	r := &record{
		Workspace: w, calls: map[wire.CallID]*Call{}, signals: map[presence.Label]*Signal{}, arrived: observe.TopicOf[Arrived](w.Stream),
	}
	observe.On(w.Stream, r.heard)
	observe.On(w.Stream, r.spoke)
	observe.On(w.Stream, r.asked)
	observe.On(w.Stream, r.signalled)
	observe.On(w.Stream, r.rung)
	observe.On(w.Stream, func(Refused) { r.count(results.CallsRefused) })
	observe.On(w.Stream, func(observe.Tick) { r.sweep() })
	observe.On(w.Stream, r.ending)
	return r
}

// count leaves out the calls of probes, whose floods would drown what a listener would notice.
func (r *record) count(c results.Counter) {
	if r.Layout.Probe == nil {
		r.Tally.Count(c, 1)
	}
}

func (r *record) asked(o Asked) {
	if r.calls[o.ID] == nil {
		r.calls[o.ID], r.order = o.Call, append(r.order, o.Call)
	}
	o.legs, o.usedAt = append(o.legs, o.Leg), r.Now()
}

func (r *record) spoke(o Spoke) {
	f, from := o.Frame, o.From
	f.SentAt, f.phase, from.usedAt = r.Now(), r.Tally.Phase(f.Due), r.Now()
	for _, leg := range from.legs {
		if leg.Device != from.Device && leg.Joined() && from.Joined() && len(f.CT) <= wire.MaxMedia {
			f.awaiting = append(f.awaiting, leg)
		}
	}
	from.frames = append(from.frames, f)
	r.count(results.MediaSent)
}

// find returns the frame that has arrived, if it is not settled yet.
func (c *Call) find(m wire.Media, speaker int) *Frame {
	for _, leg := range c.legs {
		if leg.Device != speaker {
			continue
		}
		i, found := slices.BinarySearchFunc(leg.frames, m.Counter, func(f *Frame, n uint64) int { return cmp.Compare(f.Counter, n) })
		if found {
			return leg.frames[i]
		}
	}
	return nil
}

// admits reports whether a device may have been a participant at some time since then.
func (c *Call) admits(device int, since time.Duration) bool {
	return slices.ContainsFunc(c.legs, func(l *Leg) bool { return l.Device == device && !l.Outsider && l.LeftAt >= since })
}

func (r *record) heard(o Heard) {
	label, _ := presence.ReadLabel(o.Frame.CT)
	c := r.calls[o.Frame.Call]
	if c == nil {
		r.astray(o.Listener, 0, "media of a call that this workspace has not made reached one of its devices", nil)
		return
	}
	f := c.find(o.Frame, label.Member)
	switch {
	case f == nil:
		r.heardLate(o, c, label)
	case f.Stream != o.Frame.Stream || !bytes.Equal(f.CT, o.Frame.CT):
		r.astray(o.Listener, c.Group, "a frame of media was altered", f.Story())
	case o.Listener == label.Member:
		r.astray(o.Listener, c.Group, "a frame of media came back to its speaker", f.Story())
	case f.Uninvited:
		r.astray(o.Listener, c.Group, "media from a device that was not in the call was forwarded", f.Story())
	case !c.admits(o.Listener, f.SentAt):
		r.astray(o.Listener, c.Group, "media reached a device that was not in the call", f.Story())
	case !f.Lacks(o.Listener):
		observe.Emit(r.Stream, Repeated{o.Listener})
	default:
		r.deliver(f, o.Listener)
	}
}

// heardLate takes a frame that was settled before it arrived, or that was never sent.
func (r *record) heardLate(o Heard, c *Call, label presence.Label) {
	_, sealed := r.Keys.Open(c.Group, o.Frame.CT)
	switch {
	case !sealed || label.Holds != presence.Sound || label.Number != o.Frame.Counter:
		r.astray(o.Listener, c.Group, "media arrived that no participant had sent in that form", nil)
	case !c.admits(o.Listener, 0) || !c.admits(label.Member, 0) || o.Listener == label.Member:
		r.astray(o.Listener, c.Group, "media passed between devices that were not both in the call", nil)
	default:
		observe.Emit(r.Stream, Repeated{o.Listener})
	}
}

func (r *record) astray(device, g int, what string, story []traffic.Step) {
	observe.Emit(r.Stream, Astray{device, g, what, append(story, traffic.Step{At: r.Now(), Device: device, What: "has a frame of a call"})})
}

func (r *record) deliver(f *Frame, listener int) {
	f.heard = append(f.heard, listener)
	r.Excuses.Arrived(listener, f.SentAt)
	i := slices.IndexFunc(f.awaiting, func(l *Leg) bool { return l.Device == listener })
	if i < 0 {
		return // the listener was joining or leaving
	}
	leg := f.awaiting[i]
	f.awaiting = slices.Delete(f.awaiting, i, i+1)
	r.count(results.MediaDelivered)
	if r.Layout.Probe == nil {
		r.time(f, leg)
	}
	r.arrived.Emit(Arrived{f, listener, r.Excuses.Covers(r.loss(f, listener)) == ""})
}

// time measures what a listener would notice. A jitter buffer plays each frame a fixed time after the
// quickest one could have come, so a frame that takes longer than that is as good as lost.
func (r *record) time(f *Frame, listener *Leg) {
	took := r.Now() - f.Due
	p, _ := r.Phase(f.From.Device, listener.Device, f.Due, f.phase)
	r.Tally.Record(tally.Media, p, took)
	i := slices.IndexFunc(listener.streams, func(s stream) bool { return s.speaker == f.From })
	if i < 0 {
		listener.streams = append(listener.streams, stream{f.From, took, took})
		return
	}
	s := &listener.streams[i]
	if p < tally.Impaired {
		r.Tally.Time(results.MediaJitter, (took - s.last).Abs())
	}
	s.quickest, s.last = min(s.quickest, took), took
	if took > s.quickest+r.Plan.Scenario.Calls.JitterBuffer.D() {
		r.count(results.MediaLate)
	}
}

func (r *record) signalled(o Signalled) {
	label, _ := presence.ReadLabel(o.Frame.Body)
	o.sentAt, r.signals[label] = r.Now(), o.Signal
}

func (r *record) rung(o Rung) {
	label, _ := presence.ReadLabel(o.Frame.Body)
	s, g := r.signals[label], r.Keys.GroupIndex(o.Frame.Group)
	switch {
	case s == nil || !bytes.Equal(wire.Encode(s.Frame), wire.Encode(o.Frame)):
		r.astray(o.Reader, g, "a signal arrived that no member had sent in that form", nil)
	case o.Reader == s.Sender || !r.Groups.Readers(g).Has(o.Reader):
		sent := []traffic.Step{{At: s.sentAt, Device: s.Sender, What: "sends a signal"}}
		r.astray(o.Reader, g, "a signal reached its own sender, or a device outside its group", sent)
	case slices.Contains(s.heard, o.Reader):
		observe.Emit(r.Stream, Repeated{o.Reader})
	case len(s.heard) < wire.MaxParticipants:
		s.heard = append(s.heard, o.Reader) // the first few are enough to notice a relay that repeats itself
	}
}

func (r *record) forgetSignals() {
	maps.DeleteFunc(r.signals, func(_ presence.Label, s *Signal) bool { return r.Now()-s.sentAt > r.remembered() })
}
