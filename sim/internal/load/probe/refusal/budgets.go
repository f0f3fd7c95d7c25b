package refusal

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells that spend a budget, and wait for it to return.

const (
	// batch is how many frames are sent between fences. It is small enough that their answers cannot fill a queue.
	batch = 64
	// beatFigure is the largest budget for beats that a release has.
	beatFigure = 900
	// largeEnvelopes is how many envelopes spend the budget of bytes.
	largeEnvelopes = 16
	// minuteLeft is how much of a minute of the relay's clock a burst wants, if its budget is for each such minute.
	minuteLeft = 6 * time.Second
)

var overBudget = refused(wire.RateLimited.After(60))

// ration is one of a request's budgets.
type ration struct {
	request
	Allowance
	name    string
	refusal Want
	// usual is the largest figure that a release has, if that is more than it promises.
	usual int
	// ofDevice says that the budget is for all of a device's connections together, and for each minute of the relay's clock.
	ofDevice bool
	// nth returns a frame of the burst, if the request's ordinary one will not do.
	nth func(t *trial, n int) []byte
	// first, if set, adds the steps that nth depends on. They spend nothing of the sender's budget.
	first func(*trial)
	// declared fills in the figure and the cost from the scenario.
	declared func(*Table, *Allowance)
}

func perMinute(of string, figure int) Allowance {
	return Allowance{Of: of, Figure: figure, Cost: 1, Window: time.Minute}
}

func budgets() []cell {
	streaming := func(streams, size int) func(*trial, int) []byte {
		return func(t *trial, n int) []byte {
			stream := [4]byte(binary.BigEndian.AppendUint32(nil, uint32(n%streams)))
			return wire.Media{Call: t.callID, Stream: stream, Counter: uint64(n), CT: t.payload(size)}.Encode()
		}
	}
	ingress := refused(wire.IngressLimited.After(1))
	return []cell{
		ration{request: live, Allowance: perMinute("beats", wire.PublishedBeatBudget), usual: beatFigure}.cell().inOwnGroup(),
		ration{request: commit, Allowance: perMinute("commits", wire.CommitBudget)}.cell().inOwnGroup(),
		ration{request: call, Allowance: perMinute("signals", wire.SignalBudget), nth: func(t *trial, n int) []byte {
			return t.signal(t.Group, wire.Answer, 0)
		}}.cell().inOwnGroup(),
		ration{request: sub, Allowance: perMinute("SUBs", wire.SubBudget), nth: func(t *trial, _ int) []byte {
			return subsFor([]wire.ID{t.Group})[0]
		}}.cell().inOwnGroup().needing(ownWorkspace),
		ration{request: recon, Allowance: perMinute("RECONs", wire.ReconBudget), nth: func(t *trial, _ int) []byte {
			return reconOf(t.Group, skips(1)...)
		}}.cell(),
		ration{request: access, Allowance: perMinute("ACCESS frames", wire.AccessBudget)}.cell(),
		ration{request: wrap, Allowance: perMinute("wraps", wire.WrapBudget)}.cell().needing(ownWorkspace),
		ofFiles("budget", nil, nil),
		ofFiles("budget-by-put", nil, func(t *trial, _ int) []byte { return blobOf(wire.PutFile{Group: t.Group, Hash: t.Group, Size: 1}) }).needing(ownWorkspace),
		ofFiles("budget-by-part", func(t *trial) { t.beginParts(t.signIn(plan.Writer, t.member(0))) }, func(t *trial, _ int) []byte { return t.lastPart() }).needing(ownWorkspace),
		ofRareFiles("list", func(g wire.ID) []byte { return rawBlob(tagList, "", g) }),
		ofRareFiles("quota", func(g wire.ID) []byte { return rawBlob(tagQuota, g) }),
		ration{request: send, Allowance: perMinute("envelopes", 0), ofDevice: true, declared: func(t *Table, a *Allowance) {
			a.Figure = int(t.Plan.Scenario.Relay.EnvelopesPerMinute)
		}}.cell().inOwnGroup().needing(ownWorkspace, func(t *Table) string {
			r := t.Plan.Scenario.Relay
			n := int(r.EnvelopesPerMinute)
			return unless(n > 0 && n <= wire.DefaultSendBudget && (r.BytesPerMinute == 0 || int(r.BytesPerMinute) > 256*n),
				"an operator chooses this budget, so it needs relay.envelopes_per_minute, of 6,000 at most")
		}),
		ration{request: send, name: "budget-of-bytes", Allowance: perMinute("bytes of envelopes", 0), ofDevice: true, declared: func(t *Table, a *Allowance) {
			// The room that is left over is for a relay that counts each envelope's header too.
			a.Figure = int(t.Plan.Scenario.Relay.BytesPerMinute)
			a.Cost = a.Figure/largeEnvelopes - 256
		}}.cell().inOwnGroup().needing(ownWorkspace, func(t *Table) string {
			r := t.Plan.Scenario.Relay
			return unless(r.BytesPerMinute >= 128<<10 && r.BytesPerMinute <= largeEnvelopes*wire.MaxCiphertext && (r.EnvelopesPerMinute == 0 || r.EnvelopesPerMinute > 2*largeEnvelopes),
				"an operator chooses this budget, so it needs relay.bytes_per_minute, from 128 KiB to 16 MiB")
		}),
		ration{request: media, name: "budget-of-a-stream", refusal: ingress,
			Allowance: Allowance{Of: "frames of a stream", Figure: wire.StreamBudget, Cost: 1, Window: time.Second, Sparing: true}}.cell(),
		ration{request: media, name: "budget-of-streams", refusal: ingress, nth: streaming(1<<16, 0),
			Allowance: Allowance{Of: "streams", Figure: wire.MaxStreams, Cost: 1, Window: time.Second, Sparing: true}}.cell(),
		ration{request: media, name: "budget-of-bytes", refusal: ingress, nth: streaming(wire.MaxStreams, wire.MaxMedia),
			Allowance: Allowance{Of: "bytes of media", Figure: wire.MediaBytes, Cost: wire.MaxMedia, Window: time.Minute, Sparing: true}}.cell(),
	}
}

// ofFiles is a cell in which one of the requests that share the budget for files spends all of it, after which a download must be refused too.
func ofFiles(name string, first func(*trial), nth func(*trial, int) []byte) cell {
	shared := Allowance{Of: "requests for files", Figure: wire.BlobBudget, Cost: 1, Window: time.Minute, Unstated: true}
	return ration{request: blob, name: name, Allowance: shared, ofDevice: true, first: first, nth: nth}.cell().needing(aStorage)
}

// ofRareFiles is ofFiles for a request that a relay need not know.
func ofRareFiles(name string, frame func(group wire.ID) []byte) cell {
	r := request{name: "BLOB " + name, taken: blob.taken, frame: func(_ *trial, g wire.ID, _ int) []byte { return frame(g) }}
	return ofFiles("budget-by-"+name, r.ifKnown, func(t *trial, _ int) []byte { return frame(t.Group) })
}

func (r ration) cell() cell {
	c := r.request.cell(cmp.Or(r.name, "budget"), results.PastBudget, results.LimitsHold, fmt.Sprintf("%s until the budget of %s is spent", r.request.name, r.Of), r.spend)
	if c.ownKey = r.ofDevice; r.Window == time.Minute {
		c.lane = alone
	}
	return c
}

// burst adds the steps that send frames, so many at a time, until one is refused, most have gone or a minute is over.
// They fill in the time by which the relay had handled the first of them.
func (t *trial) burst(l *line, x *Exchange, atOnce, most int, nth func(int) []byte) (handled *time.Duration) {
	handled = new(time.Duration)
	t.Do(func() { t.tell(l, "sends "+x.What) })
	t.wait(time.Minute, func() bool {
		if x.Sent > 0 && l.settled() {
			*handled = cmp.Or(*handled, t.Now())
		}
		switch {
		case !l.settled():
			return false
		case l.closed || len(x.Errors) > 0 || x.Sent >= most:
			return true
		case x.Forwarded && x.PassedOn < x.Sent && t.Now()-l.askedAt < time.Second:
			return false // frames that piled up on their way to the listener could be shed
		}
		frames := make([][]byte, min(atOnce, most-x.Sent))
		for i := range frames {
			frames[i] = nth(x.Sent + i)
		}
		t.transmit(l, x, frames...)
		return false
	})
	t.wait(patience, l.settled)
	t.Do(func() {
		x.Unanswered = !l.settled()
		t.tell(l, fmt.Sprintf("has sent %d, of which %d were refused", x.Sent, len(x.Errors)))
	})
	return handled
}

// spend sends until the budget is spent. If the run is long enough, it then waits for the budget to return.
func (r ration) spend(t *trial) {
	b := &Budget{Allowance: r.Allowance}
	if b.Declared = r.declared != nil; b.Declared {
		r.declared(t.Table, &b.Allowance)
	}
	want := r.taken
	if want.Refusals = r.refusal.Refusals; want.Refusals == nil {
		want.Refusals = overBudget.Refusals
	}
	b.Burst = &Exchange{What: t.Cell.Tries, Want: want}
	nth := func(n int) []byte {
		if r.nth != nil {
			return r.nth(t, n)
		}
		return r.frame(t, t.Group, b.Cost)
	}
	most, atOnce := policy.NoBudget*cmp.Or(r.usual, b.Figure)/b.Cost, min(batch, max(wire.MaxCiphertext/b.Cost, 1))
	if b.Window == time.Second {
		atOnce = most
	}

	l := r.ready(t)
	// The budget's window has opened by opened. minute is the one of the relay's clock in which the burst began.
	var began, opened time.Duration
	var minute time.Time
	relayTime := func() time.Time { return t.Clock.Wall().Add(l.ahead) }
	renewed := func() bool { return relayTime().Sub(minute) >= time.Minute-time.Second }
	t.wait(minuteLeft+2*time.Second, func() bool {
		minute = relayTime().Truncate(time.Minute)
		into := relayTime().Sub(minute)
		return !r.ofDevice || (into >= time.Second && into < time.Minute-minuteLeft)
	})
	t.Do(func() { began, t.spent, t.Budget = t.Now(), r.ofDevice, b })
	handled := t.burst(l, b.Burst, atOnce, most, nth)
	t.Do(func() {
		opened, b.Took, b.Straddled = *handled, t.Now()-began, r.ofDevice && renewed()
		if b.Straddled {
			opened = t.Now()
		}
		if r.request.name == send.name {
			t.heardFrom = max(t.heardFrom, l.newest) // a backfill is short, and what was refused would lie past this
		}
	})
	r.collect(t, l, b.Burst)
	if r.ofDevice {
		r.elsewhere(t, b, renewed)
	}
	if b.Window > time.Second && t.left < b.Window {
		return
	}
	paced := &Exchange{What: "more of them, at the budget's own rate", Want: want}
	t.Do(func() {
		if len(b.Burst.Errors) == 0 || l.closed {
			t.end() // there is no return to wait for
		} else if b.Paced = paced; !b.Sparing {
			t.pace(l, b, began, nth)
		}
	})
	t.sleepUntil(func() time.Duration { return opened + b.Window + time.Second })
	t.Do(func() {
		if !l.closed {
			l.fence()
		}
	})
	t.collect(l, paced)
	afterwards := t.exchange(l, "one more, once the budget must have returned", want, func() [][]byte { return [][]byte{nth(0)} })
	t.Do(func() { b.Afterwards = afterwards })
}

// ready adds the steps after which the line that it returns can spend the budget, and has spent none of it.
func (r ration) ready(t *trial) *line {
	if r.request.name == call.name {
		media.watch(t, t.me, t.Group) // the sender answers the listener's call, for which a full relay always has room
		return t.sender()
	}
	if r.first != nil {
		r.first(t)
	}
	l := r.rightful(t)
	l.fenceBySub = r.request.name == recon.name
	if r.request.name == live.name {
		t.ask(l, "an oversize beat, which must cost none of the budget", refused(wire.TooLarge), live.frame(t, t.Group, wire.MaxBeat+1))
	}
	return l
}

// collect adds the steps that wait for what a burst is owed. If refusals are sparing, they do not say how many frames that is.
func (r ration) collect(t *trial, l *line, x *Exchange) {
	if !r.Sparing {
		t.collect(l, x)
		return
	}
	t.flush(t.listener)
	t.wait(policy.Patience, func() bool { return l.closed || x.PassedOn >= r.Figure/r.Cost })
}

// elsewhere adds the steps that show whose budget it was: the device's other connection must be refused, and another device must not be.
// A token bucket gains a little meanwhile, so the other connection sends a batch, of which only some must be refused.
func (r ration) elsewhere(t *trial, b *Budget, renewed func() bool) {
	same, x := t.sender(), &Exchange{What: "more of them, on another connection of the same device", Want: b.Burst.Want}
	t.burst(same, x, 1, max(b.Figure/b.Cost/2, 1), func(int) []byte { return r.frame(t, t.Group, b.Cost) })
	t.Do(func() {
		if len(x.Errors) == 0 && len(b.Burst.Errors) > 0 && !renewed() {
			t.record(&Exchange{What: x.What, Want: refused(x.Refusals...), Sent: x.Sent, Served: nameOf(x.Reply), Closed: x.Closed, Unanswered: x.Unanswered})
		}
	})
	t.ask(t.signIn(plan.Writer, t.member(0)), r.request.name+" from another device", r.taken, r.frame(t, t.Group, 0))
}

// pace offers the rest of the budget evenly, since a token bucket may allow less at once than it does in a minute.
func (t *trial) pace(l *line, b *Budget, began time.Duration, nth func(int) []byte) {
	budget := min(max(b.Burst.Errors[0].Limit(), b.Figure), policy.NoBudget*max(b.Figure, beatFigure)) / b.Cost
	if b.Burst.Sent-len(b.Burst.Errors) >= budget {
		return
	}
	l.exchange = b.Paced
	t.Clock.Pace(clock.Load{Start: t.Now(), End: began + b.Window - time.Second/4, Rate: float64(budget) / 60, Offset: 1}, func(time.Duration) bool {
		goesOn := t.done != nil && !l.closed
		if goesOn {
			frame := nth(b.Paced.Sent)
			t.claim(b.Paced)
			l.link.Send(frame)
			b.Paced.Sent++
		}
		return goesOn
	})
}
